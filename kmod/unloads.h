/* SPDX-License-Identifier: GPL-2.0 */
/* The code that other modules give up. Its addresses are reused, and its names must not be. */
#ifndef PMC_UNLOADS_H
#define PMC_UNLOADS_H

#include <linux/types.h>

int pmc_unloads_register(void);
void pmc_unloads_unregister(void);

/* A session started at @start_ns: write it the unloads that no session has been told of. */
void pmc_unloads_start(u64 start_ns);

/* Whether code at @address has gone since @time_ns, and since the latest session started. */
bool pmc_unloads_since(unsigned long address, u64 time_ns);

#endif
