/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_TIME_BINS_H
#define ANALYSE_VIEWS_TIME_BINS_H

/*
 * What a profile holds before its counts are split by function (split.h), kept apart by time and by
 * the thread's name at that time. So the entries of some bins and threads are just what a profile
 * with those filters would start from.
 *
 * In an entry's owner, ->cpu is the bin, and ->thread is an index into ->threads. Bins have a round
 * width, and count from the start of each run, as --time does. They widen to bound the memory.
 */

#include "analyse/ledger/accounting.h"
#include "analyse/views/entries.h"

/* An entry's first tally is its time on the CPU. Those of the counters follow. */
#define BINNED_RUN_TIME 0
#define BINNED_COUNTER(counter) ((size_t)(counter) + 1)

struct named_thread {
	uint32_t thread;
	uint32_t comm;
};

struct time_bins {
	struct sink sink; /* takes tagged events, and passes them on */
	struct entries entries; /* incomplete if it is too_large */
	vec_of(struct named_thread) threads;
	bool lacks_times;
	uint64_t from_ns, to_ns; /* as --time has them. Bin 0 is the one that holds the first */
	uint64_t bin_ns;
	size_t bin_count;

	/* Private. */
	struct sink *next;
	struct accounting *accounting;
	const struct event *event; /* the one in hand */
	struct map thread_ids;
	uint32_t unsampled;
};

/* The arguments must outlive it, and it must not move. */
void time_bins_init(struct time_bins *bins, struct functions *functions,
		    const struct filter *filter, bool by_waker, struct sink *next);
void time_bins_fini(struct time_bins *bins);

/* Zero for a @counter of -1. */
static inline struct tally time_bins_tally(const struct time_bins *bins, size_t entry, int counter)
{
	return counter >= 0 && BINNED_COUNTER(counter) < bins->entries.stride ?
		       entries_tallies(&bins->entries, entry)[BINNED_COUNTER(counter)] :
		       (struct tally){ 0 };
}

/* Merge the bins into those of the next round width. */
void time_bins_widen(struct time_bins *bins);

#endif
