/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A signal handler may run on an alternate stack, and its callers are then on another one. These
 * find the signal frame that the kernel pushed, which holds the interrupted stack pointer. They
 * read the current thread's memory, so the rules of pages.h apply.
 */
#ifndef PMC_SIGNAL_STACK_H
#define PMC_SIGNAL_STACK_H

#include <linux/sched.h>

#include "compat/mm.h"
#include "pages.h"

struct pmc_signal_stack {
	unsigned long base;
	unsigned long size;
};

/* Whether @sp is on @stack. False if that leaves user space: sigaltstack() takes any numbers. */
static inline bool pmc_signal_stack_holds(const struct pmc_signal_stack *stack, unsigned long sp)
{
	return sp - stack->base - 1 < stack->size && stack->base < sp && sp < TASK_SIZE_MAX &&
	       stack->size <= TASK_SIZE_MAX - stack->base;
}

/* Whether the signal mask is as it would be in a handler that asked for the alternate stack. */
bool pmc_signal_stack_may_be_in_use(void);

/* Search from @sp up to @end for the signal frame of an SS_AUTODISARM stack that holds @sp. */
bool pmc_signal_stack_find_disarmed(struct pmc_pages *pages, unsigned long sp, unsigned long end,
				    struct pmc_signal_stack *stack);

/*
 * The stack pointer that the first signal on @stack interrupted, or 0. @stack holds @sp. *@fp gets
 * the frame pointer that goes with it.
 */
unsigned long pmc_signal_stack_interrupted_sp(struct pmc_pages *pages,
					      const struct pmc_signal_stack *stack,
					      unsigned long sp, unsigned long *fp);

#endif
