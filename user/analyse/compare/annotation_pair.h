/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_ANNOTATION_PAIR_H
#define ANALYSE_COMPARE_ANNOTATION_PAIR_H

/* One function's annotations in two profiles, with their lines and instructions side by side. */

#include "analyse/compare/matching.h"
#include "analyse/views/annotation.h"

/* A side that lacks the row has NULL. */
struct paired_row {
	const struct annotated_line *lines[SIDE_COUNT];
	const struct annotated_instruction *instructions[SIDE_COUNT];
	size_t means[SIDE_COUNT]; /* private */
};

typedef vec_of(struct paired_row) paired_row_vec;

struct annotation_pair {
	struct matching matching;
	struct annotation sides[SIDE_COUNT]; /* one may be empty, with no function */
	struct paired_row total;
	paired_row_vec lines;
	paired_row_vec instructions;
	warning_vec missing; /* what could not be shown, and the remedy */

	/* Private. */
	vec_of(double) means;
};

/*
 * Set the matching's profiles and names first, and zero the rest. Fails if @name means several
 * functions, or none on either side. It needs annotation_pair_fini() either way.
 */
int annotation_pair_init(struct annotation_pair *pair, const struct lookup_options *lookup,
			 const char *name, struct error *err);
void annotation_pair_fini(struct annotation_pair *pair);

/* Of the matching's @counter, over the runs as in diff. */
static inline double paired_mean(const struct annotation_pair *pair, const struct paired_row *row,
				 enum side side, size_t counter)
{
	return pair->means.items[row->means[side] + counter];
}

#endif
