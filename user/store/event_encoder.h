/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_EVENT_ENCODER_H
#define STORE_EVENT_ENCODER_H

/*
 * A place in a chunk, and the parts of events that can be written there without any table. All is
 * in line, so that a loop over switches and wake-ups keeps the encoder in registers.
 */

#include "store/format.h"
#include "util/map.h"

/* For the events of one CPU. Only event_writer_borrow() makes one. */
struct event_encoder {
	uint8_t *out;
	const uint8_t *limit; /* an event may start anywhere below it */
	uint64_t time_ns;
	struct cpu_codec *cpu;
	struct recent *threads;
	uint32_t slot_count;
	unsigned int clock_slots;
};

static in_line void encode_number(struct event_encoder *encoder, uint64_t value)
{
	encoder->out = encode_varint(encoder->out, value);
}

static in_line void encode_recent(struct event_encoder *encoder, struct recent *recent,
				  uint64_t value)
{
	uint64_t hash = value * HASH_MULTIPLIER;
	size_t place = hash >> 57, other;

	_Static_assert(RECENT_COUNT == 1 << (64 - 57), "the hash must cover the table");
	if (likely(recent->values[place] == value)) {
		*encoder->out++ = place;
		return;
	}

	/* With one place each, two values that share it would push each other out for ever. */
	other = (hash >> 32) * HASH_MULTIPLIER >> 57;
	if (recent->values[other] == value) {
		*encoder->out++ = other;
		return;
	}
	if (recent->values[place] && encoder->time_ns * HASH_MULTIPLIER >> 63)
		place = other;
	recent->values[place] = value;
	*encoder->out++ = place | RECENT_NEW;
	encode_number(encoder, value);
}

static in_line void encode_head(struct event_encoder *encoder, uint8_t tag, uint64_t time_ns)
{
	*encoder->out++ = TAG_EVENT | tag;
	encode_number(encoder, zigzag(time_ns - encoder->time_ns));
	encoder->time_ns = time_ns;
}

/* After encode_head(). */
static in_line void encode_reading(struct event_encoder *encoder, const uint64_t *reading)
{
	struct cpu_codec *cpu = encoder->cpu;

	for (size_t slot = 0; slot < encoder->slot_count; slot++) {
		uint64_t step = reading[slot] - cpu->values[slot];

		cpu->values[slot] = reading[slot];
		if (unlikely(encoder->clock_slots) && encoder->clock_slots >> slot & 1)
			step = zigzag(step - (encoder->time_ns - cpu->reading_ns));
		encode_number(encoder, step);
	}
	cpu->reading_ns = encoder->time_ns;
}

static in_line void encode_arrival(struct event_encoder *encoder, struct context_switch change)
{
	encode_recent(encoder, encoder->threads, thread_key(change.next_pid, change.next_tid));
	*encoder->out++ = change.next_role | change.reason << 2;
}

#endif
