/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Limits the time that one CPU spends on overflows. If they take too much, the triggers that use
 * more than an even share are stretched: their periods double until they fit. That replaces perf's
 * throttling, which stops the counter and so loses counts.
 *
 * Our handler can time itself, but not the interrupt or the driver, which cost far more where a
 * hypervisor traps the PMU's registers. That unseen cost cannot exceed the gap between two handlers
 * of one trigger, so each overflow is charged the shortest recent gap. At a steady rate that is far
 * too much. So before the budget runs out, the trigger makes a trial of the shortest period, whose
 * gap is the unseen cost and little else.
 *
 * An NMI may interrupt another trigger's use of the budget. One overflow then goes uncharged.
 */
#ifndef PMC_BUDGET_H
#define PMC_BUDGET_H

#include "config.h"

/* A token bucket: time earns credit, and overflows spend it. */
struct pmc_bucket {
	s64 credit_ns;
	u64 time_ns;
};

struct pmc_budget {
	struct pmc_bucket bucket;
	bool stretches_all;
	unsigned int nr_triggers;
	unsigned int nr_pmu_triggers;
	u64 forgives_from_ns; /* when one long handler may next go undercharged */
	u64 recent_pmu_ns; /* a decaying sum of the PMU triggers' handler times */
};

/* One trigger's part in the budget. */
struct pmc_share {
	struct pmc_bucket bucket;
	enum pmc_source source;
	s64 unseen_ns;
	unsigned int since_trial; /* overflows */
	unsigned int stretch; /* its mean period is doubled this many times */
};

/* Without @stretches_all, only the triggers that interrupt are charged. */
void pmc_budget_init(struct pmc_budget *budget, bool stretches_all);
void pmc_budget_join(struct pmc_budget *budget, struct pmc_share *share, enum pmc_source source);

/* Account for an overflow whose handler ran from @start_ns to @end_ns. */
void pmc_budget_charge(struct pmc_budget *budget, struct pmc_share *share, u64 start_ns,
		       u64 end_ns);

/* For how long the handler of @share's overflow may copy a stack; or 0, for no limit. */
u64 pmc_budget_copy_ns(const struct pmc_budget *budget, const struct pmc_share *share);

/* After pmc_budget_charge(): whether the next period to be set is a trial. */
static inline bool pmc_share_begins_trial(const struct pmc_share *share)
{
	return !share->since_trial;
}

/* Whether the overflow at hand ends a trial. A PMU driver takes up a new period one overflow late. */
static inline bool pmc_share_ends_trial(const struct pmc_share *share)
{
	return share->since_trial == (share->source == PMC_SOURCE_PMU ? 1 : 0);
}

#endif
