/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Most of a stack is locals, which unwinding never reads. In code that keeps a frame pointer, it needs
 * only each function's frame record: the caller's frame pointer and the return address. This follows
 * those records through the code for which the collector has given hints, and stores each as a link.
 * pmcsample.h defines both. The rules of pages.h apply, and no hint is trusted for more than what to copy.
 */
#ifndef PMC_CHAIN_H
#define PMC_CHAIN_H

#include "arch/arch.h"
#include "pages.h"
#include "pmcsample.h"

struct pmc_chain {
	const u64 *hints;

	/* The rest is of the sample in hand. */
	u32 index, tag; /* of its hint for address 0 */

	/* The hint that was last read, since most callers are near their callees. */
	u32 doubts; /* its bits, inverted */
	u64 span; /* an address that it covers */

	unsigned long next; /* the first frame record that has no link yet; 0 after the outermost */
	unsigned long last; /* the last one that has */
	unsigned long end; /* of the stack */
	u64 all_links; /* or-ed together */
	bool doubts_first; /* the gap after the first record is needed */
};

static inline bool pmc_chain_covers(const struct pmc_chain *chain, u32 pid, unsigned long address,
				    u64 *hint)
{
	*hint = READ_ONCE(chain->hints[PMCSAMPLE_HINT_INDEX(pid, address)]);
	return *hint >> 32 == PMCSAMPLE_HINT_TAG(pid, address) &&
	       address == PMCSAMPLE_LINK_CALLER(address);
}

/* Returns whether a hint covers the PC of @regs, so that the chain may be followed. The caller sets its end. */
static inline bool pmc_chain_begin(struct pmc_chain *chain, u32 pid, const u64 *regs)
{
	unsigned long pc = regs[PMC_NR_REGS - 1], link = regs[PMC_LINK_REG] & ~pmc_arch_pac_mask();
	u64 hint;

	if (!pmc_chain_covers(chain, pid, pc, &hint))
		return false;
	chain->index = PMCSAMPLE_HINT_INDEX(pid, 0);
	chain->tag = PMCSAMPLE_HINT_TAG(pid, 0);
	chain->doubts = ~hint;
	chain->span = pc;
	chain->next = regs[PMC_FP_REG];
	chain->all_links = 0;
	/* A signal handler that has no record yet returns to the vDSO, and the first record is the kernel's. */
	chain->doubts_first = chain->doubts >> PMCSAMPLE_HINT_BIT(pc) & 1 ||
			      !pmc_chain_covers(chain, pid, link, &hint) ||
			      !(hint >> PMCSAMPLE_HINT_BIT(link) & 1);
	return true;
}

/* Store up to @most links, from chain->next on. Returns how many. */
unsigned int pmc_chain_follow(struct pmc_chain *chain, struct pmc_pages *pages, u64 *links,
			      unsigned int most);

#endif
