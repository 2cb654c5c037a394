// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/heap.h"

static bool precedes(const struct heap_entry *a, const struct heap_entry *b)
{
	return a->key < b->key || (a->key == b->key && a->rank < b->rank);
}

void heap_push(struct heap *heap, struct heap_entry entry)
{
	size_t at = heap->entries.count;
	struct heap_entry *entries;

	vec_push(&heap->entries, entry);
	entries = heap->entries.items;
	for (; at && precedes(&entry, &entries[(at - 1) / 2]); at = (at - 1) / 2)
		entries[at] = entries[(at - 1) / 2];
	entries[at] = entry;
}

static void replace_least(struct heap *heap, struct heap_entry entry)
{
	struct heap_entry *entries = heap->entries.items;
	size_t count = heap->entries.count, at = 0;

	for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
		if (child + 1 < count && precedes(&entries[child + 1], &entries[child]))
			child++;
		if (!precedes(&entries[child], &entry))
			break;
		entries[at] = entries[child];
	}
	entries[at] = entry;
}

void heap_pop(struct heap *heap)
{
	heap->entries.count--;
	replace_least(heap, heap->entries.items[heap->entries.count]);
}

void heap_rekey(struct heap *heap, uint64_t key)
{
	struct heap_entry entry = heap->entries.items[0];

	entry.key = key;
	replace_least(heap, entry);
}

void heap_fini(struct heap *heap)
{
	vec_fini(&heap->entries);
}
