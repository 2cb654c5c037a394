/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_DIFF_CELLS_H
#define OUTPUT_DIFF_CELLS_H

/* The columns and cells that diff's formats share. */

#include "analyse/compare/diff_table.h"
#include "output/table.h"

/* The columns that name a row, and a row's cells for them. A total has no @row. */
void diff_key_columns(struct table *table, const struct grouping *grouping);
void diff_key_cells(struct table *table, const struct grouping *grouping,
		    const struct diff_row *row);

const char *diff_row_presence(const struct diff_row *row); /* "new", "gone" or NULL */
bool diff_table_has_entries(const struct diff_table *changes);
double estimate_mean(const struct estimate *estimate); /* NAN without runs */

/* Base, new, change, interval and significance, for people. */
void t_test_columns(struct table *table);
void t_test_cells(struct table *table, const struct t_test *test, enum amount_unit unit,
		  const char *presence);
void t_test_change_cell(struct table *table, const struct t_test *test, const char *presence);

/* The same for programs. */
void t_test_csv_columns(struct table *table);
void t_test_csv_cells(struct table *table, const struct t_test *test);

/* Its interval excludes zero, though it is not significant even alone. */
bool t_test_is_borderline(const struct t_test *test);

#define FOOTNOTE_BORDERLINE                                                                        \
	"(2) The interval is for the ratio, and excludes zero. The test is of the difference, which is still within the noise. More runs would settle it."

#endif
