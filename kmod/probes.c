// SPDX-License-Identifier: GPL-2.0
#include <linux/binfmts.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "borders.h"
#include "compat/sched.h"
#include "probes.h"
#include "sampler.h"
#include "stream.h"
#include "waits.h"

/* Read the task's state: the tracepoint's prev_state is stale if a signal cancelled the sleep. */
static __always_inline enum pmcsample_leave leave_reason(struct task_struct *prev, bool preempt)
{
	unsigned int state = pmc_task_state(prev);

	if (preempt || state == TASK_RUNNING)
		return PMCSAMPLE_LEAVE_PREEMPTED;
	return state & TASK_DEAD ? PMCSAMPLE_LEAVE_DEAD : PMCSAMPLE_LEAVE_BLOCKED;
}

static void switch_nest(struct pmc_cpu *cpu, struct task_struct *prev, enum pmcsample_leave leave,
			struct task_struct *next)
{
	pmc_nest_switch(&cpu->nest, cpu->saved_nests, prev, leave == PMCSAMPLE_LEAVE_DEAD, next);
}

/* Under the run-queue lock, with IRQs off. */
static void on_switch(void *data, bool preempt, PMC_SWITCH_PROBE_ARGS(prev, next))
{
	struct pmc_cpu *cpu = pmc_probe_cpu(data);
	enum pmcsample_leave leave = leave_reason(prev, preempt);

	if (unlikely(!cpu->measuring)) {
		if (cpu->saved_nests)
			switch_nest(cpu, prev, leave, next);
		return;
	}
	pmc_stream_begin(cpu, PMC_PRIORITY_NORMAL);
	if (unlikely(cpu->counters.counts_switches))
		pmc_sampler_count_switch(cpu, _RET_IP_);
	if (unlikely(cpu->samples_blocking) && leave == PMCSAMPLE_LEAVE_BLOCKED)
		pmc_waits_block(cpu, _RET_IP_);

	/*
	 * Forget a dead thread's name. A fork would replace it, but an io_uring worker can take
	 * over the tid without passing the fork tracepoint.
	 */
	if (unlikely(leave == PMCSAMPLE_LEAVE_DEAD)) {
		clear_bit(pmc_name_bit(cpu->who.tid), cpu->target->named);
		pmc_tally_leave(cpu);
	}

	pmc_stream_read_counters(cpu);
	if (unlikely(cpu->saved_nests))
		switch_nest(cpu, prev, leave, next);
	pmc_stream_set_task(cpu, next, pmc_stream_identify(cpu, next));
	if (likely(pmc_stream_reading(cpu, PMCSAMPLE_RECORD_SWITCH, leave, 0))) {
		cpu->stats.switches++;
		pmc_stream_follow(cpu);
	}
	pmc_stream_end(cpu);
}

/* The same for PMCSAMPLE_SESSION_TOTALS. That has no trigger, and so no NMI to keep out. */
static void on_summed_switch(void *data, bool preempt, PMC_SWITCH_PROBE_ARGS(prev, next))
{
	struct pmc_cpu *cpu = pmc_probe_cpu(data);

	if (unlikely(!cpu->measuring))
		return;
	if (unlikely(cpu->counters.counts_switches))
		pmc_sampler_count_switch(cpu, _RET_IP_);
	pmc_buffer_read_clock(&cpu->buffer);
	pmc_totals_read(&cpu->totals, cpu->who.role, &cpu->counters, cpu->buffer.time_ns);
	cpu->task = next;
	cpu->who = pmc_stream_identify(cpu, next);
}

/*
 * For the probes that may run with IRQs on. Returns this CPU, ready for records and with IRQs off
 * until probe_end(); or NULL if it is not recording.
 */
static struct pmc_cpu *probe_begin(void *data, unsigned long *irq_flags)
{
	struct pmc_cpu *cpu;

	local_irq_save(*irq_flags);
	cpu = pmc_probe_cpu(data);
	if (!cpu->recording) {
		local_irq_restore(*irq_flags);
		return NULL;
	}
	pmc_stream_begin(cpu, PMC_PRIORITY_NORMAL);
	return cpu;
}

static void probe_end(struct pmc_cpu *cpu, unsigned long irq_flags)
{
	pmc_stream_end(cpu);
	local_irq_restore(irq_flags);
}

/* @parent is NULL except at a fork. */
static void write_task(void *data, enum pmcsample_type type, struct task_struct *task,
		       const char *comm, struct task_struct *parent)
{
	unsigned long irq_flags;
	struct pmc_cpu *cpu = probe_begin(data, &irq_flags);
	struct pmcsample_task *record;
	struct pmc_identity who;

	if (!cpu)
		return;
	who = pmc_stream_identify(cpu, task);
	if (type == PMCSAMPLE_RECORD_RENAME)
		pmc_tally(cpu, PMCTALLY_FLUSH, who.tid);
	record = pmc_stream_task(cpu, type, who, comm);
	if (record && parent) {
		who = pmc_stream_identify(cpu, parent);
		record->parent_tid = who.tid;
		record->parent_pid = who.pid;
	}
	probe_end(cpu, irq_flags);
}

