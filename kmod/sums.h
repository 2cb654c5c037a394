/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each context has counted since a CPU's last record with a reading. A session that only counts
 * keeps these in place of a record for each border, so that no rate of system calls can fill its buffer.
 */
#ifndef PMC_SUMS_H
#define PMC_SUMS_H

#include "counters.h"

#define PMC_MAX_SUMS 16

struct pmc_sum {
	u64 context;
	u32 entries;
	u32 borders;
	u64 values[PMC_MAX_COUNTERS];
};

struct pmc_sums {
	unsigned int count;
	/* Of the context that the CPU is in, if any. Its values lack the counters' at its end. */
	struct pmc_sum *open;
	struct pmc_sum each[PMC_MAX_SUMS];
};

static __always_inline struct pmc_sum *pmc_sums_find(struct pmc_sums *sums, u64 context)
{
	struct pmc_sum *sum;

	for (sum = sums->each; sum < sums->each + sums->count; sum++)
		if (sum->context == context)
			return sum;
	return NULL;
}

/* End the open sum at the latest reading, and begin @next, which may be the same. */
static __always_inline void pmc_sums_pass(struct pmc_sums *sums, struct pmc_sum *next,
					  const struct pmc_counters *counters)
{
	unsigned int i = 0, count = counters->count;
	struct pmc_sum *open = sums->open;

	do {
		u64 value = counters->each[i].value;

		open->values[i] += value;
		next->values[i] -= value;
	} while (++i < count);
	sums->open = next;
}

#endif
