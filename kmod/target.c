// SPDX-License-Identifier: GPL-2.0
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include "target.h"

#define PID_BITMAP_BYTES (BITS_TO_LONGS(PID_MAX_LIMIT) * sizeof(long))

#ifdef CONFIG_CGROUPS
static struct pmc_cgroup_key cgroup_key(struct cgroup *cgroup)
{
	return (struct pmc_cgroup_key){ .id = cgroup_id(cgroup), .level = cgroup->level };
}

static int init_cgroups(struct pmc_target *target, int fd, struct pmcsample_error *error)
{
	struct cgroup *cgroup;

	target->cgroup_ns_root = cgroup_key(current->nsproxy->cgroup_ns->root_cset->dfl_cgrp);
	if (target->kind != PMCSAMPLE_TARGET_CGROUP)
		return 0;
	cgroup = cgroup_get_from_fd(fd);
	if (IS_ERR(cgroup))
		return pmc_refuse(error, PMCSAMPLE_CAUSE_TARGET, EBADF);
	target->cgroup = cgroup_key(cgroup);
	cgroup_put(cgroup);
	return 0;
}
#else
static int init_cgroups(struct pmc_target *target, int fd, struct pmcsample_error *error)
{
	if (target->kind == PMCSAMPLE_TARGET_CGROUP)
		return pmc_refuse(error, PMCSAMPLE_CAUSE_TARGET, EBADF);
	return 0;
}
#endif

int pmc_target_add_process(struct pmc_target *target, pid_t pid)
{
	struct task_struct *task;
	pid_t tgid;

	rcu_read_lock();
	task = pid_task(find_vpid(pid), PIDTYPE_PID);
	tgid = task ? task->tgid : 0;
	rcu_read_unlock();
	if (!tgid || tgid == target->collector)
		return tgid ? -EINVAL : -ESRCH;

	if (target->kind == PMCSAMPLE_TARGET_COMMAND)
		target->awaiting_exec = tgid;
	else
		set_bit(tgid, target->members);
	return 0;
}

static int init_process(struct pmc_target *target, pid_t pid, struct pmcsample_error *error)
{
	int result;

	target->members = vzalloc(PID_BITMAP_BYTES);
	if (!target->members)
		return -ENOMEM;
	result = pmc_target_add_process(target, pid);
	return result ? pmc_refuse(error, PMCSAMPLE_CAUSE_TARGET, -result) : 0;
}

int pmc_target_init(struct pmc_target *target, const struct pmcsample_setup *setup,
		    struct pmcsample_error *error)
{
	struct pid_namespace *pid_ns = task_active_pid_ns(current);
	int result;

	target->kind = setup->target;
	target->collector = current->tgid;
	target->idle_role =
		setup->flags & PMCSAMPLE_SESSION_IDLE ? PMCSAMPLE_ROLE_TARGET : PMCSAMPLE_ROLE_IDLE;
	if (pid_ns->level)
		target->pid_ns = get_pid_ns(pid_ns);

	target->named = vzalloc((target->pid_ns ? 2 : 1) * PID_BITMAP_BYTES);
	if (!target->named)
		return -ENOMEM;
	set_bit(0, target->named); /* the idle task needs no name */

	result = init_cgroups(target, setup->target_id, error);
	if (!result &&
	    (target->kind == PMCSAMPLE_TARGET_COMMAND || target->kind == PMCSAMPLE_TARGET_PROCESS))
		result = init_process(target, setup->target_id, error);
	return result;
}

void pmc_target_fini(struct pmc_target *target)
{
	if (target->pid_ns)
		put_pid_ns(target->pid_ns);
	vfree(target->members);
	vfree(target->named);
}

void pmc_target_fork(struct pmc_target *target, struct task_struct *parent,
		     struct task_struct *child)
{
	if (!target->members || child->tgid == parent->tgid)
		return;
	assign_bit(child->tgid, target->members, test_bit(parent->tgid, target->members));

	/* The command died before its exec, and an unrelated process has reused its pid. */
	if (child->tgid == READ_ONCE(target->awaiting_exec))
		WRITE_ONCE(target->awaiting_exec, 0);
}

void pmc_target_exec(struct pmc_target *target, struct task_struct *task)
{
	if (task->tgid == READ_ONCE(target->awaiting_exec))
		set_bit(task->tgid, target->members);
}

u32 pmc_target_translate(const struct pmc_target *target, struct pid *pid, pid_t global)
{
	if (!target->pid_ns)
		return global;
	return pid_nr_ns(pid, target->pid_ns) ?: PMCSAMPLE_ID_FOREIGN | global;
}
