/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_GATE_H
#define ANALYSE_COMPARE_GATE_H

/* The verdict of --fail-above: whether a total rose past its limit, and which functions did it. */

#include "analyse/compare/blame.h"

struct gate {
	char *event; /* as typed */
	double limit_percent;

	/* Set by gate_judge(). */
	size_t counter; /* in the matching */
	struct t_test total;
	bool failed;
	bool too_noisy; /* a rise past the limit could hide in the interval */
	uint64_t runs_needed; /* a side, when too noisy; 0 if no number would do */
	struct blame blame; /* when it failed; likewise the next */
	struct blame contexts;
};

typedef vec_of(struct gate) gate_vec;

/*
 * Fails, rather than pass, when the event is unknown or its totals cannot be trusted. Culprits
 * borrow their names from the profiles of @changes.
 */
int gate_judge(struct gate *gate, const struct diff_table *changes, struct error *err);

/* The first step of that: fails if a run failed, or a side's total of @counter is flawed. */
int gate_check_sides(const struct matching *matching, size_t counter, struct error *err);

/* The second: set ->failed, ->too_noisy and ->runs_needed from ->total and the limit. */
void gate_decide(struct gate *gate);

/* Fails if a gate on @counter would get no verdict, however many runs were added. */
int gate_check_early(const struct matching *matching, size_t counter, struct error *err);

/* Whether it passed only by the correction for the number of benchmarks. */
static inline bool gate_is_lost_among_many(const struct gate *gate)
{
	return t_test_is_lost_among_many(&gate->total) &&
	       t_test_percent(&gate->total, gate->total.change) > gate->limit_percent;
}

#endif
