/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_UNICODE_H
#define ELF_SYMBOLS_UNICODE_H

/* The characters beyond ASCII in Rust's names. */

#include "elf/symbols/demangled.h"

static inline bool unicode_is_control(uint64_t point)
{
	return point < 0x20 || (point >= 0x7f && point < 0xa0);
}

/* Add @point as UTF-8. False if it is no character, or does not fit. */
bool unicode_add(struct demangled *out, uint64_t point);

/* Add the text that RFC 3492 encodes as @code, with '_' in place of its '-'. */
bool unicode_add_punycode(struct demangled *out, const char *code, size_t length);

#endif
