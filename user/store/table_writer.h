/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_TABLE_WRITER_H
#define STORE_TABLE_WRITER_H

/* Gives the catalog's entries their ids in the file, defining each in the chunk that first uses it. */

#include "store/format.h"
#include "store/writer.h"

struct written_table {
	id_vec ids; /* by the catalog's id; 0 until defined */
	uint32_t size;
	byte_vec pending; /* this chunk's definitions */
	uint32_t highest; /* of its ids that the next table has referred to; see put_reference() */
};

/* Set the catalog and the namer, and leave the rest zero. */
struct table_writer {
	struct catalog *catalog;
	const struct frame_namer *namer; /* or NULL */
	struct written_table tables[TABLE_KIND_COUNT];
	size_t pending_bytes; /* of all tables */
	u64_vec biases; /* as stored, by the catalog's binary */
	id_vec path;
	id_vec unnamed; /* this run's frames in JIT code that were stored without a name */
};

void table_writer_fini(struct table_writer *writer);

/* Forget the pending definitions, once they are in a chunk. */
void table_writer_next_chunk(struct table_writer *writer);

/* The file's id for @entry, or 0 if it has none yet. */
static inline uint32_t written_id(const struct written_table *table, uint32_t entry)
{
	return entry < table->ids.count ? table->ids.items[entry] : 0;
}

/* For the functions below: each defines an entry that the file does not have yet. */
uint32_t table_writer_add_string(struct table_writer *writer, uint32_t string);
uint32_t table_writer_add_stack(struct table_writer *writer, uint32_t stack);

/* Each gives the file's id for an entry of the catalog, which it defines if need be. */
static inline uint32_t table_writer_string(struct table_writer *writer, uint32_t string)
{
	uint32_t id = written_id(&writer->tables[TABLE_STRINGS], string);

	return likely(id || !string) ? id : table_writer_add_string(writer, string);
}

static inline uint32_t table_writer_stack(struct table_writer *writer, uint32_t stack)
{
	uint32_t id = written_id(&writer->tables[TABLE_STACKS], stack);

	return likely(id || !stack) ? id : table_writer_add_stack(writer, stack);
}

uint32_t table_writer_binary(struct table_writer *writer, uint32_t id);

/* A compiler may list its code only as it exits. Put in @body the frames that have got a name since. */
void table_writer_late_names(struct table_writer *writer, byte_vec *body);

#endif
