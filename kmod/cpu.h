/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's state in a session: all that the switch probe and the overflow handler need, behind one
 * pointer. cpus.c creates it and changes its mode; stream.h writes its records.
 */
#ifndef PMC_CPU_H
#define PMC_CPU_H

#include <linux/workqueue.h>

#include "arch/arch.h"
#include "buffer.h"
#include "chain.h"
#include "counters.h"
#include "nest.h"
#include "sums.h"
#include "target.h"
#include "totals.h"

/* The size of the cache of cgroups whose paths this CPU has written, and of that of interrupts. */
#define PMC_KNOWN_NAMES 64

/* cpu->domain is a cgroup's id, or one of these, which no cgroup has. */
#define PMC_DOMAIN_IDLE 0
#define PMC_DOMAIN_GUEST (U64_MAX - 1)
#define PMC_DOMAIN_UNKNOWN U64_MAX

struct pmc_cpus;
struct pmc_regions;

/* As in struct pmcsample_status. */
struct pmc_cpu_stats {
	u64 samples;
	u64 switches;
	u64 lost_records;
	u64 shed_stacks;
	u64 skipped_samples;
	u64 stretched_periods;
	u64 throttles;
	u64 dropped_marks;
};

/* Unless noted, only the CPU itself writes here, with IRQs off. While it is offline, others may. */
struct pmc_cpu {
	bool recording; /* online, between START and STOP: it writes records */
	bool measuring; /* recording, with its counters running: it writes readings too */
	bool paused;
	bool busy; /* in the middle of writing: an NMI must keep out */
	bool has_measured;
	bool samples_blocking; /* PMCSAMPLE_SESSION_OFF_CPU */
	bool explains_waits; /* that, and PMCSAMPLE_SESSION_WAITS */
	bool follows_contexts; /* it is measuring, and interrupts of this thread take readings */
	bool follows_syscalls; /* and so do its system calls */
	bool sums_contexts;
	bool sums_roles; /* PMCSAMPLE_SESSION_TOTALS */
	bool tallies; /* PMCSAMPLE_SESSION_TALLY */
	u32 reading_bytes;
	u64 dropped; /* records dropped since the last one that was written */
	struct pmc_target *target;
	u32 max_stack_bytes;

	/* What the records so far say is running here. @task is NULL while not measuring. */
	struct task_struct *task;
	struct pmc_identity who;
	u64 domain;
	u64 context; /* or 0 */

	u16 *saved_nests; /* the session's, with PMCSAMPLE_SESSION_CONTEXTS; else NULL */

	struct pmc_buffer buffer;
	struct pmc_chain chain; /* its hints are NULL if the session has none */
	struct pmc_known_pages known_pages;
	struct pmc_cpu_stats stats;
	struct pmc_counters counters;

	/* Each sample touches what is above, so that is kept in few cache lines. */

	struct pmc_nest nest; /* followed from set-up on, for every thread, if nests are saved */

	/*
	 * Hotplug. @generation goes up each time that the CPU comes or goes, and is odd while it is
	 * online. The counters work only in the generation in which they were opened.
	 */
	unsigned int number;
	unsigned int generation;
	unsigned int counters_generation;
	struct work_struct reopen;
	struct pmc_cpus *cpus;

	struct pmc_regions *regions;
	u64 known_cgroups[PMC_KNOWN_NAMES];
	u64 known_irqs[PMC_KNOWN_NAMES];
	const char *
		irq_names[PMC_NESTED_IRQS]; /* of nest.irqs; each lasts until its handler returns */
	struct pmc_sums sums;
	struct pmc_totals totals;
	struct pmc_callchain callchain; /* scratch space for one sample */
};

/* A probe's data is the session's per-CPU struct pmc_cpu. */
static __always_inline struct pmc_cpu *pmc_probe_cpu(void *data)
{
	return this_cpu_ptr((struct pmc_cpu __percpu __force *)data);
}

#endif
