/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_RATES_H
#define ANALYSE_VIEWS_RATES_H

/*
 * The rate at which a counter counts for some part of a profile, from the stretches in which it was
 * watched, and how sure that is. A rate is a sum of counts over a sum of lengths.
 */

#include "util/map.h"
#include "util/vec.h"

struct rate {
	double count;
	double length;
	double unseen; /* the length for which it was not watched */
	uint64_t stretches;

	/* Private: the sums of squares and products, and the stretch that is still growing. */
	double counts_squared, products, lengths_squared;
	double last_count, last_length;
	uint64_t last_stretch;
};

/* Parts of one @stretch, such as a turn on several CPUs, are one observation. They must come together. */
void rate_add(struct rate *rate, uint64_t stretch, double count, double length);

static inline double rate_value(const struct rate *rate)
{
	return rate->length > 0 ? rate->count / rate->length : 0;
}

/*
 * Half of the 95% interval of the whole count, as a share of it; infinite with under two stretches.
 * rate_spread() is that of a single stretch instead.
 */
double rate_margin(const struct rate *rate);
double rate_spread(const struct rate *rate);

/* For each key, a rate for each of ->width counters. A zeroed one with a width is empty. */
struct rate_table {
	size_t width;
	struct map ids;
	vec_of(struct rate) rates;
};

/* Adds the key if need be. The result is valid until the next call. */
struct rate *rate_table_add(struct rate_table *table, uint64_t key);

/* One without stretches if there is no such key. */
const struct rate *rate_table_find(const struct rate_table *table, uint64_t key, size_t index);
void rate_table_fini(struct rate_table *table);

#endif
