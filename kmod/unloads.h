/* SPDX-License-Identifier: GPL-2.0 */
/* The code that other modules give up. Its addresses are reused, and its names must not be. */
#ifndef PMC_UNLOADS_H
#define PMC_UNLOADS_H

#include <linux/types.h>

struct pmc_session;

int pmc_unloads_register(void);
void pmc_unloads_unregister(void);

/* Write UNLOAD records to a running @session, from those that no session has had; NULL for none. */
void pmc_unloads_route(struct pmc_session *session);

/* Whether code at @address has gone since @time_ns, and since the latest session started. */
bool pmc_unloads_since(unsigned long address, u64 time_ns);

#endif
