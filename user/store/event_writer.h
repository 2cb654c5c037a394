/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_EVENT_WRITER_H
#define STORE_EVENT_WRITER_H

/* Encodes events, each relative to the ones before it in its chunk. */

#include "store/table_writer.h"

struct cpu_writer {
	uint32_t chunk; /* the last one that restated the CPU; 0 if none has */
	struct cpu_codec codec;
};

/* Set the tables, and leave the rest zero. */
struct event_writer {
	struct table_writer *tables;
	byte_vec pending;

	/* Private. */
	uint32_t slot_count;
	uint64_t clock_slots;
	uint32_t chunk;
	int32_t cpu_number;
	struct cpu_codec *cpu; /* of that number, once the chunk has an event */
	vec_of(struct cpu_writer) cpus; /* by CPU number plus one */
	struct chunk_codec codec;
};

void event_writer_fini(struct event_writer *writer);

/* For the catalog's last run. */
void event_writer_begin_run(struct event_writer *writer);

/* Forget the pending events, once they are in a chunk. */
void event_writer_next_chunk(struct event_writer *writer);

/* Add a batch to ->pending. Events that only steer a live session are left out. */
void event_writer_put(struct event_writer *writer, const struct event *events, size_t count);

#endif
