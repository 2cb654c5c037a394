/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_REPORT_H
#define OUTPUT_REPORT_H

/* What report prints, as a table, CSV or JSON: ranked rows. */

#include "analyse/views/metric.h"
#include "output/table.h"

struct report {
	const struct rows *rows;
	const metric_vec *metrics;
	size_t shown; /* how many of the first rows */
	size_t lead_counter; /* the one that a narrow terminal keeps */
	const struct metric *lead_metric; /* likewise, or NULL */
	const warning_vec *cautions;
	bool without_heading;
	bool without_spreads; /* the runs are no repeats of one thing */
};

void report_write_table(const struct report *report, enum table_format format,
			const struct terminal *terminal);
void report_write_json(const struct report *report, FILE *out);

/* For a larger document: all of the report's members, or only its rows as the array @key. */
void report_write_json_members(const struct report *report, struct json *json);
void report_write_json_rows(const struct report *report, const char *key, struct json *json);

/* Cells: half of an interval, as a share; and a metric, with its interval if it is estimated. */
void report_margin_cell(struct table *table, double share);
void report_metric_cell(struct table *table, struct metric *metric, const struct rows *rows,
			const struct row *row);

/* The line above a table: the command, its samples and its time. */
void report_write_heading(const struct profile *profile, const struct terminal *terminal);

/* The line below one. */
void report_write_mixed_modes(const struct report *report, const struct terminal *terminal);

/* "counters", "samples", "total" and what else describes the whole profile. */
void report_write_json_totals(const struct profile *profile, const warning_vec *cautions,
			      struct json *json);

#endif
