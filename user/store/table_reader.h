/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_TABLE_READER_H
#define STORE_TABLE_READER_H

/* Reads the file's definitions into the catalog, and translates the file's ids. */

#include "store/run_record.h"

/* Set the catalog, and leave the rest zero. */
struct table_reader {
	struct catalog *catalog;

	/* The catalog's id for each of the file's; 0 for what a damaged chunk defined. */
	id_vec ids[TABLE_KIND_COUNT];
	uint32_t highest[TABLE_KIND_COUNT];
	uint32_t first_run;
	uint64_t missing;
};

void table_reader_fini(struct table_reader *reader);

int table_reader_start_chunk(struct table_reader *reader, const struct chunk_position *position,
			     struct error *err);

/* Read one record's definitions. A malformed one leaves @in overrun; a limit is a failure. */
int table_reader_define(struct table_reader *reader, enum table_kind table, struct bytes *in,
			struct error *err);

/* Read a late name: the catalog's frame for the file's frame @unnamed, or 0 if it does not fit. */
uint32_t table_reader_late_name(struct table_reader *reader, struct bytes *in, uint32_t *unnamed);

/* Rename frames that are already in use. That is for a pipe, where late_names.h cannot look ahead. */
void table_reader_late_names(struct table_reader *reader, struct bytes *in);

/* Each reads an id. What was lost with a damaged chunk becomes "[damaged]". */
uint32_t table_reader_string(struct table_reader *reader, struct bytes *in);
uint32_t table_reader_binary(struct table_reader *reader, struct bytes *in);

/* The same, for an @id that has been read from @in. */
uint32_t table_reader_string_of(struct table_reader *reader, uint64_t id, struct bytes *in);

static inline uint32_t table_reader_stack(struct table_reader *reader, uint64_t id,
					  struct bytes *in)
{
	const id_vec *ids = &reader->ids[TABLE_STACKS];
	uint32_t stack = likely(id < ids->count) ? ids->items[id] : 0;

	if (likely(stack))
		return stack;
	in->overrun |= id >= ids->count;
	return code_named_stack(&reader->catalog->code, NAME_DAMAGED);
}

#endif
