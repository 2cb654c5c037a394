/* SPDX-License-Identifier: GPL-2.0 */
/* Records why a target waits, for which lock, and who ends the wait. */
#ifndef PMC_WAITS_H
#define PMC_WAITS_H

#include "cpu.h"
#include "tracepoints.h"

/* Fill in the places in @probes that a session with these @flags needs. */
void pmc_waits_list(void *probes[PMC_NR_TRACEPOINTS], u32 flags);

/* For the switch probe, before its own reading: the thread blocks. @caller is its return address. */
void pmc_waits_block(struct pmc_cpu *cpu, unsigned long caller);

/* Serves PMCSAMPLE_GET_SLEEPER. @sleeper is zero but for its tid. */
int pmc_waits_describe_sleeper(const struct pmc_target *target, const struct pmc_config *config,
			       struct pmcsample_sleeper *sleeper);

#endif
