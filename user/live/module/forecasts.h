/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MODULE_FORECASTS_H
#define LIVE_MODULE_FORECASTS_H

/* The forecasts (model/forecast.h) of one CPU's samples, kept until those are decoded. */

#include "live/module/decode_stack.h"
#include "live/packet.h"
#include "model/forecast.h"

/* Set the stack decoder's mask, and leave the rest zero. */
struct forecast_queue {
	struct stack_decoder stacks;
	const struct scouts *scouts; /* that made them */
	id_vec words;
	size_t next;
	bool is_cold; /* another thread has just added to it */
	vec_of(struct forecast_entry {
		const void *record;
		size_t first_word;
	}) entries;
};

void forecast_queue_fini(struct forecast_queue *queue);

/* Show the samples of @packet to that one of the @scouts. Damage is left for decoding to report. */
void forecast_queue_add(struct forecast_queue *queue, const struct packet *packet,
			size_t reading_size, struct scouts *scouts, size_t scout);

/* Fetch what the first few samples need, on the thread that will decode them. */
void forecast_queue_warm(struct forecast_queue *queue);

/* The forecast of the next sample, which is at @record; or NULL. Valid until the next are added. */
static inline const uint32_t *forecast_queue_take(struct forecast_queue *queue, const void *record)
{
	size_t left = queue->entries.count - queue->next;
	const struct forecast_entry *entry =
		likely(!left) ? NULL : &queue->entries.items[queue->next];

	if (!entry || entry->record != record)
		return NULL;
	queue->next++;
	/* Each step needs what the one below it fetched a turn earlier. */
	if (left > 1)
		queue->scouts->expect(queue->scouts, queue->words.items + entry[1].first_word);
	if (left > 2) {
		__builtin_prefetch(entry[2].record);
		__builtin_prefetch(queue->words.items + entry[2].first_word);
		__builtin_prefetch(entry + 3);
	}
	return queue->words.items + entry->first_word;
}

#endif
