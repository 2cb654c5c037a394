// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <asm/sigcontext.h>
#include <asm/ucontext.h>

#include "arch/arch.h"
#include "signal_stack.h"

/* The most that a signal frame takes, with the largest vector registers. */
#define FRAME_BYTES SZ_128K
#define CONTEXT_ALIGN 16

#define SAVED(reg) offsetof(struct ucontext, uc_mcontext.reg)

#define SEARCH_STEP_BYTES 256

bool pmc_signal_stack_may_be_in_use(void)
{
	/* No lock is needed: only the thread itself replaces its sighand. */
	const struct k_sigaction *actions = rcu_dereference_protected(current->sighand, 1)->action;
	unsigned long flags;
	int number;

	for (number = 1; number <= _NSIG; number++) {
		flags = READ_ONCE(actions[number - 1].sa.sa_flags);
		if (flags & SA_ONSTACK &&
		    (flags & SA_NODEFER || sigismember(&current->blocked, number)))
			return true;
	}
	return false;
}

static bool read_saved_stack(struct pmc_pages *pages, unsigned long context,
			     struct pmc_signal_stack *stack)
{
	unsigned long saved = context + offsetof(struct ucontext, uc_stack);

	/* One word at a time, since they may be in different pages. */
	return pmc_pages_read(pages, &stack->base, saved + offsetof(stack_t, ss_sp),
			      sizeof(long)) &&
	       pmc_pages_read(pages, &stack->size, saved + offsetof(stack_t, ss_size),
			      sizeof(long));
}

/* Look in @words, a copy of the memory at @address, for a ucontext's SS_AUTODISARM flag. */
static bool search_words(struct pmc_pages *pages, const int *words, unsigned long address,
			 unsigned long sp, struct pmc_signal_stack *stack)
{
	const size_t flags_offset = offsetof(struct ucontext, uc_stack.ss_flags);
	unsigned long context;
	size_t at;

	for (at = flags_offset % CONTEXT_ALIGN; at < SEARCH_STEP_BYTES; at += CONTEXT_ALIGN) {
		if ((words[at / sizeof(*words)] & ~SS_ONSTACK) != SS_AUTODISARM)
			continue;
		context = address + at - flags_offset;
		if (context >= sp && read_saved_stack(pages, context, stack) &&
		    pmc_signal_stack_holds(stack, sp) && pmc_signal_stack_holds(stack, context))
			return true;
	}
	return false;
}

bool pmc_signal_stack_find_disarmed(struct pmc_pages *pages, unsigned long sp, unsigned long end,
				    struct pmc_signal_stack *stack)
{
	int words[SEARCH_STEP_BYTES / sizeof(int)];
	unsigned long at = round_down(sp, SEARCH_STEP_BYTES);

	while (at < end && !pages->is_late) {
		if (!pmc_pages_read(pages, words, at, sizeof(words)))
			at = PAGE_ALIGN(at + 1);
		else if (search_words(pages, words, at, sp, stack))
			return true;
		else
			at += SEARCH_STEP_BYTES;
	}
	return false;
}

/* The frame's size depends on the CPU, so search down for the context that describes @stack. */
unsigned long pmc_signal_stack_interrupted_sp(struct pmc_pages *pages,
					      const struct pmc_signal_stack *stack,
					      unsigned long sp, unsigned long *fp)
{
	unsigned long top = stack->base + stack->size;
	unsigned long floor = top - min_t(unsigned long, top - sp, FRAME_BYTES);
	unsigned long context, interrupted;
	struct pmc_signal_stack saved;

	if (top - floor < sizeof(struct ucontext))
		return 0;
	for (context = round_down(top - sizeof(struct ucontext), CONTEXT_ALIGN);
	     context >= floor && context < top; context -= CONTEXT_ALIGN) {
		if (!read_saved_stack(pages, context, &saved)) {
			context = round_down(context, PAGE_SIZE);
			continue;
		}
		if (saved.base == stack->base && saved.size == stack->size &&
		    pmc_pages_read(pages, &interrupted, context + SAVED(sp), sizeof(interrupted)) &&
		    pmc_pages_read(pages, fp, context + SAVED(PMC_SIGCONTEXT_FP), sizeof(*fp)) &&
		    !pmc_signal_stack_holds(stack, interrupted))
			return interrupted < TASK_SIZE_MAX ? interrupted : 0;
	}
	return 0;
}
