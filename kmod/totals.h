/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each role has counted since a CPU's last record with a reading. PMCSAMPLE_SESSION_TOTALS keeps
 * these in place of a record for each switch, so that no rate of switches can fill its buffer.
 */
#ifndef PMC_TOTALS_H
#define PMC_TOTALS_H

#include "counters.h"

struct pmc_total {
	u64 length_ns;
	u64 values[PMC_MAX_COUNTERS];
};

struct pmc_totals {
	u64 time_ns; /* of the latest reading */
	struct pmc_total by_role[PMCSAMPLE_ROLE_IDLE + 1];
};

/* Take a reading, and add its window to the total of @role. */
static __always_inline void pmc_totals_read(struct pmc_totals *totals, enum pmcsample_role role,
					    struct pmc_counters *counters, u64 time_ns)
{
	struct pmc_total *total = &totals->by_role[role];
	struct pmc_counter *counter = counters->each, *end = counter + counters->count;
	u64 *sum = total->values;

	total->length_ns += time_ns - totals->time_ns;
	totals->time_ns = time_ns;
	do {
		u64 before = counter->value;

		*sum++ += pmc_counter_read(counters, counter, time_ns) - before;
	} while (++counter < end);
}

#endif
