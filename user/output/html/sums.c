// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/sums.h"

#include <math.h>

#define DIGITS 7 /* of a number that is not whole */

void sums_fini(struct sums *sums)
{
	vec_fini(&sums->keys);
	vec_fini(&sums->values);
	map_fini(&sums->pairs);
	map_fini(&sums->rows);
}

uint32_t sums_row(struct sums *sums, uint32_t first, uint32_t second, uint32_t third)
{
	uint32_t pair = map_number(&sums->pairs, pair_key(first, second));
	uint32_t number = map_number(&sums->rows, pair_key(pair, third));

	if (number > sums->keys.count) {
		vec_push(&sums->keys, (struct sums_key){ { first, second, third } });
		vec_extend(&sums->values, number * sums->width);
	}
	return number - 1;
}

static bool is_blank(const struct sums *sums, size_t column)
{
	for (size_t row = 0; row < sums->keys.count; row++) {
		if (sums_of(sums, row)[column])
			return false;
	}
	return true;
}

size_t sums_least_bytes(const struct sums *sums)
{
	size_t columns = SUMS_KEYS;

	for (size_t column = 0; column < sums->width; column++)
		columns += !is_blank(sums, column);
	return sums->keys.count * columns * strlen("0,");
}

static void write_value(struct json *json, double value)
{
	double scale;

	if (value == floor(value) && fabs(value) < 0x1p63) {
		json_i64(json, NULL, (int64_t)value);
		return;
	}
	scale = fmax(pow(10, DIGITS - 1 - floor(log10(fabs(value)))), 1);
	json_real(json, NULL, round(value * scale) / scale);
}

void sums_write(struct json *json, const char *key, const struct sums *sums,
		const char *const names[SUMS_KEYS])
{
	json_begin_object(json, key);
	for (size_t part = 0; part < SUMS_KEYS; part++) {
		json_begin_array(json, names[part]);
		vec_for_each(row, &sums->keys)
			json_u64(json, NULL, row->parts[part]);
		json_end_array(json);
	}
	json_begin_array(json, "values");
	for (size_t column = 0; column < sums->width; column++) {
		if (is_blank(sums, column)) {
			json_null(json, NULL);
			continue;
		}
		json_begin_array(json, NULL);
		for (size_t row = 0; row < sums->keys.count; row++)
			write_value(json, sums_of(sums, row)[column]);
		json_end_array(json);
	}
	json_end_array(json);
	json_end_object(json);
}
