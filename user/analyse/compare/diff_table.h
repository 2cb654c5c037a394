/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_DIFF_TABLE_H
#define ANALYSE_COMPARE_DIFF_TABLE_H

/* Two profiles side by side: their totals, and their rows matched by name. */

#include "analyse/compare/t_test.h"
#include "analyse/views/grouping.h"
#include "analyse/compare/matching.h"

/* Texts belong to the catalogs. What the keys do not cover, or is unknown, is NULL or 0. */
struct compared_row {
	const char *function;
	const char *module;
	const char *file; /* of the line; or of a static function, if it has a namesake */
	uint32_t line;
	const char *thread; /* a name: ids mean nothing in another recording */
	const char *process;
	int32_t cpu; /* or CPU_UNKNOWN */
	const char *domain;
	const char *region;
	const char *core_type;

	bool present[SIDE_COUNT];
	const struct contrast *contrasts; /* one for each of the pairing's counters, wall aside */
};

struct comparison {
	const struct pairing *pairing;
	struct grouping grouping;
	vec_of(struct contrast) totals; /* one for each of the pairing's counters */
	vec_of(struct compared_row) rows; /* none by function, unless both sides have samples */

	/* Private. */
	vec_of(struct contrast) contrasts;
};

/* @pairing must outlive it. @grouping must not have KEY_PC. */
void comparison_init(struct comparison *comparison, const struct pairing *pairing,
		     const struct grouping *grouping);
void comparison_fini(struct comparison *comparison);

/* Order the rows by the size of their change in @counter, largest first. */
void comparison_sort(struct comparison *comparison, size_t counter);

/* True when rows were left out because a side has only counts. */
bool comparison_lacks_samples(const struct comparison *comparison);

#endif
