// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/rates.h"

#include <math.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

#define MANY_STRETCHES 200
#define NORMAL_QUANTILE 1.972 /* Student's, for that many */

void rate_add(struct rate *rate, uint64_t stretch, double count, double length)
{
	if (!rate->stretches || stretch != rate->last_stretch) {
		rate->stretches++;
		rate->last_stretch = stretch;
		rate->last_count = rate->last_length = 0;
	}
	rate->counts_squared += (2 * rate->last_count + count) * count;
	rate->lengths_squared += (2 * rate->last_length + length) * length;
	rate->products += rate->last_count * length + count * (rate->last_length + length);
	rate->last_count += count;
	rate->last_length += length;
	rate->count += count;
	rate->length += length;
}

/* As for a ratio in a simple random sample. Turns come in order, which only makes it surer. */
static double margin_of_rate(const struct rate *rate)
{
	double n = (double)rate->stretches, value = rate_value(rate);
	double residuals = rate->counts_squared - 2 * value * rate->products +
			   value * value * rate->lengths_squared;

	if (n < 2)
		return INFINITY;
	if (rate->count <= 0)
		return 0;
	return (n < MANY_STRETCHES ? qt(0.975, n - 1, 1, 0) : NORMAL_QUANTILE) *
	       sqrt(fmax(residuals, 0) * n / (n - 1)) / rate->count;
}

double rate_margin(const struct rate *rate)
{
	return rate->unseen > 0 ?
		       margin_of_rate(rate) * sqrt(rate->unseen / (rate->length + rate->unseen)) :
		       0;
}

double rate_spread(const struct rate *rate)
{
	return rate->stretches < 2 ? INFINITY :
				     margin_of_rate(rate) * sqrt((double)rate->stretches);
}

struct rate *rate_table_add(struct rate_table *table, uint64_t key)
{
	size_t number = map_number(&table->ids, key);

	vec_extend(&table->rates, number * table->width);
	return &table->rates.items[(number - 1) * table->width];
}

const struct rate *rate_table_find(const struct rate_table *table, uint64_t key, size_t index)
{
	static const struct rate none;
	size_t number = map_get(&table->ids, key);

	return number && index < table->width ?
		       &table->rates.items[(number - 1) * table->width + index] :
		       &none;
}

void rate_table_fini(struct rate_table *table)
{
	map_fini(&table->ids);
	vec_fini(&table->rates);
}
