/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_STAT_H
#define OUTPUT_STAT_H

/* What stat prints: totals with their statistics, rows, and intervals. */

#include "analyse/views/intervals.h"
#include "analyse/views/series.h"
#include "output/report.h"

struct stat_view {
	struct report report; /* the rows of --by; one that has no keys without it */
	const struct report *core_types; /* on a hybrid machine; else NULL */
	const series_vec *series;
	const struct intervals *intervals; /* NULL without -I */
	double cpus_used;
	size_t passes; /* 0 unless there are several */
};

/* A terminal gets all but the intervals. CSV gets the rows if there are keys, else the totals. */
void stat_write_table(const struct stat_view *view, enum table_format format,
		      const struct terminal *terminal);
void stat_write_json(const struct stat_view *view, FILE *out);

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
