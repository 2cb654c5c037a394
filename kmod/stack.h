/* SPDX-License-Identifier: GPL-2.0 */
/* Copying the current thread's live user stack into STACK records. */
#ifndef PMC_STACK_H
#define PMC_STACK_H

#include "cpu.h"

/* Sets @sample's stack_bytes and stack_end. Safe in an NMI, whatever @sp is. */
void pmc_stack_copy(struct pmc_cpu *cpu, unsigned long sp, struct pmcsample_sample *sample);

#endif
