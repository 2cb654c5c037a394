/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A Go thread runs on its goroutine's stack, which is a small piece of the heap, or on its own (the
 * system stack), with the callers on the goroutine's. Only Go's runtime knows where either ends.
 * These read that from its structures, in the current thread's memory, so the rules of pages.h
 * apply. Nothing that they find is trusted for more than where to copy from.
 */
#ifndef PMC_GOROUTINE_H
#define PMC_GOROUTINE_H

#include <linux/sched/signal.h>

#include "pages.h"
#include "pmcsample.h"

/* The start of the runtime's struct g, which is the same from Go 1.18 to 1.26. */
struct pmc_go_head {
	u64 low;
	u64 high;
	u64 unused[4];
	u64 thread;
	u64 saved_sp;
	u64 saved_pc;
	u64 self;
	u64 saved_others[4];
};

struct pmc_go_stack {
	unsigned long address; /* of the head; 0 if there is none */
	struct pmc_go_head head;
};

struct pmc_go_thread {
	struct pmc_go_stack goroutine;
	struct pmc_go_stack system;
	bool may_be_in_vdso;
};

/* Go preempts by SIGURG, on an alternate stack. Hardly anything else asks for that. */
static inline bool pmc_go_may_be_running(void)
{
	/* No lock is needed: only the thread itself replaces its sighand. */
	const struct k_sigaction *actions = rcu_dereference_protected(current->sighand, 1)->action;

	return READ_ONCE(actions[SIGURG - 1].sa.sa_flags) & SA_ONSTACK;
}

/* False unless @g, from the register PMC_GO_REG, or thread-local storage, lead to this Go thread. */
bool pmc_go_find_thread(struct pmc_pages *pages, unsigned long g, unsigned long sp,
			struct pmc_go_thread *go);

static inline bool pmc_go_stack_holds(const struct pmc_go_stack *stack, unsigned long sp)
{
	return stack->address && stack->head.low <= sp && sp < stack->head.high;
}

/* The top of the system stack if it holds @sp and the runtime allocated it; else 0. */
unsigned long pmc_go_system_top(const struct pmc_go_thread *go, unsigned long sp);

/* For a thread on its goroutine's stack: whether C called it, and so has frames on the other. */
bool pmc_go_is_called_back(const struct pmc_go_thread *go);

/* For a thread at @sp on its system stack: where the goroutine's frames begin, or 0. */
unsigned long pmc_go_goroutine_sp(struct pmc_pages *pages, const struct pmc_go_thread *go,
				  unsigned long sp, unsigned long fp);

#endif
