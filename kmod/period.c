// SPDX-License-Identifier: GPL-2.0
#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/minmax.h>

#include "period.h"
#include "pmcsample.h"

/*
 * Stretching works like a token bucket. Time outside the handler earns credit, and each overflow
 * costs some. When the credit runs out the mean doubles, and when the bucket is full it halves
 * again.
 *
 * An overflow costs three times its handler's time, which holds handlers to a quarter of the CPU.
 * The minimum cost limits the rate of quick handlers; it is below the shortest period allowed, so
 * that random variation at that period stretches nothing. One long handler may only mean that the
 * host stalled a virtual CPU, so its cost is capped unless the one before was long too.
 */
#define COST_FACTOR 3
#define MIN_COST_NS (PMCSAMPLE_MIN_CLOCK_PERIOD_NS * 3 / 4)
#define MAX_OUTLIER_COST_NS (2 * NSEC_PER_MSEC)
#define MAX_CREDIT_NS (10 * NSEC_PER_MSEC)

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
		.last_end_ns = ktime_get_mono_fast_ns(),
		.credit_ns = MAX_CREDIT_NS,
		.goal_us = hz ? USEC_PER_SEC / hz : 0,
	};
}

static u64 stretched_mean(const struct pmc_period *period)
{
	if (period->mean > PMCSAMPLE_MAX_PERIOD >> period->stretch)
		return PMCSAMPLE_MAX_PERIOD;
	return period->mean << period->stretch;
}

u64 pmc_period_draw(struct pmc_period *period)
{
	u64 mean = stretched_mean(period);
	u64 half = mean / 2;

	return mean - half + mul_u64_u32_shr(2 * half + 1, next_random(&period->random) >> 32, 32);
}

static void update_mean(struct pmc_period *period, u64 count, u64 elapsed_ns)
{
	u64 counted = min_t(u64, count - period->last_count, PMCSAMPLE_MAX_PERIOD);

	/* A long sleep says little about the rate at which the event runs. */
	elapsed_ns = min(elapsed_ns, 4ULL * period->goal_us * NSEC_PER_USEC);

	period->last_count = count;
	period->recent_count += counted - (period->recent_count >> DECAY_SHIFT);
	period->recent_ns += elapsed_ns - (period->recent_ns >> DECAY_SHIFT);
	period->mean = clamp_t(u64,
			       period->recent_count * period->goal_us /
				       (period->recent_ns / NSEC_PER_USEC + 1),
			       1, PMCSAMPLE_MAX_PERIOD);
}

static void update_stretch(struct pmc_period *period, s64 free_ns, s64 handler_ns)
{
	s64 cost_ns = max_t(s64, handler_ns * COST_FACTOR, MIN_COST_NS);
	s64 max_cost_ns = max_t(s64, period->last_cost_ns, MAX_OUTLIER_COST_NS);

	period->credit_ns += free_ns - min(cost_ns, max_cost_ns);
	period->last_cost_ns = cost_ns;

	if (period->credit_ns < 0) {
		period->credit_ns = 0;
		if (stretched_mean(period) < PMCSAMPLE_MAX_PERIOD)
			period->stretch++;
	} else if (period->credit_ns > MAX_CREDIT_NS) {
		period->credit_ns = MAX_CREDIT_NS;
		if (period->stretch) {
			period->stretch--;
			period->credit_ns /= 2;
		}
	}
}

void pmc_period_update(struct pmc_period *period, u64 count, u64 start_ns, u64 end_ns,
		       bool may_stretch)
{
	if (period->goal_us)
		update_mean(period, count, end_ns - period->last_end_ns);
	if (may_stretch)
		update_stretch(period, start_ns - period->last_end_ns, end_ns - start_ns);
	period->last_end_ns = end_ns;
}
