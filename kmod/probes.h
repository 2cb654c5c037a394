/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The probes on the scheduler's tracepoints. They write a record at each context switch, fork, exec,
 * rename and exit. With those of borders.h and waits.h, they are attached only during a session.
 */
#ifndef PMC_PROBES_H
#define PMC_PROBES_H

#include "cpus.h"

/* pmc_probes_detach() is needed whatever the result. */
int pmc_probes_attach(struct pmc_cpus *cpus);

/* A probe may still be running until tracepoint_synchronize_unregister() returns. */
void pmc_probes_detach(struct pmc_cpus *cpus);

#endif
