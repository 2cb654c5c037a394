// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/parse.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <strings.h>

#include "util/alloc.h"
#include "util/scope.h"

/* Returns what follows the number, or NULL. */
static const char *leading_u64(const char *text, int base, uint64_t *out)
{
	char *end;

	if (!isxdigit((unsigned char)*text))
		return NULL;
	errno = 0;
	*out = strtoull(text, &end, strncasecmp(text, "0x", 2) ? base : 16);
	return errno || end == text ? NULL : end;
}

bool parse_u64(const char *text, uint64_t *out)
{
	const char *rest = leading_u64(text, 10, out);

	return rest && !*rest;
}

bool parse_hex(const char *text, uint64_t *out)
{
	const char *rest = leading_u64(text, 16, out);

	return rest && !*rest;
}

bool parse_size(const char *text, uint64_t *out)
{
	static const char units[] = "KMG";
	const char *rest = leading_u64(text, 10, out);
	const char *unit = rest && *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;

	if (unit) {
		if (__builtin_mul_overflow(*out, 1ULL << (10 * (unit - units + 1)), out))
			return false;
		rest += rest[1] == 'i' ? 2 : 1;
	}
	return rest && (!*rest || !strcasecmp(rest, "b"));
}

bool parse_real(const char *text, double *out)
{
	char *end;

	*out = strtod(text, &end);
	return end != text && !*end && isfinite(*out);
}

bool parse_seconds(const char *text, uint64_t *out_ns)
{
	static const struct {
		const char *suffix;
		double ns;
	} units[] = { { "", 1e9 }, { "s", 1e9 }, { "ms", 1e6 }, { "us", 1e3 }, { "ns", 1 } };
	char *end;
	double value = strtod(text, &end);

	for (size_t i = 0; end != text && i < ARRAY_SIZE(units); i++) {
		double ns = value * units[i].ns;

		if (!strcmp(end, units[i].suffix) && ns >= 0 && ns < 0x1p62) {
			*out_ns = llround(ns);
			return true;
		}
	}
	return false;
}

bool parse_number_list(const char *text, uint32_t limit, id_vec *out)
{
	for (;; text++) {
		uint64_t first, last;

		text = leading_u64(text, 10, &first);
		if (!text)
			return false;
		last = first;
		if (*text == '-')
			text = leading_u64(text + 1, 10, &last);
		if (!text || last < first || last >= limit)
			return false;
		while (first <= last)
			vec_push(out, first++);
		if (*text != ',')
			return !*text;
	}
}

size_t edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b);
	auto_free size_t *row = alloc_zeroed(length + 1, sizeof(*row));

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			bool differs =
				tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]);
			size_t best = MIN(MIN(row[j], row[j - 1]) + 1, diagonal + differs);

			diagonal = row[j];
			row[j] = best;
		}
	}
	return row[length];
}

const char *nearest_name(const char *text, const char *const *names, size_t count)
{
	size_t best = MAX(strlen(text) / 3, 2) + 1;
	const char *nearest = NULL;

	for (size_t i = 0; i < count; i++) {
		size_t distance = edit_distance(text, names[i]);

		if (distance < best) {
			best = distance;
			nearest = names[i];
		}
	}
	return nearest;
}
