/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HISTORY_CULPRITS_H
#define HISTORY_CULPRITS_H

/* Which functions a step or a drift is in, by diff's test on the results at each side of it. */

#include "analyse/compare/blame.h"
#include "history/result.h"
#include "history/steps.h"

struct trend_point {
	const struct result *result;
	uint32_t counter; /* in the result */
	size_t commit; /* its place among those of all benchmarks */
};

typedef vec_of(struct trend_point) trend_point_vec;

static inline const struct result_counter *point_counter(const struct trend_point *point)
{
	return &point->result->counters.items[point->counter];
}

struct shift_blame {
	struct {
		const char *function;
		double percent; /* of the total before; it has the sign of the shift */
	} culprits[MAX_CULPRITS]; /* the largest first */
	size_t count;
	double rest_percent; /* the shift's, less the culprits' */
};

/* @shift is one of @fit's, which has a value for each of @points. */
struct shift_blame shift_blame_of(const struct trend_point *points, size_t count,
				  const struct step_fit *fit, const struct shift *shift);

#endif
