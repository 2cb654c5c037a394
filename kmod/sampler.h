/* SPDX-License-Identifier: GPL-2.0 */
/* Samples: at a trigger's overflow, and as a thread leaves the CPU. */
#ifndef PMC_SAMPLER_H
#define PMC_SAMPLER_H

#include "cpu.h"

/* The overflow handler of every trigger. On x86 it runs in an NMI. */
void pmc_sampler_overflow(struct perf_event *event, struct perf_sample_data *data,
			  struct pt_regs *regs);

/*
 * These two are for the switch probe, between pmc_stream_begin() and the switch's own reading.
 * @caller is the probe's return address.
 */
void pmc_sampler_count_switch(struct pmc_cpu *cpu, unsigned long caller);
void pmc_sampler_block(struct pmc_cpu *cpu, unsigned long caller);

#endif
