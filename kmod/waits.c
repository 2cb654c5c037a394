// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/syscall.h>
#include <trace/events/lock.h>
#include <trace/events/sched.h>

#include "compat/sched.h"
#include "sampler.h"
#include "stack.h"
#include "stream.h"
#include "waits.h"

#define SYSCALL_ARGUMENTS 6

/* A restarted call has its first arguments again, and the thread's restart block repeats them. */
static u8 restarted_call(const struct restart_block *block, const unsigned long *arguments)
{
	if (arguments[0] && (unsigned long)block->futex.uaddr == arguments[0] &&
	    block->futex.val == (u32)arguments[2])
		return PMCSAMPLE_WAIT_RESTARTS_FUTEX;
	if ((unsigned long)block->poll.ufds == arguments[0] &&
	    block->poll.nfds == (int)arguments[1] &&
	    block->poll.has_timeout == ((int)arguments[2] >= 0))
		return PMCSAMPLE_WAIT_RESTARTS_POLL;
	return 0;
}

/* All but the header's common part. A stopped thread's registers still name its last system call. */
static void describe_wait(struct task_struct *task, struct pt_regs *user,
			  struct pmcsample_wait *wait)
{
	unsigned long arguments[SYSCALL_ARGUMENTS] = {};

	wait->header.detail = task->in_iowait ? PMCSAMPLE_WAIT_IO : 0;
	wait->context = pmc_task_state(task) & (__TASK_STOPPED | __TASK_TRACED) ?
				PMCSAMPLE_CONTEXT_USER :
				pmc_nest_guess(task, user);
	if (wait->context >= PMCSAMPLE_CONTEXT_SYSCALL)
		syscall_get_arguments(task, user, arguments);
	wait->header.detail |= restarted_call(&task->restart_block, arguments);
	wait->arguments[0] = arguments[0];
	wait->arguments[1] = arguments[1];
}

void pmc_waits_block(struct pmc_cpu *cpu, unsigned long caller)
{
	struct pmcsample_wait *wait;

	if (cpu->explains_waits && cpu->who.role == PMCSAMPLE_ROLE_TARGET) {
		wait = pmc_stream_record(cpu, PMCSAMPLE_RECORD_WAIT, 0, sizeof(*wait),
					 cpu->who.tid);
		if (wait)
			describe_wait(current, task_pt_regs(current), wait);
	}
	pmc_sampler_block(cpu, caller);
}

static u64 interrupt_context(struct pmc_cpu *cpu)
{
	if (in_task())
		return 0;
	if (!hardirq_count())
		return cpu->nest.softirq ?: PMCSAMPLE_CONTEXT_SOME_SOFTIRQ;
	if (!cpu->nest.depth)
		return PMCSAMPLE_CONTEXT_SOME_IRQ;
	pmc_stream_name_irq(cpu);
	return pmc_nest_innermost(&cpu->nest);
}

static noinline void write_waker(struct pmc_cpu *cpu, u32 woken_tid, unsigned long caller)
{
	struct pmc_identity who = pmc_stream_identify(cpu, current);
	u64 context = interrupt_context(cpu);
	struct pmcsample_waker *record;

	pmc_stream_name_task(cpu, current, who);
	if (cpu->explains_waits)
		record = pmc_sampler_stack(cpu, PMCSAMPLE_RECORD_WAKER, sizeof(*record),
					   PMC_TRACEPOINT_WAKING, caller,
					   !context && who.role == PMCSAMPLE_ROLE_TARGET);
	else
		record = pmc_stream_record(cpu, PMCSAMPLE_RECORD_WAKER, 0, sizeof(*record), 0);
	if (!record)
		return;
	record->header.tid = woken_tid;
	record->waker_tid = who.tid;
	record->waker_pid = who.pid;
	record->context = context;
}

/* @caller is 0 if the waker is not wanted. A thread that wakes itself may have IRQs on. */
static __always_inline void write_wakeup(void *data, struct task_struct *task, unsigned long caller)
{
	struct pmc_identity who;
	struct pmc_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = pmc_probe_cpu(data);
	who = pmc_stream_identify(cpu, task);
	if (who.role == PMCSAMPLE_ROLE_TARGET && likely(cpu->recording)) {
		pmc_stream_begin(cpu, PMC_PRIORITY_NORMAL);
		if (caller && (!in_task() || cpu->task != current || cpu->explains_waits))
			write_waker(cpu, who.tid, caller);
		else
			pmc_stream_record(cpu, PMCSAMPLE_RECORD_WAKEUP, 0,
					  sizeof(struct pmcsample_header), who.tid);
		pmc_stream_end(cpu);
	}
	local_irq_restore(flags);
}

/* This comes only once the thread has left its CPU, but often on that CPU and not on the waker's. */
static void on_wakeup(void *data, struct task_struct *task)
{
	write_wakeup(data, task, 0);
}

static void on_waking(void *data, struct task_struct *task)
{
	write_wakeup(data, task, _RET_IP_);
}

