// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>

#include "regions.h"

void pmc_regions_init(struct pmc_regions *regions)
{
	raw_spin_lock_init(&regions->lock);
}

static bool same_name(const struct pmc_region_name *a, const struct pmc_region_name *b,
		      size_t length)
{
	u64 differences = 0;
	unsigned int i;

	for (i = 0; i < pmc_region_words(length); i++)
		differences |= a->words[i] ^ b->words[i];
	return !differences;
}

static unsigned int first_slot(const struct pmc_region_name *name, size_t length)
{
	unsigned int i;
	u64 sum = 0;

	for (i = 0; i < pmc_region_words(length); i++)
		sum = rol64(sum, 29) * GOLDEN_RATIO_64 + name->words[i];
	return hash_64(sum, ilog2(PMC_REGION_SLOTS));
}

/* The region's number, or 0 with *@slot at the free slot where it belongs. */
static __always_inline unsigned int find(const struct pmc_regions *regions,
					 const struct pmc_region_name *name, size_t length,
					 unsigned int *slot)
{
	unsigned int number;

	for (;; *slot = (*slot + 1) % PMC_REGION_SLOTS) {
		/* Pairs with the release in pmc_regions_number(): the name is complete. */
		number = smp_load_acquire(&regions->slots[*slot]);
		if (!number || same_name(&regions->names[number - 1], name, length))
			return number;
	}
}

unsigned int pmc_regions_number(struct pmc_regions *regions, const struct pmc_region_name *name,
				size_t length)
{
	unsigned int slot = first_slot(name, length);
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
