// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/diff_metrics.h"

#include <math.h>

#include "util/alloc.h"
#include "util/scope.h"

int diff_metrics_init(struct diff_metrics *metrics, const struct diff_table *changes,
		      struct error *err)
{
	const struct matching *matching = changes->matching;
	size_t own_count = matching->own_metrics ? matching->own_metrics->count : 0;

	*metrics = (struct diff_metrics){ .changes = changes };
	for (int side = 0; side < SIDE_COUNT; side++) {
		if (metrics_init(&metrics->all[side], matching->profiles[side]->catalog,
				 matching->own_metrics, err) < 0)
			return fail_within(err, "%s", matching->names[side]);
	}
	vec_for_each(new, &metrics->all[SIDE_NEW]) {
		const struct metric *base = metrics_find(&metrics->all[SIDE_BASE], new->name);
		/* The user's own are the last. */
		bool is_own = (size_t)(vec_last(&metrics->all[SIDE_NEW]) - new) < own_count;

		if ((new->is_recorded || is_own) && base)
			vec_push(&metrics->pairs, (struct metric_pair){ { base, new } });
	}
	return 0;
}

void diff_metrics_fini(struct diff_metrics *metrics)
{
	vec_fini(&metrics->pairs);
	for (int side = 0; side < SIDE_COUNT; side++)
		metrics_fini(&metrics->all[side]);
}

static double mean_on(const struct t_test *test, enum side side)
{
	const struct estimate *estimate = side == SIDE_BASE ? &test->base : &test->new;

	return estimate->runs ? estimate->mean : NAN;
}

double diff_metric_value(const struct diff_metrics *metrics, const struct metric_pair *pair,
			 enum side side, const struct t_test *tests)
{
	const struct matching *matching = metrics->changes->matching;
	size_t count = matching->profiles[side]->catalog->counters.count;
	auto_free double *values = alloc_zeroed(count, sizeof(*values));
	const meter_vec *known = &matching->profiles[side]->catalog->meters;
	double meters[MAX_METERS];
	struct expression_inputs inputs = { values, NAN, NAN, NAN, NAN, meters };

	for (size_t i = 0; i < count; i++)
		values[i] = NAN;
	for (size_t i = 0; i < MAX_METERS; i++)
		meters[i] = NAN;
	/* Only the totals have the elapsed time and the meters. */
	for (size_t i = 0; i < (tests == metrics->changes->totals.items ? matching->counters.count :
									  matching->counter_count);
	     i++) {
		const struct matched_counter *counter = &matching->counters.items[i];

		if (counter->is_memory)
			continue;
		if (counter->meters[side])
			meters[counter->meters[side] - known->items] = mean_on(&tests[i], side);
		else if (counter->index[side] < 0)
			inputs.wall_ns = mean_on(&tests[i], side);
		else
			values[counter->index[side]] = mean_on(&tests[i], side);
	}
	return expression_value(&pair->sides[side]->expression, &inputs);
}
