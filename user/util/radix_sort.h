/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_RADIX_SORT_H
#define UTIL_RADIX_SORT_H

/*
 * A stable sort by a uint64_t member, for where qsort() would be much of a report's cost. It is
 * inline so that items are copied at a constant size.
 */

#include "util/alloc.h"
#include "util/vec.h"

#define RADIX_LEAST_BITS 4
#define RADIX_MOST_BITS 12

static inline uint64_t radix_key(const char *keys, size_t index, size_t item_size)
{
	return *(const uint64_t *)(keys + index * item_size);
}

/* Takes over @from, and returns the sorted items in a block with room for at least @count. */
static in_line void *radix_sort(void *from, size_t count, size_t item_size, size_t key_at)
{
	char *to = alloc_resize(NULL, count, item_size);
	uint32_t next[(1 << RADIX_MOST_BITS) + 1];
	unsigned int bits = RADIX_LEAST_BITS;
	uint64_t differing = 0, mask;

	/* Each pass visits every bucket, so a few items get few. */
	while (bits < RADIX_MOST_BITS && count >> bits)
		bits++;
	mask = (1U << bits) - 1;
	for (size_t i = 1; i < count; i++)
		differing |= radix_key((char *)from + key_at, i, item_size) ^
			     radix_key((char *)from + key_at, 0, item_size);
	for (unsigned int shift = 0; shift < 64 && differing >> shift; shift += bits) {
		const char *keys = (char *)from + key_at;
		char *emptied = from;

		memset(next, 0, (mask + 2) * sizeof(*next));
		for (size_t i = 0; i < count; i++)
			next[(radix_key(keys, i, item_size) >> shift & mask) + 1]++;
		for (size_t bucket = 1; bucket <= mask; bucket++)
			next[bucket] += next[bucket - 1];
		for (size_t i = 0; i < count; i++) {
			size_t at = next[radix_key(keys, i, item_size) >> shift & mask]++;

			memcpy(to + at * item_size, emptied + i * item_size, item_size);
		}
		from = to;
		to = emptied;
	}
	free(to);
	return from;
}

#define vec_sort_by(vec, member)                                                                   \
	((vec)->items = radix_sort((vec)->items, (vec)->count, vec_item_size(vec),                 \
				   offsetof(__typeof__(*(vec)->items), member)),                   \
	 (void)((vec)->capacity = (vec)->count))

#endif
