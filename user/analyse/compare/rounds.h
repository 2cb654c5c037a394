/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_ROUNDS_H
#define ANALYSE_COMPARE_ROUNDS_H

/*
 * The plan of a live comparison. Each round runs both sides once, in a random order. After some
 * rounds the totals are looked at, to see whether there have been enough.
 */

#include "analyse/compare/matching.h"
#include "analyse/compare/t_test.h"

/* With fewer, the spread is known too roughly to stop on, and few rows are significant. */
#define FEWEST_ROUNDS_TO_SETTLE 10

enum rounds_finding {
	FINDING_OPEN, /* a watched total is not yet known well enough */
	FINDING_UNEXPLAINED, /* all are, but one changed and no row yet says where */
	FINDING_SETTLED,
};

enum rounds_stop {
	STOP_NOT_YET,
	STOP_SETTLED,
	STOP_TIME_LIMIT,
	STOP_RUNS
};

/* Zero it, and set ->fixed. */
struct rounds {
	uint64_t fixed; /* how many to make; 0 to go on until they settle */
	uint64_t done; /* the caller counts them */
	uint64_t next_look;
	uint64_t first_settled; /* after how many the totals were first known well enough; or 0 */
};

/* The side that runs first in @round. */
enum side rounds_first_side(uint64_t seed, uint64_t round);

/* Whether @total is known well enough for a gate with this limit. */
bool rounds_settle(const struct t_test *total, double limit_percent);

/* Whether to look at the totals after this round. @is_late means that the time is up. */
bool rounds_want_look(const struct rounds *rounds, bool is_late);

/* Call it after each round, with what a look found, or FINDING_OPEN if there was none. */
enum rounds_stop rounds_decide(struct rounds *rounds, enum rounds_finding finding, bool is_late);

#endif
