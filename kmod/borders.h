/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The probes on the entries and exits of system calls, interrupts and softirqs, for
 * PMCSAMPLE_SESSION_CONTEXTS. They keep each CPU's nest, and take a reading if its thread is followed.
 * The kernel has tracepoints only around handlers, so the code that leads to one belongs to the
 * context outside it.
 */
#ifndef PMC_BORDERS_H
#define PMC_BORDERS_H

#include "cpu.h"
#include "tracepoints.h"

/* Fill in their places in @probes. */
void pmc_borders_list(void *probes[PMC_NR_TRACEPOINTS]);

/*
 * Measure what a border counts, and write an OVERHEAD record. Call it with IRQs off on a CPU that is
 * measuring, while its thread is stated to be no target.
 */
void pmc_borders_calibrate(struct pmc_cpu __percpu *each);

#endif
