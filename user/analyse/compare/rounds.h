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

/* The side that runs first in @round. */
enum side rounds_first_side(uint64_t seed, uint64_t round);

/* After how many rounds to look next, when there have been @rounds. */
uint64_t rounds_next_look(uint64_t rounds);

/* Whether @total is known well enough for a gate with this limit. */
bool rounds_settle(const struct t_test *total, double limit_percent);

#endif
