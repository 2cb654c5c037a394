/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef WORKLOAD_SUPERVISOR_H
#define WORKLOAD_SUPERVISOR_H

/* What the collector changes about its own process, and how a workload gets the original back. */

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

#include "model/event.h"
#include "util/vec.h"

struct cpu_mask {
	cpu_set_t sets[MAX_CPUS / CPU_SETSIZE];
};

struct cpu_mask cpu_mask_of(const id_vec *cpus);

struct supervisor {
	int signal_fd; /* readable when a stop signal or SIGCHLD is pending */
	int stop_signal; /* the latest of SIGINT, SIGTERM and SIGHUP; or 0 */
	unsigned int stop_count;
	bool from_terminal; /* the workload got that signal too */

	/* Private: the caller's state. */
	sigset_t mask;
	struct sigaction child_action;
	struct rlimit files;
	struct cpu_mask affinity;
	struct sched_param priority;
	int policy;
	int nice;
	int thp_disable;
};

/*
 * Take over the signals, raise the limit on open files, and give up transparent huge pages. Call it
 * before starting any thread.
 */
int supervisor_init(struct supervisor *supervisor, struct error *err);
void supervisor_fini(struct supervisor *supervisor);

/* Note the signals that are pending. True if one of them asks to stop. */
bool supervisor_read_signals(struct supervisor *supervisor);

/* In a forked child: undo supervisor_init(). */
void supervisor_restore(const struct supervisor *supervisor);

/* Move this thread, and those that it starts, to @cpus; or if there are none, off @avoided. */
int supervisor_move(const struct supervisor *supervisor, const id_vec *cpus, const id_vec *avoided,
		    struct error *err);

/* Put this thread ahead of any workload, as far as it is allowed. */
void supervisor_raise_priority(void);

/* Undo the two above. Fork only after this. */
void supervisor_step_back(const struct supervisor *supervisor);

#endif
