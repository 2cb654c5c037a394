/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The contexts that a CPU is in, one inside the other: its thread's, then perhaps a softirq, then
 * perhaps interrupts. The first two leave the CPU with the thread; on a real-time kernel even a
 * softirq can be preempted.
 */
#ifndef PMC_NEST_H
#define PMC_NEST_H

#include <linux/audit.h>
#include <linux/sched.h>
#include <asm/syscall.h>

#include "pmcsample.h"

/* Handlers nest only where one controller's interrupt is passed through another's. */
#define PMC_NESTED_IRQS 4

#define PMC_ARM_PRIVATE_BASE 0xf0000

struct pmc_nest {
	u16 thread; /* USER, KERNEL or a system call; 0 until that is known */
	u16 softirq; /* or 0 */
	unsigned int depth;
	u64 irqs[PMC_NESTED_IRQS];
};

/* The context that the interrupts, if any, came into. */
static __always_inline u64 pmc_nest_below_irqs(const struct pmc_nest *nest)
{
	return nest->softirq ?: nest->thread;
}

static __always_inline u64 pmc_nest_innermost(const struct pmc_nest *nest)
{
	if (nest->depth)
		return nest->irqs[min_t(unsigned int, nest->depth, PMC_NESTED_IRQS) - 1];
	return pmc_nest_below_irqs(nest);
}

static inline bool pmc_context_is_interrupt(u64 context)
{
	return context & PMCSAMPLE_CONTEXT_IRQ ||
	       (context >= PMCSAMPLE_CONTEXT_SOME_IRQ && context < PMCSAMPLE_CONTEXT_SYSCALL);
}

/* The context of @task's system call @number. */
static __always_inline u16 pmc_nest_syscall(struct task_struct *task, long number)
{
	unsigned long index = number;

	if (unlikely(index >= PMCSAMPLE_SYSCALL_ARM_PRIVATE))
		index = min_t(unsigned long, index - PMC_ARM_PRIVATE_BASE,
			      PMCSAMPLE_SYSCALL_OTHER - PMCSAMPLE_SYSCALL_ARM_PRIVATE) +
			PMCSAMPLE_SYSCALL_ARM_PRIVATE;
	return index + (syscall_get_arch(task) & __AUDIT_ARCH_64BIT ? PMCSAMPLE_CONTEXT_SYSCALL :
								      PMCSAMPLE_CONTEXT_SYSCALL_32);
}

/* Whether @task never runs user code. */
bool pmc_nest_is_kernel_thread(const struct task_struct *task);

/*
 * What @task is in, by the registers @user with which it entered the kernel. On its way back from a
 * system call, it still seems to be in it.
 */
u16 pmc_nest_guess(struct task_struct *task, struct pt_regs *user);

/* @saved has a place for each global tid, which is 0 until the thread has been seen. */
void pmc_nest_switch(struct pmc_nest *nest, u16 *saved, struct task_struct *prev, bool is_dead,
		     struct task_struct *next);

#endif