/* @caller is 0 at the end. Any code may take a lock: an NMI's, and whatever we call while writing. */
static void write_contention(void *data, void *lock, unsigned long caller)
{
	struct pmcsample_contention *record;
	struct pmc_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = pmc_probe_cpu(data);
	if (!in_nmi() && !cpu->busy && cpu->task == current &&
	    cpu->who.role == PMCSAMPLE_ROLE_TARGET) {
		pmc_stream_begin(cpu, PMC_PRIORITY_NORMAL);
		if (caller)
			record = pmc_sampler_stack(cpu, PMCSAMPLE_RECORD_CONTEND, sizeof(*record),
						   PMC_TRACEPOINT_CONTEND, caller, false);
		else
			record = pmc_stream_record(cpu, PMCSAMPLE_RECORD_ACQUIRE, 0,
						   sizeof(*record), cpu->who.tid);
		if (record)
			record->lock = (unsigned long)lock;
		pmc_stream_end(cpu);
	}
	local_irq_restore(flags);
}

static void on_contend(void *data, void *lock, unsigned int kind)
{
	write_contention(data, lock, _RET_IP_);
}

static void on_acquire(void *data, void *lock, int result)
{
	write_contention(data, lock, 0);
}

void pmc_waits_list(void *probes[PMC_NR_TRACEPOINTS], u32 flags)
{
	/* These generate no code. They fail the build if a probe's prototype is wrong. */
	check_trace_callback_type_sched_wakeup(on_wakeup);
	check_trace_callback_type_sched_waking(on_waking);
#ifndef PMC_LACKS_CONTENTION
	check_trace_callback_type_contention_begin(on_contend);
	check_trace_callback_type_contention_end(on_acquire);
#endif

	if (flags & PMCSAMPLE_SESSION_WAKEUPS && flags & PMCSAMPLE_SESSION_WAITS)
		probes[PMC_TRACEPOINT_WAKING] = on_waking;
	else if (flags & PMCSAMPLE_SESSION_WAKEUPS)
		probes[PMC_TRACEPOINT_WAKEUP] = on_wakeup;
	if (flags & PMCSAMPLE_SESSION_OFF_CPU && flags & PMCSAMPLE_SESSION_WAITS) {
		probes[PMC_TRACEPOINT_CONTEND] = on_contend;
		probes[PMC_TRACEPOINT_ACQUIRE] = on_acquire;
	}
}

static bool is_asleep(struct task_struct *task)
{
	unsigned int state = pmc_task_state(task);

#ifdef CONFIG_SMP
	if (READ_ONCE(task->on_cpu))
		return false;
#endif
	return state != TASK_RUNNING && !(state & (TASK_WAKING | TASK_NEW | TASK_DEAD));
}

static void describe_user_context(struct task_struct *task, struct pt_regs *user,
				  unsigned long most_bytes, struct pmcsample_sleeper *sleeper)
{
	struct mm_struct *mm = get_task_mm(task);

	if (!mm)
		return;
	sleeper->nr_regs = PMC_NR_REGS;
	sleeper->flags = pmc_arch_is_compat(user) ? PMCSAMPLE_SAMPLE_COMPAT : 0;
	pmc_arch_store_regs(user, sleeper->regs);
	sleeper->stack_top = pmc_stack_top(mm, pmc_arch_saved_thread_pointer(task),
					   user_stack_pointer(user), most_bytes);
	mmput(mm);
}

/* No module can pin a thread's kernel stack, so its registers are copied from there warily. */
static int describe_sleeper(struct task_struct *task, const struct pmc_config *config,
			    struct pmcsample_sleeper *sleeper)
{
	struct pt_regs user;

	sleeper->switches = READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
	sleeper->cpu = task_cpu(task);
	if (!is_asleep(task) || !cpumask_test_cpu(sleeper->cpu, config->cpus) ||
	    copy_from_kernel_nofault(&user, task_pt_regs(task), sizeof(user)))
		return -ESRCH;
	describe_wait(task, &user, &sleeper->wait);
	if (sleeper->wait.context != PMCSAMPLE_CONTEXT_KERNEL)
		describe_user_context(task, &user, config->setup.max_stack_bytes, sleeper);
	strscpy_pad(sleeper->comm, task->comm, sizeof(sleeper->comm));
	sleeper->header.time_ns = ktime_get_mono_fast_ns();

	/* Orders the copies before the test that the thread has not run, and so has not changed them. */
	smp_rmb();
	if (!is_asleep(task) ||
	    READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw) != sleeper->switches)
		return -ESRCH;
	return 0;
}

int pmc_waits_describe_sleeper(const struct pmc_target *target, const struct pmc_config *config,
			       struct pmcsample_sleeper *sleeper)
{
	struct pmc_identity who = {};
	struct task_struct *task;
	int result;

	local_irq_disable();
	rcu_read_lock();
	task = pid_task(find_vpid(sleeper->header.tid), PIDTYPE_PID);
	if (task)
		who = pmc_target_identify(target, task);
	if (who.role == PMCSAMPLE_ROLE_TARGET) {
		get_task_struct(task);
		pmc_cgroup_path(pmc_task_cgroup(task), &target->cgroup_ns_root, sleeper->cgroup);
	}
	rcu_read_unlock();
	local_irq_enable();
	if (who.role != PMCSAMPLE_ROLE_TARGET)
		return -ESRCH;

	sleeper->header.type = PMCSAMPLE_RECORD_SLEEPER;
	sleeper->header.size = sizeof(*sleeper);
	sleeper->header.tid = who.tid;
	sleeper->pid = who.pid;
	result = describe_sleeper(task, config, sleeper);
	put_task_struct(task);
	return result;
}
