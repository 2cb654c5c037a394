/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_DIFF_PAIR_H
#define OUTPUT_DIFF_PAIR_H

/* A diff table and the verdicts of its gates, for people and for programs. */

#include "analyse/compare/diff_metrics.h"
#include "analyse/compare/gate.h"
#include "output/table.h"

struct diff_view {
	const struct diff_table *changes;
	size_t counter; /* the one that the rows are sorted by */
	size_t row_count; /* how many to show */
	const struct diff_metrics *metrics;
	const gate_vec *gates;
	const warning_vec *cautions;
	bool in_suite; /* whose own page has the verdicts and the cautions */
};

/* Every row's entries start with the counter that the rows are sorted by. */
static inline size_t diff_view_counter(const struct diff_view *view, size_t n)
{
	return !n ? view->counter : n - (n <= view->counter);
}

/* Markdown also has the verdicts and the cautions. */
void diff_write_page(const struct diff_view *view, enum table_format format,
		     const struct terminal *terminal);

/* Only the rows of that page. */
void diff_rows_table(const struct diff_view *view, struct table *table);

void diff_write_csv(const struct diff_view *view, const struct terminal *terminal);

/* As members of the object that is open. */
void diff_write_json(const struct diff_view *view, struct json *json);

#endif
