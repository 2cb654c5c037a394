/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_DIFF_H
#define OUTPUT_DIFF_H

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
};

/* JSON and Markdown also have the verdicts and the cautions. */
void diff_write(const struct diff_view *view, enum table_format format,
		const struct terminal *terminal);

#endif
