// SPDX-License-Identifier: GPL-2.0
#include <linux/jhash.h>
#include <linux/string.h>

#include "regions.h"

void pmc_regions_init(struct pmc_regions *regions)
{
	raw_spin_lock_init(&regions->lock);
}

/* The region's number, or 0 with *@slot at the free slot where it belongs. */
static unsigned int find(const struct pmc_regions *regions, const struct pmc_region_name *name,
			 size_t length, unsigned int *slot)
{
	unsigned int number;

	for (;; *slot = (*slot + 1) % ARRAY_SIZE(regions->slots)) {
		/* Pairs with the release in pmc_regions_number(): the name is complete. */
		number = smp_load_acquire(&regions->slots[*slot]);
		if (!number || !memcmp(regions->names[number - 1].text, name->text, length + 1))
			return number;
	}
}

unsigned int pmc_regions_number(struct pmc_regions *regions, const struct pmc_region_name *name,
				size_t length)
{
	unsigned int slot = jhash(name->text, length, 0) % ARRAY_SIZE(regions->slots);
	unsigned int number = find(regions, name, length, &slot);

	if (number)
		return number;

	raw_spin_lock(&regions->lock);
	number = find(regions, name, length, &slot);
	if (!number && regions->count < PMCSAMPLE_MAX_REGIONS) {
		regions->names[regions->count] = *name;
		number = ++regions->count;

		/*
		 * Orders the name before the slot that leads to it, since find() compares names
		 * without the lock. Pairs with the acquire there.
		 */
		smp_store_release(&regions->slots[slot], number);
	}
	raw_spin_unlock(&regions->lock);
	return number;
}
