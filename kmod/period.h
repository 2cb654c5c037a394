/* SPDX-License-Identifier: GPL-2.0 */
/* The periods of one trigger on one CPU: varied, adapted to a frequency, and stretched under load. */
#ifndef PMC_PERIOD_H
#define PMC_PERIOD_H

#include <linux/types.h>

struct pmc_period {
	u64 mean;
	u64 random;
	u64 last_end_ns; /* when the previous overflow's handler finished */

	s64 credit_ns; /* time that the CPU had to itself, less what the overflows are charged */
	s64 last_cost_ns;
	unsigned int stretch; /* the mean is doubled this many times */

	u32 goal_us; /* between overflows; 0 for a fixed mean */
	u64 last_count;
	u64 recent_count; /* decaying sums */
	u64 recent_ns;
};

/* With @hz, @mean is only the first guess. */
void pmc_period_init(struct pmc_period *period, u64 mean, u32 hz, u64 seed);

u64 pmc_period_draw(struct pmc_period *period);

/*
 * Tell of an overflow at @count whose handler ran from @start_ns to @end_ns. With @may_stretch, the
 * periods are stretched while overflows come too fast.
 */
void pmc_period_update(struct pmc_period *period, u64 count, u64 start_ns, u64 end_ns,
		       bool may_stretch);

#endif
