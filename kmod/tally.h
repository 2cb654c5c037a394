/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Under PMCSAMPLE_SESSION_TALLY, tells the emulator's plugin whose instructions it is counting.
 * include/pmcsample_tally.h has the protocol. Without a plugin, the signals are plain loads.
 */
#ifndef PMC_TALLY_H
#define PMC_TALLY_H

#include "cpu.h"
#include "pmcsample_tally.h"

void pmc_tally_signal(enum pmctally_signal signal, u64 argument);

/* Before the CPU's first reading. */
void pmc_tally_start(const struct pmc_cpu *cpu);

/* Say what the records that have just been written say of @cpu. */
void pmc_tally_end(const struct pmc_cpu *cpu);

/* Unless it has no argument, send it between pmc_stream_begin() and pmc_stream_end(). */
static __always_inline void pmc_tally(const struct pmc_cpu *cpu, enum pmctally_signal signal,
				      u64 argument)
{
	if (unlikely(cpu->tallies))
		pmc_tally_signal(signal, argument);
}

/* The running thread's program is over, by its death or an exec. */
static __always_inline void pmc_tally_leave(const struct pmc_cpu *cpu)
{
	pmc_tally(cpu, PMCTALLY_FLUSH, cpu->who.tid);
	pmc_tally(cpu, PMCTALLY_REGION, 0);
}

#endif
