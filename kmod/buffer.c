// SPDX-License-Identifier: GPL-2.0
#include <linux/relay.h>

#include "buffer.h"
#include "channel.h"

int pmc_buffer_attach(struct pmc_buffer *buffer, struct pmc_channel *channel, unsigned int cpu)
{
	buffer->relay = pmc_channel_open_buffer(channel, cpu);
	if (!buffer->relay)
		return -ENOMEM;
	buffer->base = buffer->relay->start;
	buffer->mask = channel->layout.buffer_bytes - 1;
	buffer->subbuffer_bytes = channel->layout.subbuffer_bytes;
	buffer->control = &channel->controls[cpu];
	buffer->channel = channel;
	buffer->cpu = cpu;
	return 0;
}

/* Hand relay the sub-buffers that the collector has finished. */
static void reclaim(struct pmc_buffer *buffer)
{
	u64 subbuffer_bytes = buffer->subbuffer_bytes;
	/*
	 * Orders this load before our stores into the space that it frees, so that we overwrite
	 * nothing that the collector is still copying. Pairs with the release of consumed in
	 * ring_take(), in user/live/module/ring.c.
	 */
	u64 consumed = smp_load_acquire(&buffer->control->consumed);

	/* Relay cannot take back the sub-buffer that is open, even when it is full. */
	if (consumed >= buffer->committed)
		consumed = buffer->committed ? buffer->committed - 1 : 0;
	consumed = round_down(consumed, subbuffer_bytes);
	if (consumed <= buffer->consumed)
		return;
	relay_subbufs_consumed(buffer->relay->chan, 0,
			       (consumed - buffer->consumed) / subbuffer_bytes);
	buffer->consumed = consumed;
}

/* The position that records of this priority may not pass. */
static u64 ceiling(const struct pmc_buffer *buffer, enum pmc_priority priority)
{
	u64 size = buffer->mask + 1;
	u64 end = buffer->consumed + size;

	switch (priority) {
	case PMC_PRIORITY_STACK:
		return end - max_t(u64, size / 4, 4 * PMC_FINAL_RESERVE_BYTES);
	case PMC_PRIORITY_NORMAL:
		return end - 2 * PMC_FINAL_RESERVE_BYTES;
	case PMC_PRIORITY_STATE:
		return end - PMC_FINAL_RESERVE_BYTES;
	default:
		return end;
	}
}

static void close_subbuffer(struct pmc_buffer *buffer)
{
	u32 subbuffer_bytes = buffer->subbuffer_bytes;
	size_t padding = buffer->subbuffer_end - buffer->head;
	struct pmcsample_header pad = { .type = PMCSAMPLE_RECORD_PAD, .size = padding };

	if (padding)
		memcpy(buffer->base + (buffer->head & buffer->mask), &pad,
		       offsetof(struct pmcsample_header, time_ns));
	buffer->head = buffer->subbuffer_end;

	/* The switch cannot fail: ceiling() keeps us within the sub-buffers that relay has back. */
	buffer->relay->offset = subbuffer_bytes - padding;
	relay_switch_subbuf(buffer->relay, 0);

	if (pmc_channel_wants_draining(buffer->channel, buffer->head - buffer->consumed))
		pmc_channel_wake(buffer->channel);
}

static void open_subbuffer(struct pmc_buffer *buffer)
{
	pmc_buffer_fill_header(buffer, buffer->relay->data, PMCSAMPLE_RECORD_CPU, 0,
			       sizeof(struct pmcsample_header), buffer->cpu);
	buffer->subbuffer_end = buffer->head + buffer->subbuffer_bytes;
	buffer->head += sizeof(struct pmcsample_header);
}

bool pmc_buffer_has_room(struct pmc_buffer *buffer, size_t bytes)
{
	reclaim(buffer);
	return buffer->head + bytes <= ceiling(buffer, buffer->priority);
}

void *pmc_buffer_reserve_some(struct pmc_buffer *buffer, enum pmc_priority priority, size_t least,
			      size_t *bytes)
{
	bool fits_here = buffer->head + least <= buffer->subbuffer_end;
	u64 start =
		fits_here ? buffer->head : buffer->subbuffer_end + sizeof(struct pmcsample_header);
	u64 end;

	reclaim(buffer);
	end = ceiling(buffer, priority);
	if (start + least > end)
		return NULL;
	if (!fits_here) {
		if (buffer->head)
			close_subbuffer(buffer);
		open_subbuffer(buffer);
	}
	*bytes = min_t(u64, *bytes, min(end, buffer->subbuffer_end) - start);
	buffer->head = start + *bytes;
	buffer->limit = min(buffer->subbuffer_end, ceiling(buffer, PMC_PRIORITY_NORMAL));
	buffer->stack_limit = min(buffer->subbuffer_end, ceiling(buffer, PMC_PRIORITY_STACK));
	return buffer->base + (start & buffer->mask);
}

void *pmc_buffer_reserve_slow(struct pmc_buffer *buffer, size_t bytes)
{
	return pmc_buffer_reserve_some(buffer, buffer->priority, bytes, &bytes);
}
