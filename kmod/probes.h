/* SPDX-License-Identifier: GPL-2.0 */
/* The scheduler's tracepoints. They are attached only while there is a session. */
#ifndef PMC_PROBES_H
#define PMC_PROBES_H

#include <linux/types.h>

struct pmc_session;

/* At module load. */
int pmc_probes_find(void);

/* pmc_probes_detach() is needed whatever the result. */
int pmc_probes_attach(struct pmc_session *session);

/* A probe may still be running until tracepoint_synchronize_unregister() returns. */
void pmc_probes_detach(struct pmc_session *session);

/* Whether @address is in the loop that calls the switch probes, rather than in the scheduler. */
bool pmc_probes_is_switch_iterator(unsigned long address);

#endif
