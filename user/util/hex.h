/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_HEX_H
#define UTIL_HEX_H

#include "util/bytes.h"

/* A digit's value plus one, or 0. A table, because mixed digits and letters defeat prediction. */
static const uint8_t hex_digits[256] = {
	['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['A'] = 11,
	12,	   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
};

/* Take a hexadecimal number, with or without 0x, and the blanks that must follow it. */
static inline bool take_hex_field(struct bytes *line, uint64_t *out)
{
	const uint8_t *at = line->at, *first;
	uint64_t value = 0;

	if (bytes_left(line) > 2 && at[0] == '0' && (at[1] | 0x20) == 'x')
		at += 2;
	for (first = at; at < line->end && hex_digits[*at] && !(value >> 60); at++)
		value = value << 4 | (hex_digits[*at] - 1U);
	if (at == first || at == line->end || (*at != ' ' && *at != '\t'))
		return false;
	while (at < line->end && (*at == ' ' || *at == '\t'))
		at++;
	line->at = at;
	*out = value;
	return true;
}

#endif
