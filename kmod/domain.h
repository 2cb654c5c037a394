/* SPDX-License-Identifier: GPL-2.0 */
/* DOMAIN records: who a CPU is working for. Call between pmc_stream_begin() and _end(). */
#ifndef PMC_DOMAIN_H
#define PMC_DOMAIN_H

#include "cpu.h"

/* cpu->domain is a cgroup's id, or one of these, which no cgroup has. */
#define PMC_DOMAIN_IDLE 0
#define PMC_DOMAIN_GUEST (U64_MAX - 1)
#define PMC_DOMAIN_UNKNOWN U64_MAX

void pmc_domain_write(struct pmc_cpu *cpu, u64 domain);

/* The domain of cpu->task, guests aside. */
static __always_inline u64 pmc_domain_of_task(const struct pmc_cpu *cpu)
{
	return cpu->who.tid ? cgroup_id(pmc_task_cgroup(cpu->task)) : PMC_DOMAIN_IDLE;
}

static __always_inline void pmc_domain_follow(struct pmc_cpu *cpu)
{
	u64 domain = pmc_domain_of_task(cpu);

	if (domain != cpu->domain)
		pmc_domain_write(cpu, domain);
}

#endif
