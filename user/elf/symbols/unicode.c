// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/unicode.h"

#include "util/utf8.h"

#define LAST_CHARACTER 0x10ffff
#define MAX_PUNYCODE_LENGTH 4096 /* decoding takes quadratic time */

/* RFC 3492's parameters. */
enum {
	BASE = 36,
	T_MIN = 1,
	T_MAX = 26,
	SKEW = 38,
	DAMP = 700,
	INITIAL_BIAS = 72,
	INITIAL_N = 128
};

bool unicode_add(struct demangled *out, uint64_t point)
{
	char bytes[UTF8_MAX_BYTES];

	if (point > LAST_CHARACTER || (point >= 0xd800 && point < 0xe000))
		return false;
	return demangled_add(out, bytes, utf8_encode(point, bytes));
}

static bool take_delta(const char **at, const char *end, int64_t bias, uint64_t *out)
{
	uint64_t weight = 1;

	*out = 0;
	for (int64_t k = BASE; *at < end && weight <= UINT32_MAX; k += BASE) {
		uint64_t threshold = MIN(MAX(k - bias, T_MIN), T_MAX);
		char letter = *(*at)++;
		uint64_t digit = letter >= 'a' && letter <= 'z' ? letter - 'a' :
				 letter >= '0' && letter <= '9' ? letter - '0' + 26 :
								  BASE;

		if (digit == BASE)
			return false;
		*out += digit * weight;
		if (digit < threshold)
			return true;
		weight *= BASE - threshold;
	}
	return false;
}

static int64_t next_bias(uint64_t delta, size_t count, bool is_first)
{
	uint64_t k = 0;

	delta /= is_first ? DAMP : 2;
	for (delta += delta / count; delta > (BASE - T_MIN) * T_MAX / 2; k += BASE)
		delta /= BASE - T_MIN;
	return (int64_t)(k + (BASE - T_MIN + 1) * delta / (delta + SKEW));
}

bool unicode_add_punycode(struct demangled *out, const char *code, size_t length)
{
	const char *separator = memrchr(code, '_', length), *end = code + length;
	const char *first = separator ? separator + 1 : code;
	uint64_t point = INITIAL_N, place = 0, delta;
	auto_vec u64_vec points = { 0 };
	int64_t bias = INITIAL_BIAS;

	if (length > MAX_PUNYCODE_LENGTH)
		return false;
	for (const char *at = code; at + 1 < first; at++)
		vec_push(&points, (uint8_t)*at);
	for (const char *at = first; at < end; place++) {
		bool is_first = at == first;

		if (!take_delta(&at, end, bias, &delta))
			return false;
		vec_push(&points, 0);
		bias = next_bias(delta, points.count, is_first);
		point += (place + delta) / points.count;
		place = (place + delta) % points.count;
		memmove(points.items + place + 1, points.items + place,
			(points.count - 1 - place) * sizeof(*points.items));
		points.items[place] = point;
	}
	return !vec_any(each, &points, !unicode_add(out, *each));
}
