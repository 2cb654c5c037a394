/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_MATCHING_H
#define ANALYSE_COMPARE_MATCHING_H

/*
 * Which counters and functions of two profiles correspond, by name. It holds no values: diff_table.h
 * sets those side by side, and t_test.h judges them.
 */

#include "analyse/views/profile.h"

#define PEAK_MEMORY_COUNTER "peak-memory"

enum side {
	SIDE_BASE,
	SIDE_NEW,
	SIDE_COUNT
};

/* How a counter's total is split by function. */
enum counter_split {
	SPLIT_SAMPLED,
	SPLIT_COUNTED, /* exactly, though it varies from run to run */
	SPLIT_REPEATABLE, /* exactly, and a rerun gives the same */
};

struct matched_counter {
	const char *name;
	bool nanoseconds;
	int index[SIDE_COUNT]; /* in each catalog; -1 for the elapsed time */
	enum counter_split split;
	const struct meter *meters[SIDE_COUNT]; /* if it is a meter; its indices are then -1 */
	bool is_memory; /* the peak, in bytes; likewise */
};

enum amount_unit {
	UNIT_COUNT,
	UNIT_NANOSECONDS,
	UNIT_BYTES
};

static inline enum amount_unit matched_counter_unit(const struct matched_counter *counter)
{
	return counter->is_memory   ? UNIT_BYTES :
	       counter->nanoseconds ? UNIT_NANOSECONDS :
				      UNIT_COUNT;
}

struct matching {
	struct profile *profiles[SIDE_COUNT];
	const char *names[SIDE_COUNT]; /* of the inputs */
	const text_vec *own_metrics; /* NAME=EXPR, to compare beside the recorded ones; or NULL */

	/* The first counter_count are counters. Then the elapsed time, peak memory and meters. */
	vec_of(struct matched_counter) counters;
	size_t counter_count;

	bool per_operation;
	id_vec function_ids[SIDE_COUNT]; /* by function: equal for those that match */
};

/* Set the profiles and names first. Fails when no counter is in both. */
int matching_init(struct matching *matching, struct error *err);
void matching_fini(struct matching *matching);

/*
 * The last step of matching_init(): fill ->function_ids, though functions were rebuilt or moved. It
 * renames and merges the profiles' functions, so that a compiler's clone counts as its original.
 */
int matching_find_functions(struct matching *matching, struct error *err);

/* The index in ->counters of the event that a user means by @typed. */
int matching_find_counter(const struct matching *matching, const char *typed, struct error *err);

/*
 * For each of a side's runs, what its count of @counter is divided by: its operations, or 1. It is
 * 0 for a run that is left out. Failed and cut runs are, unless there are no others. To be freed.
 */
double *matching_divisors(const struct matching *matching, enum side side,
			  const struct matched_counter *counter);

/* For each run, the factor that makes a sum of its counts a mean as diff has it. To be freed. */
double *matching_run_weights(const struct matching *matching, enum side side,
			     const struct matched_counter *counter);

/* Whether the peak memory of some run is only an upper bound. */
bool matching_bounds_memory(const struct matching *matching, enum side side);

/* True when both sides have some. */
bool matching_has_samples(const struct matching *matching);

/* Add to @out, as strings to be freed, each reason why the two may not be comparable. */
void matching_cautions(const struct matching *matching, warning_vec *out);

#endif
