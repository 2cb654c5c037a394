// SPDX-License-Identifier: GPL-2.0
#include <linux/audit.h>
#include <linux/interrupt.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

#include "compat/sched.h"
#include "nest.h"

#define ARM_PRIVATE_BASE 0xf0000

/* A saved nest has the thread's context in its low bits, and above them its softirq plus one. */
#define THREAD_BITS 12
static_assert(NR_SOFTIRQS < 1 << (16 - THREAD_BITS));

u16 pmc_nest_syscall(struct task_struct *task, long number)
{
	unsigned long index = number;

	if (unlikely(index >= PMCSAMPLE_SYSCALL_ARM_PRIVATE))
		index = min_t(unsigned long, index - ARM_PRIVATE_BASE,
			      PMCSAMPLE_SYSCALL_OTHER - PMCSAMPLE_SYSCALL_ARM_PRIVATE) +
			PMCSAMPLE_SYSCALL_ARM_PRIVATE;
	return index + (syscall_get_arch(task) & __AUDIT_ARCH_64BIT ? PMCSAMPLE_CONTEXT_SYSCALL :
								      PMCSAMPLE_CONTEXT_SYSCALL_32);
}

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
