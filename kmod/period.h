/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sampling periods of one trigger on one CPU.
 *
 * Each period is drawn at random from within 50% of a mean, since a fixed one locks onto loops. If
 * the user gave a frequency, the mean follows the event's recent rate. If overflows take too much
 * of the CPU, the mean is stretched: doubled until they fit. That replaces perf's throttling, which
 * stops the counter and so loses counts.
 */
#ifndef PMC_PERIOD_H
#define PMC_PERIOD_H

#include <linux/types.h>

struct pmc_period {
	u64 mean;
	u64 random;
	u64 last_end_ns; /* when the previous overflow's handler finished */

	s64 credit_ns; /* time spent outside the handler, less the cost of the overflows */
	s64 last_cost_ns;
	unsigned int stretch; /* the mean is doubled this many times */

	u32 goal_us; /* the wanted time between overflows; 0 for a fixed mean */
	u64 last_count;
	u64 recent_count; /* decaying sums, whose ratio is the event's recent rate */
	u64 recent_ns;
};

/* If @hz is not 0, @mean is only a first guess, and adapts to give that frequency. */
void pmc_period_init(struct pmc_period *period, u64 mean, u32 hz, u64 seed);

u64 pmc_period_draw(struct pmc_period *period);

/*
 * Account for an overflow at @count, whose handler ran from @start_ns to @end_ns. With
 * @may_stretch, the periods are stretched while overflows come too fast.
 */
void pmc_period_update(struct pmc_period *period, u64 count, u64 start_ns, u64 end_ns,
		       bool may_stretch);

#endif
