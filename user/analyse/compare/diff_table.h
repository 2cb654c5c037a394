/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_DIFF_TABLE_H
#define ANALYSE_COMPARE_DIFF_TABLE_H

/*
 * The result of comparing two profiles: their totals, and their rows side by side. It is built from
 * a matching, which says what corresponds, and has a t_test, which says whether the change is more
 * than noise, for each value. gate.h turns it into a pass or a failure.
 */

#include "analyse/compare/matching.h"
#include "analyse/compare/t_test.h"
#include "analyse/views/grouping.h"

/* Texts belong to the catalogs. What the keys do not cover, or is unknown, is NULL or 0. */
struct diff_row {
	const char *function;
	const char *module;
	const char *file; /* of the line; or of a static function, if it has a namesake */
	uint32_t line; /* in the new source, unless the row is gone */
	uint32_t base_line;
	const char *thread; /* a name: ids mean nothing in another recording */
	const char *process;
	int32_t cpu; /* or CPU_UNKNOWN */
	const char *domain;
	const char *region;
	const char *core_type;
	const char *context;
	const char *reason;
	double entries[SIDE_COUNT]; /* to its context, in a run or an operation */

	bool present[SIDE_COUNT];
	uint32_t function_id; /* the matching's */
	struct t_test
		*tests; /* one for each of the matching's counters, but not the elapsed time */
};

struct diff_table {
	const struct matching *matching;
	struct grouping grouping;
	vec_of(struct t_test) totals; /* one for each of the matching's counters */
	vec_of(struct diff_row) rows; /* none by function, if diff_table_lacks_samples() */
	bool lacks_lines; /* some function has lines on one side only, and is one row */

	/* Private. */
	vec_of(struct t_test) tests;
};

/*
 * @matching must outlive it. @grouping must not have KEY_PC. If the profiles have stacks, rows that
 * name a function are tested without what moves.h finds. Fails past a cap.
 */
int diff_table_init(struct diff_table *changes, const struct matching *matching,
		    const struct grouping *grouping, struct error *err);
void diff_table_fini(struct diff_table *changes);

/* The function's name, as NAME@FILE if it has a namesake. To be freed. */
char *diff_row_label(const struct diff_row *row);

/* Order the rows by the size of their change in @counter, largest first, and mere moves last. */
void diff_table_sort(struct diff_table *changes, size_t counter);

/* True when rows were left out because a side has only totals. */
bool diff_table_lacks_samples(const struct diff_table *changes);

#endif
