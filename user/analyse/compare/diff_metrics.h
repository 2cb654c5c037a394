/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_DIFF_METRICS_H
#define ANALYSE_COMPARE_DIFF_METRICS_H

/* The metrics that both sides of a comparison recorded. Each side's come from its own formulas. */

#include "analyse/compare/diff_table.h"
#include "analyse/views/metric.h"

struct metric_pair {
	const struct metric *sides[SIDE_COUNT];
};

struct diff_metrics {
	const struct diff_table *changes;
	vec_of(struct metric_pair) pairs;

	/* Private. */
	metric_vec all[SIDE_COUNT];
};

/* It needs diff_metrics_fini() whatever the result. */
int diff_metrics_init(struct diff_metrics *metrics, const struct diff_table *changes,
		      struct error *err);
void diff_metrics_fini(struct diff_metrics *metrics);

/* From the means in @tests, which are a row's or the totals. NAN if it is unknown. */
double diff_metric_value(const struct diff_metrics *metrics, const struct metric_pair *pair,
			 enum side side, const struct t_test *tests);

#endif
