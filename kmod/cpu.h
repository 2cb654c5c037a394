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

struct pmc_session;

struct pmc_tally {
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
	u32 reading_bytes;
	u64 dropped; /* records since the last that was written */
	struct pmc_target *target;
	struct pmc_session *session;

	/* As the stream has it. @task is NULL while not measuring. */
	struct task_struct *task;
	struct pmc_identity who;
	u64 domain; /* see domain.h */

	struct pmc_buffer buffer;
	struct pmc_tally tally;
	struct pmc_counters counters;

	/* Hotplug. The counters belong to the stay online whose number is @counters_stay. */
	unsigned int number;
	unsigned int stay; /* goes up at each change, and is odd while online */
	unsigned int counters_stay;
	struct work_struct reopen;

	u64 known_cgroups[PMC_KNOWN_CGROUPS];
	struct pmc_chain chain;
};

/* At module load and unload. */
int pmc_cpus_register(void);
void pmc_cpus_unregister(void);

/*
 * Give @session its channel and each CPU's counters, and follow hotplug. Call with session->lock.
 * pmc_cpus_detach() is needed whatever the result.
 */
int pmc_cpus_attach(struct pmc_session *session, struct pmcsample_error *error);

/* Take a reading on each CPU, and change its state. Call with session->lock and hotplug excluded. */
void pmc_cpus_broadcast(struct pmc_session *session, enum pmcsample_reason reason);

/* Once no CPU is recording: leave hotplug and close the counters. Call with session->lock. */
void pmc_cpus_detach(struct pmc_session *session);

/* Wait for hotplug's pending work. Call after pmc_cpus_detach(), without session->lock. */
void pmc_cpus_flush(struct pmc_session *session);

void pmc_cpu_add_status(const struct pmc_cpu *cpu, struct pmcsample_status *status);

#endif
