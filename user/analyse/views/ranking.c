// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/ranking.h"

#include <math.h>

#include "model/counter_name.h"
#include "util/parse.h"

int ranking_choose(const struct profile *profile, const metric_vec *metrics, const char *typed,
		   struct ranking *key, struct error *err)
{
	size_t count = profile->catalog->counters.count;
	uint64_t index;

	*key = (struct ranking){ profile_default_measure(profile), NULL };
	if (!typed)
		return 0;
	key->metric = metrics_find(metrics, typed);
	if (key->metric)
		return 0;
	if (!strcmp(typed, "samples")) {
		key->counter = MEASURE_SAMPLES;
		return 0;
	}
	key->counter = counter_choose(profile->catalog, typed, err);
	if (key->counter >= 0)
		return 0;
	if (!parse_u64(typed, &index))
		return fail(err, EINVAL,
			    "--sort: %s. Sort by one of those, its index, a metric or samples",
			    err->message);
	if (index >= count)
		return fail(err, EINVAL,
			    "--sort: no counter has index %s; this input has %zu, counted from 0",
			    typed, count);
	key->counter = (int)index;
	return 0;
}

static double score_row(const struct rows *rows, const struct row *row, const void *argument)
{
	const struct ranking *key = argument;

	if (key->metric)
		return metric_of_row(key->metric, rows, row);
	if (key->counter != MEASURE_SAMPLES && !row_value_known(rows, row, key->counter))
		return NAN;
	return row_value(rows, row, key->counter);
}

void ranking_sort(const struct ranking *key, struct rows *rows)
{
	rows_sort(rows, score_row, key);
}
