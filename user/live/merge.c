// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/merge.h"

static void open_first_chunk(struct lane *lane)
{
	lane->at = (const uint8_t *)lane->chunks.first->data;
	lane->end = lane->at + lane->chunks.first->header.size;
}

void merge_add(struct merge *merge, struct lane *lane, struct chunk *chunk)
{
	bool was_empty = !lane->chunks.first;

	chunks_add(&lane->chunks, chunk);
	if (!was_empty)
		return;
	open_first_chunk(lane);
	/* Its first read will tell the true time. */
	heap_push(&merge->lanes, (struct heap_entry){ 0, chunk->header.cpu, lane });
}

/* How far the earliest lane may be read before another has its turn. */
static uint64_t limit_of_turn(const struct heap *lanes, uint64_t watermark_ns)
{
	for (size_t child = 1; child < MIN(lanes->entries.count, 3); child++)
		watermark_ns = MIN(watermark_ns, lanes->entries.items[child].key);
	return watermark_ns;
}

int merge_advance(struct merge *merge, uint64_t watermark_ns, struct error *err)
{
	const struct heap_entry *first;

	while ((first = heap_least(&merge->lanes)) && first->key <= watermark_ns) {
		struct lane *lane = first->item;

		if (lane->read(lane, limit_of_turn(&merge->lanes, watermark_ns), err) < 0)
			return error_result(err);
		if (lane->at < lane->end) {
			heap_rekey(&merge->lanes, lane->time_ns);
			continue;
		}
		chunks_add(&merge->spent, chunks_take(&lane->chunks));
		if (lane->chunks.first)
			open_first_chunk(lane);
		else
			heap_pop(&merge->lanes);
	}
	return 0;
}

void merge_fini(struct merge *merge)
{
	vec_for_each(entry, &merge->lanes.entries)
		chunks_fini(&((struct lane *)entry->item)->chunks);
	heap_fini(&merge->lanes);
	chunks_fini(&merge->spent);
}
