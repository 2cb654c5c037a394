/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_EVENT_WRITER_H
#define STORE_EVENT_WRITER_H

/* Encodes events, each relative to the ones before it in its chunk. */

#include "store/columns.h"
#include "store/table_writer.h"

/* With one or two slots it fills a line of the cache. */
struct cpu_writer {
	struct cpu_codec codec;
	uint32_t chunk; /* the last one that restated the CPU; 0 if none has */
	uint64_t values[];
};

/* Set the tables, and leave the rest zero. */
struct event_writer {
	struct table_writer *tables;
	uint8_t *bytes, *bytes_end; /* of the pending events, without what is in the columns */

	/* Private. */
	uint32_t *words; /* of all columns */
	struct column_ends ends;
	const uint32_t *last_time; /* the row of times after which no batch may start */
	uint64_t start_ns; /* of the last event before the chunk */
	uint32_t slot_count;
	uint32_t chunk;
	int32_t cpu_number;
	struct cpu_writer *cpu; /* of that number, once the chunk has an event */
	byte_vec cpus; /* a struct cpu_writer for each CPU number plus one */
	struct chunk_codec codec;
};

void event_writer_fini(struct event_writer *writer);

/* For the catalog's last run. */
void event_writer_begin_run(struct event_writer *writer);

/* Move the pending events to @body. */
void event_writer_end_chunk(struct event_writer *writer, struct chunk_body *body);

/*
 * Add a batch to the pending events. Those that only steer a live session are left out. Returns
 * false if the chunk must end before the next batch.
 */
bool event_writer_put(struct event_writer *writer, const struct event *events, size_t count);

#endif
