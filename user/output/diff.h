/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_DIFF_H
#define OUTPUT_DIFF_H

/* What every format of a diff shows alike: the names of its rows, and the verdicts of its gates. */

#include "analyse/compare/gate.h"
#include "output/table.h"

struct diff_view {
	const struct diff_table *changes;
	size_t counter; /* the one that the rows are sorted by */
	size_t row_count; /* how many to show */
	const gate_vec *gates;
	const text_vec *cautions;
};

/* The verdict in words, to be freed. */
char *diff_verdict(const struct gate *gate, const struct matching *matching);

/* The columns that name a row, and one row's cells for them. A total has no @row. */
void diff_key_columns(struct table *table, const struct grouping *grouping);
void diff_key_cells(struct table *table, const struct grouping *grouping,
		    const struct diff_row *row);

/* "new", "gone", or NULL for a row that both sides have. */
const char *diff_presence(const struct diff_row *row);

/* "+1.23%", with more digits for a small change. */
struct short_text diff_percent(double percent);

#endif
