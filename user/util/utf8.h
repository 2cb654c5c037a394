/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_UTF8_H
#define UTIL_UTF8_H

#include "util/base.h"

#define UTF8_MAX_BYTES 4

/* The bytes of @character, which must be one of Unicode's. Returns their number. */
static inline size_t utf8_encode(uint32_t character, char out[UTF8_MAX_BYTES])
{
	size_t length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;

	for (size_t i = length - 1; i; i--, character >>= 6)
		out[i] = (char)(0x80 | (character & 0x3f));
	out[0] = (char)(length == 1 ? character : 0xff00U >> length | character);
	return length;
}

#endif
