/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the current process's memory without faulting. It first walks the page tables, and reads
 * only ordinary RAM: what lies beyond a stack may be a device's registers, where a read has effects.
 *
 * Call with IRQs off, which keeps the tables from being freed. No lock or reference is taken, so
 * this is safe in an NMI.
 */
#ifndef PMC_PAGES_H
#define PMC_PAGES_H

#include <linux/mm.h>
#include <linux/types.h>

#define PMC_NO_PFN (~0UL)

/* The pages that a CPU has lately found to be ordinary RAM, each mixed with its address. */
struct pmc_known_pages {
	unsigned long keys[4];
};

/* The reads of one sample. It starts zeroed, but for the first two fields. */
struct pmc_pages {
	struct pmc_known_pages *known;
	u64 deadline_ns; /* or 0 */
	bool is_late; /* every page is refused from here on */
	unsigned int visits;
	unsigned long last_byte; /* of the page that was last looked up */
	unsigned long pfn;
};

void pmc_pages_look_up(struct pmc_pages *pages, unsigned long address);

static inline bool pmc_pages_is_readable(struct pmc_pages *pages, unsigned long address)
{
	if (pages->last_byte != (address | ~PAGE_MASK))
		pmc_pages_look_up(pages, address);
	return pages->pfn != PMC_NO_PFN;
}

/* Read within one page. On failure, @to may be partly written. */
bool pmc_pages_read(struct pmc_pages *pages, void *to, unsigned long from, size_t bytes);

/* Read up to the first absent page. Returns the number of bytes. */
static inline size_t pmc_pages_read_present(struct pmc_pages *pages, void *to, unsigned long from,
					    size_t bytes)
{
	size_t done, step;

	for (done = 0; done < bytes; done += step) {
		step = min_t(size_t, bytes - done, PAGE_SIZE - offset_in_page(from + done));
		if (!pmc_pages_read(pages, to + done, from + done, step))
			break;
	}
	return done;
}

#endif
