/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sampling periods of one trigger on one CPU.
 *
 * Each period is drawn at random from within 50% of a mean, since a fixed one locks onto loops. If
 * the user gave a frequency, the mean follows the event's recent rate.
 */
#ifndef PMC_PERIOD_H
#define PMC_PERIOD_H

#include <linux/types.h>

struct pmc_period {
	u64 mean;
	u64 random;

	u32 goal_us; /* the wanted time between overflows; 0 for a fixed mean */
	u64 last_count; /* at the previous overflow */
	u64 last_ns;
	u64 recent_count; /* decaying sums, whose ratio is the event's recent rate */
	u64 recent_ns;
};

/* If @hz is not 0, @mean is only a first guess, and adapts to give that frequency. */
void pmc_period_init(struct pmc_period *period, u64 mean, u32 hz, u64 seed);

/* The mean is first doubled @stretch times. */
u64 pmc_period_draw(struct pmc_period *period, unsigned int stretch);

/* Account for an overflow at @count and @time_ns. */
void pmc_period_update(struct pmc_period *period, u64 count, u64 time_ns);

#endif
