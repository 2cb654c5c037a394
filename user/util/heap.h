/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_HEAP_H
#define UTIL_HEAP_H

/* A binary heap for merging by time: the least key first, then the least rank. A zeroed one is empty. */

#include "util/vec.h"

struct heap_entry {
	uint64_t key;
	uint64_t rank;
	void *item;
};

struct heap {
	vec_of(struct heap_entry) entries;
};

/* NULL when empty. Valid until the heap changes. */
static inline const struct heap_entry *heap_least(const struct heap *heap)
{
	return heap->entries.count ? heap->entries.items : NULL;
}

void heap_push(struct heap *heap, struct heap_entry entry);

/* These two act on the least entry, which must exist. */
void heap_pop(struct heap *heap);
void heap_rekey(struct heap *heap, uint64_t key);

void heap_fini(struct heap *heap);

#endif
