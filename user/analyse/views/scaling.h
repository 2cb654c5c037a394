/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_SCALING_H
#define ANALYSE_VIEWS_SCALING_H

/*
 * The estimates of a run that rotates or strobes; docs/metrics.md describes them. They are made at the
 * run's end, before its counts are split by function.
 *
 * A rotated counter has gaps. A thread's gaps are filled at its own rate in the turns that it saw. Those
 * in a function's weights are filled at that function's rate, against the first trigger. With too few
 * observations the rate is the program's instead, or at last the run's.
 *
 * In a run that strobes, a function's weights all come from its rate in the short windows.
 */

#include <math.h>

#include "analyse/views/entries.h"
#include "analyse/views/rates.h"

/* Half of a 95% interval, in two parts, which add up differently over the entries of a row. */
struct margin {
	double shared;
	double own_squared;
};

static inline double margin_size(struct margin margin)
{
	return margin.shared + sqrt(margin.own_squared);
}

/* Set ->entries, and leave the rest zero. */
struct scaling {
	struct entries *entries;
	byte_vec unknown; /* by counter: some run has a gap, and no rate to fill it */

	/* Private. Rates are by slot, for all runs. */
	struct rate_table totals, samples, strobes, blanks;
	struct rate_table
		blank_lengths; /* by slot too: an interrupt takes longer with a larger set */
	struct map entry_places;
	vec_of(double) unseen; /* by place and slot: the lengths that an entry's rates must fill */
	struct map thread_places;
	vec_of(double)
		recent; /* by place and slot: the first trigger's count since the last sample */
	uint64_t
		by_cycles; /* slots of this run whose gaps are measured in cycles, and not in time */
	bool knows_run;
	uint64_t window_count;
};

void scaling_fini(struct scaling *scaling);

/* @owner is the window's, with the stack "[unsampled]". */
void scaling_add_window(struct scaling *scaling, const struct owner *owner,
			const struct window *window);

/* The first trigger's weights, for @entry. Returns a bit for each value that the sample did not see. */
uint64_t scaling_add_sample(struct scaling *scaling, size_t entry, const struct charge *charge);

/* Fill the last run's gaps, and add what that adds to @totals, by counter. */
void scaling_finish_run(struct scaling *scaling, struct tally *totals);

/*
 * Of an entry's count of a counter. @by_function also allows for the split among functions. All zero for
 * a counter that did not rotate.
 */
struct margin scaling_margin(const struct scaling *scaling, const struct profile_entry *entry,
			     size_t counter, double value, bool by_function);

/* The short windows that lay within @function, in all runs, if they were enough to give its ratios. */
uint64_t scaling_strobe_windows(const struct scaling *scaling, uint32_t function);

#endif
