/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_EVENT_WRITER_H
#define STORE_EVENT_WRITER_H

/* Encodes events, each relative to the ones before it in its chunk. */

#include "store/table_writer.h"

/* A chunk ends early once its events, or its definitions, take this much. */
#define CHUNK_TARGET_BYTES ((size_t)1 << 20)

/* Set the tables, and leave the rest zero. */
struct event_writer {
	struct table_writer *tables;
	byte_vec pending;

	/* Private. */
	struct sink shortcut;
	struct sink *long_way;
	size_t room_until; /* below this many pending bytes, an event needs no growth or flush */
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

/* See writer_shortcut(). */
struct sink *event_writer_shortcut(struct event_writer *writer, struct sink *long_way);

#endif
