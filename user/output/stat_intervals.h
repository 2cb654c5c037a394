/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_STAT_INTERVALS_H
#define OUTPUT_STAT_INTERVALS_H

/* The intervals of stat -I. */

#include "analyse/views/intervals.h"
#include "analyse/views/metric.h"
#include "output/table.h"

/* What the rows of intervals need in order to be shown. */
struct interval_view {
	const struct intervals *intervals;
	const struct profile *profile;
	const metric_vec *metrics;
	bool several_runs;
};

/* With @continues, without the titles. */
void intervals_write_table(const struct interval_view *view, bool continues,
			   enum table_format format, const struct terminal *terminal);
void intervals_write_json(const struct interval_view *view, struct json *json);

#endif
