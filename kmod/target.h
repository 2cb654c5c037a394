/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The target is the set of threads that the user wants profiled: all, a process and its
 * descendants, or a cgroup. This decides whether a thread belongs to it, and translates the
 * thread's ids into the collector's pid namespace.
 */
#ifndef PMC_TARGET_H
#define PMC_TARGET_H

#include <linux/sched.h>

#include "cgroup.h"
#include "config.h"

struct pmc_target {
	enum pmcsample_target kind;
	pid_t collector; /* the collector's global tgid */
	pid_t awaiting_exec; /* the global tgid that becomes a target at its exec, or 0 */
	u8 idle_role;
	struct pid_namespace *pid_ns; /* the collector's; NULL for the initial one */
	unsigned long *members; /* bitmap by global tgid; a fork sets or clears its bit */
	unsigned long *named; /* bitmap of the threads whose names the collector has */
	struct pmc_cgroup_key cgroup;
	struct pmc_cgroup_key cgroup_ns_root;
};

/* A thread as the records show it. */
struct pmc_identity {
	u32 tid;
	u32 pid;
	u8 role;
};

/* @target starts zeroed, and needs pmc_target_fini() whatever the result. */
int pmc_target_init(struct pmc_target *target, const struct pmcsample_setup *setup,
		    struct pmcsample_error *error);
void pmc_target_fini(struct pmc_target *target);

/* For a target that is a command or processes. */
int pmc_target_add_process(struct pmc_target *target, pid_t pid);

/* The rest need IRQs off, which counts as an RCU read lock. They are safe in an NMI. */

void pmc_target_fork(struct pmc_target *target, struct task_struct *parent,
		     struct task_struct *child);
void pmc_target_exec(struct pmc_target *target, struct task_struct *task);

/* The collector's number for @pid, which may be NULL, and whose global number is @global. */
u32 pmc_target_translate(const struct pmc_target *target, struct pid *pid, pid_t global);

static __always_inline bool pmc_target_has(const struct pmc_target *target,
					   struct task_struct *task)
{
	if (target->members)
		return test_bit(task->tgid, target->members);
	if (task->tgid == target->collector)
		return false;
	return target->kind == PMCSAMPLE_TARGET_ALL ||
	       pmc_cgroup_within(pmc_task_cgroup(task), &target->cgroup);
}

/* The role is the one that @task has while the session is not paused. */
static __always_inline struct pmc_identity pmc_target_identify(const struct pmc_target *target,
							       struct task_struct *task)
{
	struct pmc_identity who = { .tid = task->pid, .pid = task->tgid };

	if (!who.tid) {
		who.role = target->idle_role;
		return who;
	}
	if (unlikely(target->pid_ns)) {
		who.tid = pmc_target_translate(target, READ_ONCE(task->thread_pid), who.tid);
		who.pid = pmc_target_translate(target, READ_ONCE(task->signal->pids[PIDTYPE_TGID]),
					       who.pid);
		if (who.tid & PMCSAMPLE_ID_FOREIGN)
			return who;
	}
	who.role = pmc_target_has(target, task) ? PMCSAMPLE_ROLE_TARGET : PMCSAMPLE_ROLE_OTHER;
	return who;
}

/* A thread's bit in target->named. Threads of other pid namespaces use the upper half. */
static __always_inline unsigned int pmc_name_bit(u32 tid)
{
	return unlikely(tid & PMCSAMPLE_ID_FOREIGN) ? tid - PMCSAMPLE_ID_FOREIGN + PID_MAX_LIMIT :
						      tid;
}

#endif
