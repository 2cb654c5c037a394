/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's part in a session, and its comings and goings. */
#ifndef PMC_CPU_H
#define PMC_CPU_H

#include <linux/workqueue.h>

#include "arch/arch.h"
#include "buffer.h"
#include "counters.h"
#include "target.h"

#define PMC_KNOWN_CGROUPS 64

/* cpu->domain is a cgroup's id, or one of these, which no cgroup has. */
#define PMC_DOMAIN_IDLE 0
#define PMC_DOMAIN_GUEST (U64_MAX - 1)
#define PMC_DOMAIN_UNKNOWN U64_MAX

struct pmc_cpus;
struct pmc_regions;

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

/* Unless noted, only the CPU itself writes here, with IRQs off; or anyone while it is offline. */
struct pmc_cpu {
	bool recording; /* it writes records: online, between start and stop */
	bool measuring; /* and its counters are running */
	bool paused;
	bool busy; /* in the middle of writing: an NMI must keep out */
	bool has_measured;
	bool samples_blocking; /* PMCSAMPLE_SESSION_OFF_CPU */
	u32 reading_bytes;
	u64 dropped; /* records since the last that was written */
	struct pmc_target *target;
	u32 max_stack_bytes;

	/* As the stream has it. @task is NULL while not measuring. */
	struct task_struct *task;
	struct pmc_identity who;
	u64 domain;

	struct pmc_buffer buffer;
	struct pmc_cpu_stats stats;
	struct pmc_counters counters;

	/* Hotplug. The counters belong to the stay online whose number is @counters_generation. */
	unsigned int number;
	unsigned int generation; /* goes up at each change, and is odd while online */
	unsigned int counters_generation;
	struct work_struct reopen;
	struct pmc_cpus *cpus;

	struct pmc_regions *regions;
	u64 known_cgroups[PMC_KNOWN_CGROUPS];
	struct pmc_callchain callchain;
};

#endif
