// SPDX-License-Identifier: GPL-2.0
#include "chain.h"
#include "arch/arch.h"
#include "compat/uaccess.h"

#define RECORD_BYTES PMCSAMPLE_FRAME_RECORD_BYTES

/* Whether a link can say that the next record is @step bytes on: aligned, and neither near nor far. */
static __always_inline bool step_fits(unsigned long step)
{
	step -= RECORD_BYTES;
	return (step >> 3 | step << 61) <= (PMCSAMPLE_MAX_LINK_STEP - RECORD_BYTES) / 8;
}

/*
 * Follow the records that begin at or before @last, all of which are in one readable page. Returns the
 * end of their links. This is the hot loop, and x86 allows no call in it.
 */
static u64 *follow_in_page(struct pmc_chain *chain, unsigned long last, u64 address_mask, u64 *link)
{
	const u64 *hints = chain->hints;
	unsigned long at = chain->next;
	u64 next, caller, hint, all = 0, span = chain->span;
	u32 index = chain->index, tag = chain->tag, doubts = chain->doubts;

	if (!user_read_access_begin((void __user *)at, last + RECORD_BYTES - at))
		return link;
	do {
		/* The process chose @at. Keep it in the page even if the CPU mispredicts our tests. */
		u64 __user *record = (u64 __user *)((last & PAGE_MASK) | (at & ~PAGE_MASK));

		pmc_unsafe_get_user(next, record, out);
		pmc_unsafe_get_user(caller, record + 1, out);
		caller &= address_mask;
		if (unlikely((caller ^ span) >> PMCSAMPLE_HINT_SPAN_SHIFT)) {
			hint = READ_ONCE(hints[(u16)(index + PMCSAMPLE_HINT_INDEX(0, caller))]);
			if (hint >> 32 != (tag ^ PMCSAMPLE_HINT_TAG(0, caller)) ||
			    caller != PMCSAMPLE_LINK_CALLER(caller))
				break;
			span = caller;
			doubts = ~hint;
		}
		caller |= (u64)(doubts >> PMCSAMPLE_HINT_BIT(caller)) << 63;
		all |= caller;
		if (unlikely(!step_fits(next - at))) {
			if (!next) {
				*link++ = caller;
				chain->last = at;
				at = 0;
			}
			break;
		}
		*link++ = caller | (next - at) << PMCSAMPLE_LINK_STEP_SHIFT;
		at = next;
	} while (at <= last);
out:
	user_read_access_end();
	chain->next = at;
	chain->span = span;
	chain->doubts = doubts;
	chain->all_links |= all;
	return link;
}

unsigned int pmc_chain_follow(struct pmc_chain *chain, struct pmc_pages *pages, u64 *links,
			      unsigned int most)
{
	u64 address_mask = ~pmc_arch_pac_mask(), *link = links;
	unsigned long stop;

	if (!pmc_pages_is_readable(pages, chain->next) || !pmc_arch_may_read_user(chain->next))
		return 0;
	pagefault_disable();
	do {
		/* Records lie apart by their size at least, so this also keeps within @most. */
		stop = min3(PAGE_ALIGN(chain->next + 1), chain->end,
			    chain->next + (links + most - link) * RECORD_BYTES);
		if (chain->next + RECORD_BYTES > stop || !pmc_pages_is_readable(pages, chain->next))
			break;
		link = follow_in_page(chain, stop - RECORD_BYTES, address_mask, link);
	} while (chain->next + RECORD_BYTES > stop);
	pagefault_enable();
	if (chain->next && link != links)
		chain->last = chain->next - PMCSAMPLE_LINK_STEP(link[-1]);
	return link - links;
}