static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	struct pmc_cpu *cpu;

	preempt_disable();
	cpu = pmc_probe_cpu(data);
	pmc_target_fork(cpu->target, parent, child);
	/* The child has its parent's registers, but returns from no system call of its own. */
	if (cpu->saved_nests)
		cpu->saved_nests[child->pid] =
			child->mm ? PMCSAMPLE_CONTEXT_USER : PMCSAMPLE_CONTEXT_KERNEL;
	preempt_enable();
	write_task(data, PMCSAMPLE_RECORD_FORK, child, child->comm, parent);
}

static void on_rename(void *data, struct task_struct *task, const char *comm)
{
	unsigned long irq_flags;
	struct pmc_cpu *cpu = task == current ? probe_begin(data, &irq_flags) : NULL;

	/*
	 * Close the window under the old name: an exec renames well before its own reading. But if it
	 * has given this thread the leader's tid, leave the old one for tid_before_exec().
	 */
	if (cpu) {
		if (cpu->measuring && cpu->who.role == PMCSAMPLE_ROLE_TARGET &&
		    cpu->who.tid == pmc_stream_identify(cpu, task).tid)
			pmc_stream_current(cpu, PMCSAMPLE_REASON_CHANGE);
		probe_end(cpu, irq_flags);
	}
	write_task(data, PMCSAMPLE_RECORD_RENAME, task, comm, NULL);
}

static void on_exit(void *data, PMC_EXIT_PROBE_ARGS(task))
{
	write_task(data, PMCSAMPLE_RECORD_EXIT, task, task->comm, NULL);
}

/*
 * The tid that @task had before its exec, in the collector's pid namespace. A thread that is not
 * the leader takes the leader's tid at exec, and its own struct pid is freed. The tracepoint gives
 * only the old global number, so in another namespace we use what this CPU last recorded.
 */
static u32 tid_before_exec(const struct pmc_cpu *cpu, struct task_struct *task, pid_t old_global)
{
	if (!cpu->target->pid_ns)
		return old_global;
	if (old_global != task->pid && cpu->measuring)
		return cpu->who.tid;
	return pmc_stream_identify(cpu, task).tid;
}

static void write_exec(struct pmc_cpu *cpu, struct task_struct *task, pid_t old_global)
{
	u32 old_tid = tid_before_exec(cpu, task, old_global);
	bool was_followed = cpu->follows_syscalls;
	struct pmcsample_exec *exec;

	pmc_tally_leave(cpu);
	exec = pmc_stream_own_reading(cpu, PMCSAMPLE_RECORD_EXEC, pmc_stream_identify(cpu, task),
				      sizeof(*exec));
	if (!exec)
		return;
	exec->old_tid = old_tid;
	exec->reserved = 0;
	strscpy_pad(exec->comm, task->comm, sizeof(exec->comm));
	/* A command becomes a target within its execve, which counts as its first system call. */
	if (cpu->follows_syscalls && !was_followed)
		pmc_stream_restate_context(cpu, cpu->context, 1);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *binary)
{
	unsigned long irq_flags;
	struct pmc_cpu *cpu = probe_begin(data, &irq_flags);

	if (!cpu)
		return;

	/* NMIs are kept out, so no sample finds the new role before the EXEC record states it. */
	pmc_target_exec(cpu->target, task);
	write_exec(cpu, task, old_pid);
	probe_end(cpu, irq_flags);
}

int pmc_probes_attach(struct pmc_cpus *cpus)
{
	u32 flags = cpus->config->setup.flags;
	void *probes[PMC_NR_TRACEPOINTS] = {
		[PMC_TRACEPOINT_SWITCH] = on_switch, [PMC_TRACEPOINT_FORK] = on_fork,
		[PMC_TRACEPOINT_EXEC] = on_exec,     [PMC_TRACEPOINT_EXIT] = on_exit,
		[PMC_TRACEPOINT_RENAME] = on_rename,
	};

	/* These generate no code. They fail the build if a probe's prototype is wrong. */
	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_sched_switch(on_summed_switch);
	check_trace_callback_type_sched_process_fork(on_fork);
	check_trace_callback_type_sched_process_exec(on_exec);
	check_trace_callback_type_sched_process_exit(on_exit);
	check_trace_callback_type_task_rename(on_rename);

	if (flags & PMCSAMPLE_SESSION_TOTALS)
		probes[PMC_TRACEPOINT_SWITCH] = on_summed_switch;
	pmc_waits_list(probes, flags);
	if (flags & PMCSAMPLE_SESSION_CONTEXTS)
		pmc_borders_list(probes);
	return pmc_tracepoints_attach(probes, (void __force *)cpus->each);
}

void pmc_probes_detach(struct pmc_cpus *cpus)
{
	pmc_tracepoints_detach((void __force *)cpus->each);
}
