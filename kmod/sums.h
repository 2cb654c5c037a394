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
	unsigned int count; /* without any, the rest means nothing */
	struct pmc_sum *open; /* of the context that the CPU is in */
	u64 last[PMC_MAX_COUNTERS]; /* the counters' values when that began */
	struct pmc_sum each[PMC_MAX_SUMS];
};

/* Give the open sum what was counted up to the latest reading. */
static __always_inline void pmc_sums_advance(struct pmc_sums *sums,
					     const struct pmc_counters *counters)
{
	unsigned int i;

	for (i = 0; i < counters->count; i++) {
		if (likely(sums->count))
			sums->open->values[i] += counters->each[i].value - sums->last[i];
		sums->last[i] = counters->each[i].value;
	}
}

/* Returns false if there is no room, and the sums must be written first. */
static __always_inline bool pmc_sums_open(struct pmc_sums *sums, u64 context,
					  unsigned int nr_counters)
{
	struct pmc_sum *sum = sums->each, *end = sum + sums->count;

	while (sum < end && sum->context != context)
		sum++;
	if (unlikely(sum == end)) {
		if (sums->count == PMC_MAX_SUMS)
			return false;
		sums->count++;
		memset(sum, 0, offsetof(struct pmc_sum, values) + nr_counters * sizeof(u64));
		sum->context = context;
	} else if (unlikely(sum->borders == U32_MAX)) {
		return false;
	}
	sums->open = sum;
	return true;
}

#endif
