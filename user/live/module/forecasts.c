// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/module/forecasts.h"

void forecast_queue_fini(struct forecast_queue *queue)
{
	vec_fini(&queue->stacks.pieces);
	vec_fini(&queue->words);
	vec_fini(&queue->entries);
}

static void drop_taken(struct forecast_queue *queue)
{
	size_t left = queue->entries.count - queue->next;
	size_t first = left ? queue->entries.items[queue->next].first_word : queue->words.count;

	if (!queue->next)
		return;
	queue->words.count -= first;
	memmove(queue->words.items, queue->words.items + first,
		queue->words.count * sizeof(uint32_t));
	for (size_t i = 0; i < left; i++) {
		queue->entries.items[i] = queue->entries.items[queue->next + i];
		queue->entries.items[i].first_word -= first;
	}
	queue->entries.count = left;
	queue->next = 0;
}

void forecast_queue_add(struct forecast_queue *queue, const struct packet *packet,
			size_t reading_size, struct scouts *scouts, size_t scout)
{
	const uint8_t *at = (const uint8_t *)packet->data, *end = at + packet->header.size;

	drop_taken(queue);
	queue->scouts = scouts;
	queue->is_cold = true;
	while (at < end && record_fits(at, end)) {
		const struct pmcsample_reading *reading = (const void *)at;
		struct forecast_entry entry = { at, queue->words.count };
		struct call_stack stack;
		struct raw_stack raw;

		if (reading->header.type != PMCSAMPLE_RECORD_SAMPLE) {
			at += reading->header.size;
			continue;
		}
		if (reading->header.size < reading_size + sizeof(struct pmcsample_sample) ||
		    !(at = decode_stack(&queue->stacks, at, reading_size, end, &raw, &stack)))
			return;
		decode_prefetch(at);
		scouts->forecast(scouts, scout, (int32_t)reading->pid, (int32_t)reading->header.tid,
				 &raw, &queue->words);
		if (queue->words.count != entry.first_word)
			vec_push(&queue->entries, entry);
	}
}

void forecast_queue_warm(struct forecast_queue *queue)
{
	queue->is_cold = false;
	for (size_t i = queue->next; i < MIN(queue->next + 2, queue->entries.count); i++) {
		__builtin_prefetch(queue->entries.items[i].record);
		__builtin_prefetch(queue->words.items + queue->entries.items[i].first_word);
	}
}
