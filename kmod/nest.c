// SPDX-License-Identifier: GPL-2.0
#include <linux/interrupt.h>
#include <linux/sched/task_stack.h>

#include "compat/sched.h"
#include "nest.h"

/* A saved nest has the thread's context in its low bits, and above them its softirq plus one. */
#define THREAD_BITS 12
static_assert(NR_SOFTIRQS < 1 << (16 - THREAD_BITS));

bool pmc_nest_is_kernel_thread(const struct task_struct *task)
{
	return !task->pid || task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER);
}

u16 pmc_nest_guess(struct task_struct *task, struct pt_regs *user)
{
	long number;

	if (pmc_nest_is_kernel_thread(task) || !user_mode(user))
		return PMCSAMPLE_CONTEXT_KERNEL;
	number = syscall_get_nr(task, user);
	return number < 0 ? PMCSAMPLE_CONTEXT_USER : pmc_nest_syscall(task, number);
}

void pmc_nest_switch(struct pmc_nest *nest, u16 *saved, struct task_struct *prev, bool is_dead,
		     struct task_struct *next)
{
	unsigned int softirq = nest->softirq ? nest->softirq - PMCSAMPLE_CONTEXT_SOFTIRQ + 1 : 0;

	/* Every CPU's idle task is 0. A dead thread's tid may already be another's. */
	if (prev->pid && !is_dead)
		saved[prev->pid] = nest->thread | softirq << THREAD_BITS;
	softirq = saved[next->pid] >> THREAD_BITS;
	nest->thread = saved[next->pid] & GENMASK(THREAD_BITS - 1, 0);
	nest->softirq = softirq ? PMCSAMPLE_CONTEXT_SOFTIRQ + softirq - 1 : 0;
	nest->depth = 0;
	if (!nest->thread || pmc_nest_is_kernel_thread(next))
		nest->thread = pmc_nest_guess(next, task_pt_regs(next));
}
