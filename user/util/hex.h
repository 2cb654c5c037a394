/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_HEX_H
#define UTIL_HEX_H

#include "util/bytes.h"

/* A digit's value plus one, or 0. A table, because mixed digits and letters defeat prediction. */
static const uint8_t hex_digits[256] = {
	['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['A'] = 11,
	12,	   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
};

/* Shift the eight digits at @text into *@value. False, leaving that alone, if any is no digit. */
static inline bool take_hex_word(const uint8_t *text, uint64_t *value)
{
	const uint64_t ones = 0x0101010101010101, tops = 0x80 * ones;
	struct bytes bytes = bytes_over(text, 8);
	uint64_t word = bytes_u64(&bytes), lower = word | 0x20 * ones;

	/* Adding 0x80 - N to a byte sets its top bit if it is at least N. */
	uint64_t digits = (word + (0x80 - '0') * ones) & ~(word + (0x7f - '9') * ones);
	uint64_t letters = (lower + (0x80 - 'a') * ones) & ~(lower + (0x7f - 'f') * ones);

	if (((digits | letters) & ~word & tops) != tops)
		return false;
	word = (word & 0x0f * ones) + (letters >> 7 & ones) * 9;
	word = (word << 4 | word >> 8) & 0x00ff00ff00ff00ff;
	word = (word << 8 | word >> 16) & 0x0000ffff0000ffff;
	*value = *value << 32 | (uint32_t)(word << 16 | word >> 32);
	return true;
}

/* Take a hexadecimal number, with or without 0x, and the blanks that must follow it. */
static inline bool take_hex_field(struct bytes *line, uint64_t *out)
{
	const uint8_t *at = line->at, *first;
	uint64_t value = 0;

	if (bytes_left(line) > 2 && at[0] == '0' && (at[1] | 0x20) == 'x')
		at += 2;
	first = at;
	/* Eight digits at once, where there are as many: a kernel's listing has millions. */
	while (line->end - at > 8 && !(value >> 32) && take_hex_word(at, &value))
		at += 8;
	for (; at < line->end && hex_digits[*at] && !(value >> 60); at++)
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
