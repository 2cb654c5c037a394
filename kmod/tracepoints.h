/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints that we probe. Their symbols are not exported, so we find them by name. */
#ifndef PMC_TRACEPOINTS_H
#define PMC_TRACEPOINTS_H

#include <linux/types.h>

enum pmc_tracepoint {
	PMC_TRACEPOINT_SWITCH,
	PMC_TRACEPOINT_WAKEUP,
	PMC_TRACEPOINT_FORK,
	PMC_TRACEPOINT_EXEC,
	PMC_TRACEPOINT_EXIT,
	PMC_TRACEPOINT_RENAME,
	PMC_NR_TRACEPOINTS
};

/* Call at module load. Returns -ENODEV if the kernel lacks one of them. */
int pmc_tracepoints_find(void);

/*
 * Attach each probe that is not NULL, to be called with @data. Nothing checks its prototype. Only
 * one set can be attached at a time, and pmc_tracepoints_detach() is needed whatever the result.
 */
int pmc_tracepoints_attach(void *const probes[PMC_NR_TRACEPOINTS], void *data);

/* A probe may still be running until tracepoint_synchronize_unregister() returns. */
void pmc_tracepoints_detach(void *data);

/*
 * The scheduler calls a lone sched_switch probe directly, and several through a loop, the
 * tracepoint's iterator. Returns whether @address is in that loop.
 */
bool pmc_tracepoints_in_switch_iterator(unsigned long address);

#endif
