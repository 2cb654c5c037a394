/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_GUIDE_H
#define UTIL_GUIDE_H

/*
 * Searches a large table that is sorted by start address. A binary search of the whole would miss
 * the cache at most steps, so this cuts the addresses into equal slices, and searches only one.
 * The functions are inline so that their callback is too.
 */

#include "util/vec.h"

#define GUIDE_ITEMS_PER_SLICE 4

typedef uint64_t guide_start_of(const void *table, size_t index);

/* A zeroed one has no items. Release it with vec_fini(&guide->firsts). */
struct guide {
	uint64_t base;
	unsigned int shift;
	id_vec firsts; /* by slice, with one more at the end: how many items start before it */
};

/* If the table is not sorted, searches are wrong, but stay within it. */
static in_line void guide_init(struct guide *guide, const void *table, uint32_t count,
			       guide_start_of *start_of)
{
	uint64_t span;

	*guide = (struct guide){ 0 };
	if (!count)
		return;
	guide->base = start_of(table, 0);
	span = start_of(table, count - 1) - guide->base;
	while (span >> guide->shift > count / GUIDE_ITEMS_PER_SLICE + 1)
		guide->shift++;
	vec_extend(&guide->firsts, (span >> guide->shift) + 2);
	for (uint32_t i = 0; i < count; i++)
		guide->firsts
			.items[(MIN(start_of(table, i) - guide->base, span) >> guide->shift) + 1]++;
	for (size_t slice = 1; slice < guide->firsts.count; slice++)
		guide->firsts.items[slice] += guide->firsts.items[slice - 1];
}

/* How many of the items start at or before @address. */
static in_line size_t guide_count(const struct guide *guide, const void *table, uint64_t address,
				  guide_start_of *start_of)
{
	size_t slice, low, high;

	if (!guide->firsts.count || address < guide->base)
		return 0;
	slice = MIN((address - guide->base) >> guide->shift, guide->firsts.count - 2);
	low = guide->firsts.items[slice];
	high = guide->firsts.items[slice + 1];
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (start_of(table, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

#endif
