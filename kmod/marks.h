/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/pmcmark: the node that anyone may open, and that can do nothing but mark a region. */
#ifndef PMC_MARKS_H
#define PMC_MARKS_H

struct pmc_session;

/* At module load and unload. */
int pmc_marks_register(void);
void pmc_marks_unregister(void);

/* Send marks to @session, or with NULL to none. The old one is in use for an RCU grace period. */
void pmc_marks_route(struct pmc_session *session);

#endif
