/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_BUDGET_H
#define MODEL_BUDGET_H

/*
 * A tally of the work that an input causes, so that a small one made to be costly can be stopped.
 * Spend wherever time or memory can grow faster than the input does. A point is about a nanosecond
 * or a quarter of a byte, whichever gives more; being counted, it is the same on every machine.
 */

#include "util/base.h"

#define BUDGET_POINTS 3000000000ULL

/* What one of each costs, with all that any view goes on to do with it. */
#define POINTS_EVENT 130ULL
#define POINTS_CPU 200ULL /* in each run */
#define POINTS_THREAD 2500ULL
#define POINTS_NAME 500ULL /* also a symbol or a frame */
#define POINTS_BINARY 20000ULL /* which is sought on the disk */
#define POINTS_STACK 150ULL
#define POINTS_OWNER 700ULL
#define POINTS_ROW 1200ULL
#define POINTS_SHOWN_ROW 5000ULL
#define POINTS_NODE 500ULL /* of a tree of calls */
#define POINTS_VALUE 100ULL /* a counter's, in any of those */
#define POINTS_LETTER 12ULL /* of a name, each time that it is shown */
#define POINTS_STEP 25ULL /* along a stack or a list */

enum cost {
	COST_EVENTS,
	COST_THREADS,
	COST_NAMES,
	COST_STACKS,
	COST_OWNERS,
	COST_ROWS,
	COST_RUNS,
	COST_KIND_COUNT
};

/* A zeroed one has no limit. */
struct budget {
	uint64_t total;
	uint64_t spent[COST_KIND_COUNT];

	/* Called once, when the total passes BUDGET_POINTS. */
	void (*exhausted)(void *argument);
	void *argument;
};

void budget_overrun(struct budget *budget);

static inline void budget_spend(struct budget *budget, enum cost kind, uint64_t points)
{
	budget->spent[kind] += points;
	budget->total += points;
	if (unlikely(budget->exhausted && budget->total > BUDGET_POINTS))
		budget_overrun(budget);
}

/* What most of the points went on, such as "threads". */
const char *budget_main_cost(const struct budget *budget);

#endif
