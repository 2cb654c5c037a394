// SPDX-License-Identifier: GPL-2.0
#include <linux/jiffies.h>
#include <linux/ktime.h>
#include <linux/log2.h>

#include "budget.h"

#define MAX_CREDIT_NS (10 * NSEC_PER_MSEC)
#define MAX_DEBT_NS (100 * NSEC_PER_MSEC) /* enough for the copy of the largest stack */
#define MAX_STRETCH ilog2(PMCSAMPLE_MAX_PERIOD)

/*
 * Interrupts may take a quarter of the CPU. The minimum cost limits the rate of quick ones; it is
 * below the shortest period allowed, so that random variation at that period stretches nothing.
 */
#define INTERRUPT_COST(ns) max_t(s64, 4 * (ns), PMCSAMPLE_MIN_CLOCK_PERIOD_NS * 3 / 4)

/* A page fault or a switch has no unseen cost, so its samples may come closer to half. */
#define SOFTWARE_COST(ns) ((ns)*9 / 4)

/* One long handler may only mean that the host stalled a virtual CPU. More of them count fully. */
#define MAX_OUTLIER_COST_NS (2 * NSEC_PER_MSEC)
#define NS_PER_OUTLIER NSEC_PER_SEC

/* Without a limit, an event that is merely rare would seem to be all cost. */
#define MAX_UNSEEN_NS (250 * NSEC_PER_USEC)
#define UNSEEN_GROWTH 256 /* by one part in this at each overflow, so that old gaps are forgotten */
#define OVERFLOWS_PER_TRIAL 16 /* at least */

/*
 * Once the PMU's interrupts average a tenth of a tick on any CPU, perf throttles every event at
 * every overflow, for good. We average as it does, and leave the driver some of that time.
 */
#define AVERAGED_INTERRUPTS 128
#define MAX_AVERAGE_NS (TICK_NSEC / 16)
#define MAX_COPY_NS (2 * NSEC_PER_MSEC)

static struct pmc_bucket full_bucket(void)
{
	return (struct pmc_bucket){ MAX_CREDIT_NS, ktime_get_mono_fast_ns() };
}

void pmc_budget_init(struct pmc_budget *budget, bool stretches_all)
{
	*budget = (struct pmc_budget){ .bucket = full_bucket(), .stretches_all = stretches_all };
}

void pmc_budget_join(struct pmc_budget *budget, struct pmc_share *share, enum pmc_source source)
{
	*share = (struct pmc_share){
		.bucket = full_bucket(),
		.source = source,
		.unseen_ns = MAX_UNSEEN_NS,
		.since_trial = OVERFLOWS_PER_TRIAL,
	};
	budget->nr_triggers++;
	budget->nr_pmu_triggers += source == PMC_SOURCE_PMU;
}

static bool interrupts(const struct pmc_share *share)
{
	return share->source == PMC_SOURCE_PMU || share->source == PMC_SOURCE_CLOCK;
}

static s64 find_cost(struct pmc_share *share, s64 gap_ns, s64 handler_ns)
{
	if (!interrupts(share))
		return SOFTWARE_COST(handler_ns);
	share->unseen_ns += share->unseen_ns / UNSEEN_GROWTH + 1;
	share->unseen_ns = clamp_t(s64, min(gap_ns, share->unseen_ns), 0, MAX_UNSEEN_NS);
	return INTERRUPT_COST(handler_ns + share->unseen_ns);
}

static void spend(struct pmc_bucket *bucket, s64 cost_ns, u64 time_ns)
{
	s64 earned_ns = time_ns - bucket->time_ns;

	bucket->credit_ns =
		clamp_t(s64, bucket->credit_ns + earned_ns - cost_ns, -MAX_DEBT_NS, MAX_CREDIT_NS);
	bucket->time_ns = time_ns;
}

static void adjust_stretch(struct pmc_bucket *common, struct pmc_share *share)
{
	struct pmc_bucket *own = &share->bucket;
	struct pmc_bucket *fuller = own->credit_ns > common->credit_ns ? own : common;

	if (fuller->credit_ns <= 0 && share->stretch < MAX_STRETCH) {
		share->stretch++;
	} else if (fuller->credit_ns == MAX_CREDIT_NS && share->stretch) {
		share->stretch--;
		own->credit_ns = min_t(s64, own->credit_ns, MAX_CREDIT_NS / 2);
		common->credit_ns = min_t(s64, common->credit_ns, MAX_CREDIT_NS / 2);
	}
}

void pmc_budget_charge(struct pmc_budget *budget, struct pmc_share *share, u64 start_ns, u64 end_ns)
{
	s64 handler_ns = max_t(s64, end_ns - start_ns, 0);
	s64 cost_ns = find_cost(share, start_ns - share->bucket.time_ns, handler_ns);

	if (!interrupts(share) && !budget->stretches_all)
		return;
	if (cost_ns > MAX_OUTLIER_COST_NS && end_ns >= budget->forgives_from_ns) {
		budget->forgives_from_ns = end_ns + NS_PER_OUTLIER;
		cost_ns = MAX_OUTLIER_COST_NS;
	}
	spend(&budget->bucket, cost_ns, end_ns);
	spend(&share->bucket, cost_ns * budget->nr_triggers, end_ns);
	adjust_stretch(&budget->bucket, share);

	if (share->since_trial < OVERFLOWS_PER_TRIAL)
		share->since_trial++;
	else if (interrupts(share) && budget->bucket.credit_ns < MAX_CREDIT_NS / 2)
		share->since_trial = 0;

	if (share->source == PMC_SOURCE_PMU)
		budget->recent_pmu_ns += handler_ns - budget->recent_pmu_ns / AVERAGED_INTERRUPTS;
}

u64 pmc_budget_copy_ns(const struct pmc_budget *budget, const struct pmc_share *share)
{
	s64 allowed_ns = AVERAGED_INTERRUPTS * MAX_AVERAGE_NS;

	if (share->source != PMC_SOURCE_PMU)
		return 0;

	/* One interrupt may run the handlers of all the PMU's triggers. */
	return clamp_t(s64, allowed_ns / budget->nr_pmu_triggers - budget->recent_pmu_ns, 1,
		       MAX_COPY_NS);
}
