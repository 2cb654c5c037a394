/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copies the current thread's user stack into STACK records: from the stack pointer to the top, so
 * that no frame is cut off and no more is copied than is in use. The kernel does not record every
 * stack's top, so stack.c infers it. pages.h reads the memory without faulting, and signal_stack.h
 * leads from an alternate signal stack back to the interrupted one. goroutine.h finds Go's stacks,
 * and chain.h leaves out locals.
 */
#ifndef PMC_STACK_H
#define PMC_STACK_H

#include "cpu.h"

/*
 * Sets the stack_bytes and stack_end of @sample, which has its registers. Unless @allowed_ns is 0,
 * the copy ends that long after the sample began. Safe in an NMI, whatever @sp is.
 */
void pmc_stack_copy(struct pmc_cpu *cpu, unsigned long sp, u64 allowed_ns,
		    struct pmcsample_sample *sample);

/* The top of the stack that holds @sp, or 0 if that is unknown. */
unsigned long pmc_stack_top(const struct mm_struct *mm, unsigned long thread_pointer,
			    unsigned long sp, unsigned long most_bytes);

#endif
