/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints that we probe. Their symbols are not exported, so we find them by name. */
#ifndef PMC_TRACEPOINTS_H
#define PMC_TRACEPOINTS_H

#include <linux/types.h>

/* x86's own interrupts that have a vector to themselves, and a pair of tracepoints each. */
/* clang-format off */
#ifdef CONFIG_X86_64
#define PMC_X86_VECTORS(X) \
	X(local_timer, LOCAL_TIMER_VECTOR) X(reschedule, RESCHEDULE_VECTOR) \
	X(call_function, CALL_FUNCTION_VECTOR) X(call_function_single, CALL_FUNCTION_SINGLE_VECTOR) \
	X(irq_work, IRQ_WORK_VECTOR) X(x86_platform_ipi, X86_PLATFORM_IPI_VECTOR) \
	X(thermal_apic, THERMAL_APIC_VECTOR) X(threshold_apic, THRESHOLD_APIC_VECTOR) \
	X(deferred_error_apic, DEFERRED_ERROR_VECTOR) X(error_apic, ERROR_APIC_VECTOR)
#define PMC_NR_VECTORS 10
#else
#define PMC_X86_VECTORS(X)
#define PMC_NR_VECTORS 0
#endif
/* clang-format on */

/* Probes are attached in this order, so an entry is never seen without its exit. */
enum pmc_tracepoint {
	PMC_TRACEPOINT_SWITCH,
	PMC_TRACEPOINT_WAKEUP,
	PMC_TRACEPOINT_WAKING,
	PMC_TRACEPOINT_FORK,
	PMC_TRACEPOINT_EXEC,
	PMC_TRACEPOINT_EXIT,
	PMC_TRACEPOINT_RENAME,
	PMC_TRACEPOINT_SYSCALL_EXIT,
	PMC_TRACEPOINT_SYSCALL_ENTRY,
	PMC_TRACEPOINT_SOFTIRQ_EXIT,
	PMC_TRACEPOINT_SOFTIRQ_ENTRY,
	PMC_TRACEPOINT_IRQ_EXIT,
	PMC_TRACEPOINT_IRQ_ENTRY,

	/* A kernel may lack the rest. */
	PMC_TRACEPOINT_ACQUIRE,
	PMC_TRACEPOINT_CONTEND,
	PMC_TRACEPOINT_VECTORS, /* an exit and an entry for each */
	PMC_NR_TRACEPOINTS = PMC_TRACEPOINT_VECTORS + 2 * PMC_NR_VECTORS
};

/* Call at module load. Returns -ENODEV if the kernel lacks one that we need. */
int pmc_tracepoints_find(void);

/*
 * Attach each probe that is not NULL, to be called with @data. Nothing checks its prototype. Only
 * one set can be attached at a time, and pmc_tracepoints_detach() is needed whatever the result.
 */
int pmc_tracepoints_attach(void *const probes[PMC_NR_TRACEPOINTS], void *data);

/* A probe may still be running until tracepoint_synchronize_unregister() returns. */
void pmc_tracepoints_detach(void *data);

/*
 * The kernel calls a lone probe directly, and several through a loop, the tracepoint's iterator.
 * Returns whether @address is in that loop.
 */
bool pmc_tracepoints_in_iterator(enum pmc_tracepoint tracepoint, unsigned long address);

#endif
