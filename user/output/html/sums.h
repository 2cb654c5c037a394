/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_HTML_SUMS_H
#define OUTPUT_HTML_SUMS_H

/* A table whose rows each have a key of three numbers, and a sum for each column. */

#include "output/json.h"
#include "util/map.h"

#define SUMS_KEYS 3

struct sums_key {
	uint32_t parts[SUMS_KEYS];
};

/* Set ->width, and leave the rest zero. */
struct sums {
	size_t width;
	vec_of(struct sums_key) keys; /* by row */

	/* Private. */
	vec_of(double) values;
	struct map pairs, rows;
};

void sums_fini(struct sums *sums);

/* The row with that key, which is added if need be. */
uint32_t sums_row(struct sums *sums, uint32_t first, uint32_t second, uint32_t third);

/* Valid until a row is added. */
static inline double *sums_of(const struct sums *sums, size_t row)
{
	return &sums->values.items[row * sums->width];
}

static inline void sums_add(struct sums *sums, size_t row, const double *values)
{
	for (size_t i = 0; i < sums->width; i++)
		sums_of(sums, row)[i] += values[i];
}

/* No fewer bytes than this would sums_write() take. */
size_t sums_least_bytes(const struct sums *sums);

/* An object with an array for each part of the key, and "values": an array a column, null if all 0. */
void sums_write(struct json *json, const char *key, const struct sums *sums,
		const char *const names[SUMS_KEYS]);

#endif
