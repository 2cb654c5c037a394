/* SPDX-License-Identifier: GPL-2.0 */
/* Gives each region name of a session a number. The table only grows, so lookups take no lock. */
#ifndef PMC_REGIONS_H
#define PMC_REGIONS_H

#include <linux/spinlock.h>

#include "pmcsample.h"

#define PMC_REGION_SLOTS (2 * PMCSAMPLE_MAX_REGIONS)

/* Padded with zeros. */
struct pmc_region_name {
	union {
		char text[PMCSAMPLE_REGION_BYTES];
		u64 words[PMCSAMPLE_REGION_BYTES / sizeof(u64)];
	};
};

/* The words that a name of @length bytes takes, with its NUL. */
static inline unsigned int pmc_region_words(size_t length)
{
	return length / sizeof(u64) + 1;
}

struct pmc_regions {
	raw_spinlock_t lock; /* for adding; looking up needs none */
	unsigned int count;
	u16 slots[PMC_REGION_SLOTS]; /* open addressing; 0 is free */
	struct pmc_region_name names[PMCSAMPLE_MAX_REGIONS]; /* region n is at n - 1 */
};

/* @regions starts zeroed. */
void pmc_regions_init(struct pmc_regions *regions);

/* Returns 0 when the table is full. Call with IRQs off, but not in an NMI. */
unsigned int pmc_regions_number(struct pmc_regions *regions, const struct pmc_region_name *name,
				size_t length);

#endif
