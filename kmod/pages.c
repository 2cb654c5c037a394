// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/ktime.h>
#include <linux/memory_hotplug.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "compat/mm.h"
#include "pages.h"

/* So this much is read however late it is, and a small stack never pays for the clock. */
#define VISITS_PER_CLOCK_READ DIV_ROUND_UP(SZ_32K, PAGE_SIZE)

static unsigned long pfn_in_pmd(pmd_t pmd, unsigned long address)
{
	pte_t pte;

	if (!pmd_present(pmd))
		return PMC_NO_PFN;
	if (pmd_leaf(pmd)) {
		if (!pmd_protnone(pmd) && !pmd_access_permitted(pmd, false))
			return PMC_NO_PFN;
		return pmd_pfn(pmd) + pte_index(address);
	}
	pte = READ_ONCE(*pte_offset_kernel(&pmd, address));
	if (!pte_present(pte) || pte_special(pte) ||
	    (!pte_protnone(pte) && !pte_access_permitted(pte, false)))
		return PMC_NO_PFN;
	return pte_pfn(pte);
}

/* The same walk as get_user_pages_fast(), which refuses the pages that NUMA balancing marks. */
static unsigned long find_pfn(unsigned long address)
{
	pgd_t *pgdp, pgd;
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;

	lockdep_assert_irqs_disabled();
	if (address >= TASK_SIZE_MAX)
		return PMC_NO_PFN;
	pgdp = pgd_offset(current->mm, address);
	pgd = READ_ONCE(*pgdp);
	if (pgd_none(pgd))
		return PMC_NO_PFN;
	p4dp = p4d_offset_lockless(pgdp, pgd, address);
	p4d = READ_ONCE(*p4dp);
	if (!p4d_present(p4d))
		return PMC_NO_PFN;
	pudp = pud_offset_lockless(p4dp, p4d, address);
	pud = READ_ONCE(*pudp);
	if (!pud_present(pud))
		return PMC_NO_PFN;
	if (!pud_leaf(pud))
		return pfn_in_pmd(READ_ONCE(*pmd_offset_lockless(pudp, pud, address)), address);
	if (!pud_access_permitted(pud, false))
		return PMC_NO_PFN;
	return pud_pfn(pud) + ((address & ~PUD_MASK) >> PAGE_SHIFT);
}

/* Anonymous or a file's. Device memory has no online page, and a driver's buffer no mapping. */
static bool is_ordinary(unsigned long pfn)
{
	struct page *page = pfn == PMC_NO_PFN ? NULL : pfn_to_online_page(pfn);

	return page && !PageReserved(page) && READ_ONCE(compound_head(page)->mapping);
}

static bool is_late(struct pmc_pages *pages)
{
	if (pages->deadline_ns && !pages->is_late && ++pages->visits % VISITS_PER_CLOCK_READ == 0)
		pages->is_late = ktime_get_mono_fast_ns() > pages->deadline_ns;
	return pages->is_late;
}

/*
 * is_ordinary() touches five cache lines, so it is not asked again about the same page at the same address.
 * A driver may have taken that page meanwhile, but it is still RAM, which is harmless to read.
 */
void pmc_pages_look_up(struct pmc_pages *pages, unsigned long address)
{
	unsigned long page = address >> PAGE_SHIFT, key;
	unsigned long *known = &pages->known->keys[page % ARRAY_SIZE(pages->known->keys)];

	pages->last_byte = address | ~PAGE_MASK;
	pages->pfn = is_late(pages) ? PMC_NO_PFN : find_pfn(address);
	key = ~(page * GOLDEN_RATIO_64 + pages->pfn);
	if (*known == key)
		return;
	if (is_ordinary(pages->pfn))
		*known = key;
	else
		pages->pfn = PMC_NO_PFN;
}

/*
 * For a page that is in memory, though touching it would fault. That happens when NUMA balancing
 * marks a page to learn who uses it; and to every page after a fork, on an arm64 core that does not
 * set the access flag by itself.
 *
 * We take no reference on the page, because dropping the last one is not safe in an NMI. So another
 * thread may free it during the copy, and we keep the copy only if the same page is still mapped
 * afterwards.
 */
static bool read_through_kernel(unsigned long pfn, void *to, unsigned long from, size_t bytes)
{
	struct page *page = pfn_to_page(pfn);

	if (PageAnon(page) &&
	    !copy_from_kernel_nofault(to, page_address(page) + offset_in_page(from), bytes)) {
		/*
		 * Orders the copy's loads before the second walk. The kernel clears the page table
		 * entry before it reuses the page, and the locks that it takes between the two are
		 * this barrier's partner. So if we copied the next owner's data, the walk sees the
		 * entry gone.
		 */
		smp_rmb();
		if (find_pfn(from) == pfn)
			return true;
	}
	memset(to, 0, bytes);
	return false;
}

bool pmc_pages_read(struct pmc_pages *pages, void *to, unsigned long from, size_t bytes)
{
	if (offset_in_page(from) + bytes > PAGE_SIZE || !pmc_pages_is_readable(pages, from))
		return false;
	return likely(pmc_arch_read_user(to, from, bytes)) ||
	       read_through_kernel(pages->pfn, to, from, bytes);
}
