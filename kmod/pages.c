// SPDX-License-Identifier: GPL-2.0
#include <linux/memory_hotplug.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "pages.h"

#define PFN_ABSENT (~0UL)
#define PFN_OFF_LIMITS (~1UL) /* mapped, but to be read only through the user's address */

static unsigned long pfn_in_pmd(pmd_t pmd, unsigned long address)
{
	pte_t pte;

	if (!pmd_present(pmd))
		return PFN_ABSENT;
	if (pmd_leaf(pmd)) {
		if (!pmd_protnone(pmd) && !pmd_access_permitted(pmd, false))
			return PFN_OFF_LIMITS;
		return pmd_pfn(pmd) + pte_index(address);
	}
	pte = READ_ONCE(*pte_offset_kernel(&pmd, address));
	if (!pte_present(pte))
		return PFN_ABSENT;
	if (pte_special(pte) || (!pte_protnone(pte) && !pte_access_permitted(pte, false)))
		return PFN_OFF_LIMITS;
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
		return PFN_ABSENT;
	pgdp = pgd_offset(current->mm, address);
	pgd = READ_ONCE(*pgdp);
	if (pgd_none(pgd))
		return PFN_ABSENT;
	p4dp = p4d_offset_lockless(pgdp, pgd, address);
	p4d = READ_ONCE(*p4dp);
	if (!p4d_present(p4d))
		return PFN_ABSENT;
	pudp = pud_offset_lockless(p4dp, p4d, address);
	pud = READ_ONCE(*pudp);
	if (!pud_present(pud))
		return PFN_ABSENT;
	if (pud_leaf(pud))
		return PFN_OFF_LIMITS;
	return pfn_in_pmd(READ_ONCE(*pmd_offset_lockless(pudp, pud, address)), address);
}

bool pmc_pages_is_mapped(unsigned long address)
{
	return find_pfn(address) != PFN_ABSENT;
}

/*
 * We take no reference on the page, because dropping the last one is not safe in an NMI. So another
 * thread may free it during the copy, and we keep the copy only if the same page is still mapped
 * afterwards.
 */
bool pmc_pages_read(void *to, unsigned long from, size_t bytes)
{
	unsigned long pfn = find_pfn(from);
	struct page *page;

	if (pfn >= PFN_OFF_LIMITS || offset_in_page(from) + bytes > PAGE_SIZE)
		return false;
	page = pfn_to_online_page(pfn);
	if (!page || !PageAnon(page))
		return false;
	if (!copy_from_kernel_nofault(to, page_address(page) + offset_in_page(from), bytes)) {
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
