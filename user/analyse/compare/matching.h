/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_MATCHING_H
#define ANALYSE_COMPARE_MATCHING_H

/* What two profiles have in common: counters, functions and binaries, all matched by name. */

#include "analyse/views/profile.h"

enum side {
	SIDE_BASE,
	SIDE_NEW,
	SIDE_COUNT
};

#define WALL_COUNTER "wall"

struct paired_counter {
	const char *name;
	bool nanoseconds;
	int index[SIDE_COUNT]; /* in each catalog; -1 for the elapsed time */
};

struct pairing {
	struct profile *profiles[SIDE_COUNT];
	const char *names[SIDE_COUNT]; /* of the inputs */

	/* The first counter_count are counters. The elapsed time follows, where both know it. */
	vec_of(struct paired_counter) counters;
	size_t counter_count;

	bool per_operation;
	id_vec function_ids[SIDE_COUNT]; /* by function: equal for those that match */
};

/*
 * Set the profiles and names first. It renames and merges the profiles' functions, so that a
 * compiler's clone counts as its original. Fails when no counter is in both.
 */
int pairing_init(struct pairing *pairing, struct error *err);
void pairing_fini(struct pairing *pairing);

/* The index in ->counters of the event that a user means by @typed. */
int pairing_find_counter(const struct pairing *pairing, const char *typed, struct error *err);

/*
 * For each of a side's runs, what its count of @counter is divided by: its operations, or 1. It is
 * 0 for a run that is left out. Failed and cut runs are, unless there are no others. To be freed.
 */
double *pairing_divisors(const struct pairing *pairing, enum side side,
			 const struct paired_counter *counter);

/* Add to @out, as strings to be freed, each reason why the two may not be comparable. */
void pairing_cautions(const struct pairing *pairing, text_vec *out);

/* Part of pairing_init(). */
void pairing_match_functions(struct pairing *pairing);

#endif
