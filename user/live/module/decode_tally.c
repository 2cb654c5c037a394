// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/module/decode_tally.h"

void tally_decoder_fini(struct tally_decoder *decoder)
{
	vec_fini(&decoder->blocks);
	vec_fini(&decoder->counts);
}

static int fail_damaged(struct error *err)
{
	return fail(err, EBADMSG, "the emulator's tally holds a damaged record");
}

int decode_tally_block(struct tally_decoder *decoder, struct tracker *tracker,
		       const struct pmctally_block *record, struct error *err)
{
	struct event event = event_of(EVENT_BLOCK);

	if (!record->length || record->length > MAX_BLOCK_LENGTH ||
	    record->length > record->header.size - sizeof(*record))
		return fail_damaged(err);
	event.pid = (int32_t)record->pid;
	event.time_ns = record->header.time_ns;
	event.block.address = record->address;
	event.block.length = record->length;
	event.block.sizes = record->sizes;
	if (tracker_send(tracker, &event, err) < 0)
		return error_result(err);
	vec_push(&decoder->blocks, event.stack.id);
	return 0;
}

/* The first @length instructions of the plugin's @number; 0 if it has not that many. */
static uint32_t block_prefix(const struct tally_decoder *decoder, const struct code *code,
			     uint32_t number, uint32_t length)
{
	uint32_t block = number < decoder->blocks.count ? decoder->blocks.items[number] : 0;

	while (code->stacks.items[block].depth > length)
		block = code->stacks.items[block].parent;
	return code->stacks.items[block].depth == length ? block : 0;
}

int decode_tally_counts(struct tally_decoder *decoder, struct tracker *tracker,
			const struct pmctally_counts *record, uint32_t domain, uint32_t region,
			struct error *err)
{
	size_t count = (record->header.size - sizeof(*record)) / sizeof(*record->items);
	struct block_count *counts = vec_reserve(&decoder->counts, count);
	struct event event = { EVENT_TALLY,
			       .cpu = 0, /* the guest has no other */
			       .pid = (int32_t)record->pid,
			       .tid = (int32_t)record->header.tid,
			       .time_ns = record->header.time_ns,
			       .tally = { domain, region, count, counts } };

	for (size_t i = 0; i < count; i++) {
		const struct pmctally_item *item = &record->items[i];

		counts[i].block =
			block_prefix(decoder, &tracker->catalog->code, item->block, item->length);
		counts[i].executions = item->executions;
		if (!counts[i].block)
			return fail_damaged(err);
	}
	return tracker_send(tracker, &event, err);
}
