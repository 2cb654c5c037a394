// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/binfmts.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "compat/sched.h"
#include "domain.h"
#include "probes.h"
#include "sampler.h"
#include "session.h"
#include "stream.h"

/* An upper bound on the iterator's code. The scheduler's is in another section altogether. */
#define ITERATOR_BYTES 512

/* Not the tracepoint's prev_state, which is stale when a signal has cancelled the sleep. */
static __always_inline enum pmcsample_leave how_it_left(struct task_struct *prev, bool preempt)
{
	unsigned int state = READ_ONCE(prev->__state);

	if (preempt || state == TASK_RUNNING)
		return PMCSAMPLE_LEAVE_PREEMPTED;
	return state & TASK_DEAD ? PMCSAMPLE_LEAVE_DEAD : PMCSAMPLE_LEAVE_BLOCKED;
}

/* Under the run-queue lock, with IRQs off. */
static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	struct pmc_session *session = data;
	struct pmc_cpu *cpu = this_cpu_ptr(session->cpus);
	enum pmcsample_leave leave = how_it_left(prev, preempt);

	if (unlikely(!cpu->measuring))
		return;
	pmc_stream_begin(cpu, PMC_URGENCY_NORMAL);
	if (unlikely(cpu->counters.counts_switches))
		pmc_sampler_count_switch(cpu, _RET_IP_);
	if (unlikely(session->config.setup.flags & PMCSAMPLE_SESSION_OFF_CPU) &&
	    leave == PMCSAMPLE_LEAVE_BLOCKED)
		pmc_sampler_block(cpu, _RET_IP_);

	/* io_uring's workers take over old ids without passing the fork tracepoint. */
	if (unlikely(leave == PMCSAMPLE_LEAVE_DEAD))
		clear_bit(pmc_name_bit(cpu->who.tid), cpu->target->named);

	pmc_stream_read_counters(cpu);
	pmc_stream_set_task(cpu, next, pmc_stream_identify(cpu, next));
	if (likely(pmc_stream_reading(cpu, PMCSAMPLE_RECORD_SWITCH, leave, 0))) {
		cpu->tally.switches++;
		pmc_domain_follow(cpu);
	}
	pmc_stream_end(cpu);
}

/* Not sched_waking, which can come before the switch that puts the thread to sleep. */
static void on_wakeup(void *data, struct task_struct *task)
{
	struct pmc_session *session = data;
	struct pmc_identity who;
	struct pmc_cpu *cpu;
	unsigned long flags;

	/* A thread that wakes itself takes no lock, and may have IRQs on. */
	local_irq_save(flags);
	cpu = this_cpu_ptr(session->cpus);
	who = pmc_stream_identify(cpu, task);
	if (who.role == PMCSAMPLE_ROLE_TARGET && likely(cpu->recording)) {
		pmc_stream_begin(cpu, PMC_URGENCY_NORMAL);
		pmc_stream_record(cpu, PMCSAMPLE_RECORD_WAKEUP, 0, sizeof(struct pmcsample_header),
				  who.tid);
		pmc_stream_end(cpu);
	}
	local_irq_restore(flags);
}

/* @parent is NULL except at a fork. */
static void write_task(struct pmc_session *session, enum pmcsample_type type,
		       struct task_struct *task, const char *comm, struct task_struct *parent)
{
	struct pmcsample_task *record;
	struct pmc_identity who;
	struct pmc_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = this_cpu_ptr(session->cpus);
	if (cpu->recording) {
		pmc_stream_begin(cpu, PMC_URGENCY_NORMAL);
		record = pmc_stream_task(cpu, type, pmc_stream_identify(cpu, task), comm);
		if (record && parent) {
			who = pmc_stream_identify(cpu, parent);
			record->parent_tid = who.tid;
			record->parent_pid = who.pid;
		}
		pmc_stream_end(cpu);
	}
	local_irq_restore(flags);
}

static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	struct pmc_session *session = data;

	pmc_target_fork(&session->target, parent, child);
	write_task(session, PMCSAMPLE_RECORD_FORK, child, child->comm, parent);
}

static void on_rename(void *data, struct task_struct *task, const char *comm)
{
	write_task(data, PMCSAMPLE_RECORD_RENAME, task, comm, NULL);
}

static void on_exit(void *data, PMC_EXIT_PROBE_ARGS(task))
{
	write_task(data, PMCSAMPLE_RECORD_EXIT, task, task->comm, NULL);
}

/*
 * The tid before an exec. Another thread than the leader takes the leader's, and its own is freed:
 * outside the initial namespace, only the stream may remember it.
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
	struct pmcsample_exec *exec;

	exec = pmc_stream_own_reading(cpu, PMCSAMPLE_RECORD_EXEC, sizeof(*exec));
	if (!exec)
		return;
	exec->old_tid = old_tid;
	exec->reserved = 0;
	strscpy_pad(exec->comm, task->comm, sizeof(exec->comm));
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *binary)
{
	struct pmc_session *session = data;
	struct pmc_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = this_cpu_ptr(session->cpus);
	if (cpu->recording) {
		/* Inside, so that no sample finds the new role before the record states it. */
		pmc_stream_begin(cpu, PMC_URGENCY_NORMAL);
		pmc_target_exec(&session->target, task);
		write_exec(cpu, task, old_pid);
		pmc_stream_end(cpu);
	}
	local_irq_restore(flags);
}

struct probe {
	const char *name;
	void *function;
	u32 needs; /* session flags */
	struct tracepoint *tracepoint;
	bool attached;
};

/* The tracepoints' symbols are not exported, so they are found by name. */
static struct probe probes[] = {
	{ "sched_switch", on_switch },	   { "sched_wakeup", on_wakeup, PMCSAMPLE_SESSION_WAKEUPS },
	{ "sched_process_fork", on_fork }, { "sched_process_exec", on_exec },
	{ "sched_process_exit", on_exit }, { "task_rename", on_rename },
};

#define for_each_probe(probe) for (probe = probes; probe < probes + ARRAY_SIZE(probes); probe++)

static void match_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	struct probe *probe;

	for_each_probe(probe)
		if (!strcmp(probe->name, tracepoint->name))
			probe->tracepoint = tracepoint;
}

int pmc_probes_find(void)
{
	struct probe *probe;

	/* Registering by name checks no prototype. These do, when compiling. */
	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_sched_wakeup(on_wakeup);
	check_trace_callback_type_sched_process_fork(on_fork);
	check_trace_callback_type_sched_process_exec(on_exec);
	check_trace_callback_type_sched_process_exit(on_exit);
	check_trace_callback_type_task_rename(on_rename);

	for_each_kernel_tracepoint(match_tracepoint, NULL);
	for_each_probe(probe) {
		if (!probe->tracepoint) {
			pr_err("this kernel has no %s tracepoint\n", probe->name);
			return -ENODEV;
		}
	}
	return 0;
}

int pmc_probes_attach(struct pmc_session *session)
{
	struct probe *probe;
	int result;

	for_each_probe(probe) {
		if (probe->needs & ~session->config.setup.flags)
			continue;
		result = tracepoint_probe_register(probe->tracepoint, probe->function, session);
		if (result)
			return result;
		probe->attached = true;
	}
	return 0;
}

void pmc_probes_detach(struct pmc_session *session)
{
	struct probe *probe;

	for_each_probe(probe) {
		if (probe->attached)
			tracepoint_probe_unregister(probe->tracepoint, probe->function, session);
		probe->attached = false;
	}
}

bool pmc_probes_is_switch_iterator(unsigned long address)
{
	return address - (unsigned long)probes[0].tracepoint->iterator < ITERATOR_BYTES;
}
