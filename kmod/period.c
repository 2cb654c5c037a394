// SPDX-License-Identifier: GPL-2.0
#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/minmax.h>

#include "period.h"
#include "pmcsample.h"

#define DECAY_SHIFT 3

/* SplitMix64 */
static u64 next_random(u64 *state)
{
	u64 z = *state += 0x9e3779b97f4a7c15ULL;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
	return z ^ z >> 31;
}

void pmc_period_init(struct pmc_period *period, u64 mean, u32 hz, u64 seed)
{
	*period = (struct pmc_period){
		.mean = mean,
		.random = next_random(&seed),
		.last_ns = ktime_get_mono_fast_ns(),
		.goal_us = hz ? USEC_PER_SEC / hz : 0,
	};
}

u64 pmc_period_draw(struct pmc_period *period, unsigned int stretch)
{
	u64 mean = min(period->mean, PMCSAMPLE_MAX_PERIOD >> stretch) << stretch;
	u64 half = mean / 2;

	return mean - half + mul_u64_u32_shr(2 * half + 1, next_random(&period->random) >> 32, 32);
}

void pmc_period_update(struct pmc_period *period, u64 count, u64 time_ns)
{
	u64 counted = min_t(u64, count - period->last_count, PMCSAMPLE_MAX_PERIOD);
	/* A long sleep says little about the rate at which the event runs. */
	u64 elapsed_ns = min(time_ns - period->last_ns, 4ULL * period->goal_us * NSEC_PER_USEC);

	if (!period->goal_us)
		return;
	period->last_ns = time_ns;
	period->last_count = count;
	period->recent_count += counted - (period->recent_count >> DECAY_SHIFT);
	period->recent_ns += elapsed_ns - (period->recent_ns >> DECAY_SHIFT);
	period->mean = clamp_t(u64,
			       period->recent_count * period->goal_us /
				       (period->recent_ns / NSEC_PER_USEC + 1),
			       1, PMCSAMPLE_MAX_PERIOD);
}
