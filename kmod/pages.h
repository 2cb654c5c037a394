/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the current process's memory without faulting, by walking its page tables. Call with IRQs
 * off, which keeps the tables from being freed. No lock or reference is taken, so this is safe in
 * an NMI.
 */
#ifndef PMC_PAGES_H
#define PMC_PAGES_H

#include "arch/arch.h"

/* False if a read at @address would fault. Asking is much cheaper than the fault. */
bool pmc_pages_is_mapped(unsigned long address);

/*
 * Read within one anonymous page that is in memory, even if touching it would fault. That happens
 * when NUMA balancing marks a page to learn who uses it; and to every page after a fork, on an
 * arm64 core that does not set the access flag by itself.
 */
bool pmc_pages_read(void *to, unsigned long from, size_t bytes);

/* Never faults a page in. On failure, @to may be partly written. */
static inline bool pmc_read_user(void *to, unsigned long from, size_t bytes)
{
	return likely(pmc_arch_read_user(to, from, bytes)) || pmc_pages_read(to, from, bytes);
}

#endif
