// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/merge.h"

static void open_first_packet(struct lane *lane)
{
	lane->at = (const uint8_t *)lane->packets.first->data;
	lane->end = lane->at + lane->packets.first->header.size;
}

void merge_add(struct merge *merge, struct lane *lane, struct packet *packet)
{
	bool was_empty = !lane->packets.first;

	packets_add(&lane->packets, packet);
	if (!was_empty)
		return;
	open_first_packet(lane);
	/* Time 0 gives it the next turn, in which its reader finds the true time. */
	heap_push(&merge->lanes, (struct heap_entry){ 0, lane->cpu, lane });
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
		packets_add(&merge->spent, packets_take(&lane->packets));
		if (lane->packets.first)
			open_first_packet(lane);
		else
			heap_pop(&merge->lanes);
	}
	return 0;
}

void merge_fini(struct merge *merge)
{
	vec_for_each(entry, &merge->lanes.entries)
		packets_fini(&((struct lane *)entry->item)->packets);
	heap_fini(&merge->lanes);
	packets_fini(&merge->spent);
}
