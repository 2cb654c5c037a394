/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Takes samples: at a trigger's overflow, and as a thread leaves the CPU. A sample is a reading of
 * every counter, with the user registers, the kernel's call chain and a copy of the user stack
 * (stack.h). The collector unwinds that copy later.
 */
#ifndef PMC_SAMPLER_H
#define PMC_SAMPLER_H

#include "cpu.h"
#include "tracepoints.h"

/* The overflow handler of every trigger. On x86 it runs in an NMI. */
void pmc_sampler_overflow(struct perf_event *event, struct perf_sample_data *data,
			  struct pt_regs *regs);

/*
 * These two are for the switch probe, between pmc_stream_begin() and the switch's own reading. The
 * first advances the context-switches counters, and samples if one ends its period. The second
 * writes a BLOCK record. @caller is the probe's return address.
 */
void pmc_sampler_count_switch(struct pmc_cpu *cpu, unsigned long caller);
void pmc_sampler_block(struct pmc_cpu *cpu, unsigned long caller);

/*
 * For a probe of @tracepoint: write a record of @bytes and then a sample, which has no reading. Returns
 * the record for the caller to fill, or NULL if it was dropped.
 */
void *pmc_sampler_stack(struct pmc_cpu *cpu, enum pmcsample_type type, size_t bytes,
			enum pmc_tracepoint tracepoint, unsigned long caller, bool with_user);

#endif
