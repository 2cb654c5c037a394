/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_BLAME_H
#define ANALYSE_COMPARE_BLAME_H

/* Which functions a total's rise is in, as far as the data shows it; or why none can be named. */

#include "analyse/compare/diff_table.h"

#define MAX_CULPRITS 5
#define MAX_WITNESSES 2
#define SMALLEST_CULPRIT 0.05 /* of the rise */
#define EXPLAINED_ENOUGH 0.9

struct culprit {
	struct diff_row row; /* its names only */
	double rise_percent; /* of the base's total */
};

enum blame_gap {
	GAP_NO_SAMPLES,
	GAP_NO_RISE, /* in the counter that stands in for the elapsed time */
	GAP_SAMPLING, /* no sampled row that matters is significant */
	GAP_RUNS, /* the rows were counted, but vary from run to run */
	GAP_SPREAD, /* significant rows have the rise, but each has little of it */
};

struct blame {
	/* The counters whose rows were judged, in the matching. Percentages are of their sum. */
	size_t witnesses[MAX_WITNESSES];
	size_t witness_count;

	struct culprit culprits[MAX_CULPRITS]; /* the largest first */
	size_t culprit_count;
	enum blame_gap gap; /* why there is none */

	double rise_percent;
	double rest_percent; /* the rise, less the culprits' */
	bool rest_is_noise; /* it is within the margin of the culprits' rise */
};

/*
 * Blame the rise in the matching's @counter. Culprits borrow their names from the profiles. Fails
 * past a cap.
 */
int blame_find(struct blame *blame, const struct matching *matching, size_t counter,
	       struct error *err);

/* The same by context, if both sides have them. Those are counted, so even one run can name some. */
int blame_find_contexts(struct blame *blame, const struct matching *matching, size_t counter,
			struct error *err);

#endif
