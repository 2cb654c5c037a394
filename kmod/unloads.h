/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A log of the code that other modules free. The kernel reuses those addresses, and the collector
 * names a sample's address some time after the sample, so it could get the name of the wrong code.
 * Each unload becomes an UNLOAD record, and NAME_ADDRESS checks the log before it gives a name.
 */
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
