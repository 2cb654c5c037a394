/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Starts, pauses and stops all the CPUs of a session, and follows them through hotplug.
 *
 * A CPU changes its own state, in an IPI or in a hotplug callback. An online CPU is "recording"
 * from START to STOP: it writes task and mark records. If it is in the session's CPU mask it is
 * also "measuring": its counters are open, and it writes readings and samples.
 *
 * perf drops a CPU's events when it goes offline. So the CPU takes a last reading as it leaves, and
 * when it returns a work item opens new counters, whose values go on from that reading.
 */
#ifndef PMC_CPUS_H
#define PMC_CPUS_H

#include <linux/mutex.h>

#include "channel.h"
#include "cpu.h"

enum pmc_cpus_state {
	PMC_CPUS_READY,
	PMC_CPUS_RUNNING,
	PMC_CPUS_STOPPED,
};

struct pmc_cpus {
	struct pmc_cpu __percpu *each;
	const struct pmc_config *config;
	struct pmc_target *target;
	struct pmc_channel channel;
	u16 *saved_nests; /* see pmc_nest_switch() */

	/*
	 * Orders the session's commands and the reopening of counters, and guards what follows.
	 * @state and @paused change with hotplug excluded too, so its callbacks can read them.
	 */
	struct mutex lock;
	enum pmc_cpus_state state;
	bool paused;
	u64 start_ns;
	u64 stop_ns;
};

/* Call at module load and unload. */
int pmc_cpus_register(void);
void pmc_cpus_unregister(void);

/* @cpus starts zeroed, and borrows the other three. pmc_cpus_fini() is safe without an init. */
int pmc_cpus_init(struct pmc_cpus *cpus, const struct pmc_config *config, struct pmc_target *target,
		  struct pmc_regions *regions);
void pmc_cpus_fini(struct pmc_cpus *cpus);

/* The next six sleep, and need cpus->lock. */

/*
 * Allocate the buffers, open the counters and follow hotplug. Only one session at a time may be
 * attached. pmc_cpus_detach() is needed whatever the result.
 */
int pmc_cpus_attach(struct pmc_cpus *cpus, struct pmcsample_error *error);

/* Start, pause, resume or only read, as @reason says. Each measuring CPU takes a reading. */
void pmc_cpus_control(struct pmc_cpus *cpus, enum pmcsample_reason reason);

/* Give the turn to @set, on one measuring CPU after another. */
void pmc_cpus_rotate(struct pmc_cpus *cpus, unsigned int set);

/* Take the last readings, if the CPUs were started. No CPU records afterwards. */
void pmc_cpus_stop(struct pmc_cpus *cpus);

/*
 * After pmc_cpus_stop(): leave hotplug and close the counters. A caller of pmc_cpus_recording() may
 * still be looking at @cpus until an RCU grace period has passed.
 */
void pmc_cpus_detach(struct pmc_cpus *cpus);

/* Fill in the times, and add up the figures of the CPUs that ->status.cpu selects. */
void pmc_cpus_status(const struct pmc_cpus *cpus, struct pmcsample_wide_status *wide);

/* Wait for hotplug's pending work. Call after pmc_cpus_detach(), without cpus->lock. */
void pmc_cpus_flush(struct pmc_cpus *cpus);

/* This CPU, if it is recording for a session; else NULL. Keep IRQs off while using it. */
struct pmc_cpu *pmc_cpus_recording(void);

#endif
