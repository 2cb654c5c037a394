/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_SPLIT_H
#define ANALYSE_VIEWS_SPLIT_H

/*
 * Splits exact counts by function. A profile first has each thread's counts under "[unsampled]",
 * and only weights under its sampled stacks. Here the counts of a pool move to its stacks, in
 * proportion to their weights. No count changes its thread, CPU, domain, region or context.
 *
 * A thread with many samples is a pool of its own. The short threads of one program share a pool,
 * since most of them may have no sample at all. The HTML report repeats this in split.js.
 */

#include "analyse/views/entries.h"

/* With this many samples of a counter, a thread's own exact total says more than its program's. */
#define OWN_POOL_HITS 32

/* A rider may grow this much more than its trigger does. The samples do not explain any more. */
#define MOST_RIDER_GROWTH 3

/* What the rows will tell apart. A pool never spans two of those. */
struct split_options {
	bool threads;
	bool processes;
	bool cpus;
};

/* In the present run, the pools of single threads: all of them, or those of threads that are gone. */
void split_own_pools(struct entries *entries, struct split_options options, bool only_gone);

/* The rest, at the run's end. */
void split_shared_pools(struct entries *entries, struct split_options options);

#endif
