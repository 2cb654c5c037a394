/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_EVENT_WRITER_H
#define STORE_EVENT_WRITER_H

/* Encodes events, each relative to the ones before it in its chunk. */

#include "store/event_encoder.h"
#include "store/table_writer.h"

/* A chunk ends early once its events, or its definitions, take this much. */
#define CHUNK_TARGET_BYTES ((size_t)1 << 20)

/* More than any event takes, its texts aside. */
#define MAX_EVENT_BYTES ((size_t)(MAX_SLOTS + 16) * (MAX_VARINT_BYTES + 1))

/* Set the tables, and leave the rest zero. */
struct event_writer {
	struct table_writer *tables;
	byte_vec pending;

	/* Private. */
	uint32_t slot_count;
	unsigned int clock_slots;
	uint32_t chunk;
	int32_t cpu_number;
	struct cpu_codec *cpu; /* of that number, once the chunk has an event */
	vec_of(struct cpu_codec) cpus; /* by CPU number plus one */
	struct chunk_codec codec;
};

void event_writer_fini(struct event_writer *writer);

/* For the catalog's last run. */
void event_writer_begin_run(struct event_writer *writer);

/* Forget the pending events, once they are in a chunk. */
void event_writer_next_chunk(struct event_writer *writer);

void event_writer_put(struct event_writer *writer, const struct event *event);

/* Make @cpu the one whose events follow. */
void event_writer_change_cpu(struct event_writer *writer, int32_t cpu);

/*
 * For writing events of @cpu directly, up to the encoder's limit, which may have been reached
 * already. Nothing else may use @writer until event_writer_return().
 */
static in_line struct event_encoder event_writer_borrow(struct event_writer *writer, int32_t cpu)
{
	byte_vec *pending = &writer->pending;

	if (cpu != writer->cpu_number)
		event_writer_change_cpu(writer, cpu);
	vec_reserve(pending, pending->count + MAX_EVENT_BYTES);
	return (struct event_encoder){
		.out = pending->items + pending->count,
		.limit = pending->items +
			 MIN(pending->capacity - MAX_EVENT_BYTES, CHUNK_TARGET_BYTES),
		.time_ns = writer->codec.time_ns,
		.cpu = writer->cpu,
		.threads = &writer->codec.threads,
		.slot_count = writer->slot_count,
		.clock_slots = writer->clock_slots,
	};
}

static in_line void event_writer_return(struct event_writer *writer,
					const struct event_encoder *encoder)
{
	writer->pending.count = encoder->out - writer->pending.items;
	writer->codec.time_ns = encoder->time_ns;
}

#endif
