/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_EVENT_READER_H
#define STORE_EVENT_READER_H

/* Decodes what store/event_writer.h encodes, and sends it on. */

#include "store/columns.h"
#include "store/table_reader.h"
#include "util/sparse.h"

struct cpu_reader {
	uint32_t gaps; /* as many as it has been told of */
	struct cpu_codec codec;
	uint64_t values[MAX_SLOTS];
};

/* Set the first three fields, and leave the rest zero. */
struct event_reader {
	struct table_reader *tables;
	bool wants_pc;
	struct batch batch; /* its sink; flush it at the end of each chunk */
	uint32_t gaps; /* in this run: add one when chunks are missing */
	id_vec meters; /* the catalog's index for each that the chunk lists */

	/* Private. */
	uint32_t slot_count;
	uint64_t clock_slots;
	int32_t cpu_number;
	struct cpu_reader *cpu;
	sparse_of(struct cpu_reader) cpus; /* by CPU number plus one */
	struct chunk_codec codec;
	bool has_columns; /* the chunk does; none did before format 3 */
	struct columns columns;
	vec_of(struct block_count) blocks; /* of the latest tally */
	uint64_t overhead[MAX_SLOTS]; /* of the latest such event */
	uint64_t readings[BATCH_EVENTS * MAX_SLOTS]; /* of the batch's events */
};

void event_reader_fini(struct event_reader *reader);

/* For the catalog's last run. */
void event_reader_begin_run(struct event_reader *reader);
void event_reader_next_chunk(struct event_reader *reader);

/* Read the record of the chunk's columns. If it is malformed, @in is left overrun. */
void event_reader_columns(struct event_reader *reader, struct bytes *in);

/* Each leaves @in overrun if it is malformed, and fails only when the sink does. */
int event_reader_restate(struct event_reader *reader, struct bytes *in, struct error *err);

/* Reads events up to the next record. */
int event_reader_read(struct event_reader *reader, struct bytes *chunk, struct error *err);

#endif
