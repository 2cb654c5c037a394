// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/table_writer.h"

void table_writer_fini(struct table_writer *writer)
{
	for (size_t i = 0; i < TABLE_KIND_COUNT; i++) {
		vec_fini(&writer->tables[i].ids);
		vec_fini(&writer->tables[i].pending);
	}
	vec_fini(&writer->biases);
	vec_fini(&writer->path);
	vec_fini(&writer->unnamed);
}

void table_writer_next_chunk(struct table_writer *writer)
{
	for (size_t i = 0; i < TABLE_KIND_COUNT; i++) {
		writer->tables[i].pending.count = 0;
		writer->tables[i].highest = writer->tables[i].size;
	}
}

size_t table_writer_pending_bytes(const struct table_writer *writer)
{
	size_t bytes = 0;

	for (size_t i = 0; i < TABLE_KIND_COUNT; i++)
		bytes += writer->tables[i].pending.count;
	return bytes;
}

static uint32_t assign_id(struct written_table *table, uint32_t entry)
{
	return *vec_slot(&table->ids, entry) = ++table->size;
}

/* An entry is usually referred to just after it is defined, which 0 says. */
static void put_reference(byte_vec *out, struct written_table *target, uint32_t id)
{
	put_varint(out, id == target->highest + 1 ? 0 : (uint64_t)id + 1);
	target->highest = MAX(target->highest, id);
}

uint32_t table_writer_string(struct table_writer *writer, uint32_t string)
{
	struct written_table *table = &writer->tables[TABLE_STRINGS];

	if (!string || written_id(table, string))
		return written_id(table, string);
	put_text(&table->pending, catalog_text(writer->catalog, string));
	return assign_id(table, string);
}

uint32_t table_writer_binary(struct table_writer *writer, uint32_t id)
{
	const struct binary *binary = &writer->catalog->code.binaries.items[id];
	struct written_table *table = &writer->tables[TABLE_BINARIES];
	uint64_t *bias = vec_slot(&writer->biases, id);
	byte_vec *out = &table->pending;

	/* The bias may become known only when the file is first read: then it is defined again. */
	if (!id || (written_id(table, id) && *bias == binary->address_bias))
		return written_id(table, id);
	*bias = binary->address_bias;
	put_varint(out, binary->kind);
	put_varint(out, table_writer_string(writer, binary->path));
	put_varint(out, binary->instance);
	put_varint(out, binary->id_is_hash);
	put_varint(out, zigzag(binary->address_bias));
	put_varint(out, binary->build_id.size);
	vec_append(out, binary->build_id.bytes, binary->build_id.size);
	return assign_id(table, id);
}

static uint32_t write_symbol(struct table_writer *writer, uint32_t id)
{
	const struct symbol *symbol = &writer->catalog->code.symbols.items[id];
	struct written_table *table = &writer->tables[TABLE_SYMBOLS];
	byte_vec *out = &table->pending;

	if (!id || written_id(table, id))
		return written_id(table, id);
	put_varint(out,
		   (uint64_t)table_writer_binary(writer, symbol->binary) << 1 | symbol->synthetic);
	put_reference(out, &writer->tables[TABLE_STRINGS],
		      table_writer_string(writer, symbol->name));
	put_reference(out, &writer->tables[TABLE_STRINGS],
		      table_writer_string(writer, symbol->file));
	put_varint(out, zigzag(symbol->start));
	return assign_id(table, id);
}

static uint32_t write_frame(struct table_writer *writer, uint32_t id)
{
	struct written_table *table = &writer->tables[TABLE_FRAMES];
	const struct code *code = &writer->catalog->code;
	byte_vec *out = &table->pending;
	struct frame frame;
	uint64_t binary;

	if (written_id(table, id))
		return written_id(table, id);
	if (writer->namer)
		writer->namer->name(writer->namer->argument, id);
	frame = code->frames.items[id];
	if (code_frame_awaits_name(code, id))
		vec_push(&writer->unnamed, id);
	binary = table_writer_binary(writer, frame.binary);
	put_varint(out, binary << 3 | (frame.file ? FRAME_HAS_LINE : 0) | frame.kind);
	put_reference(out, &writer->tables[TABLE_SYMBOLS], write_symbol(writer, frame.symbol));
	if (frame.kind != FRAME_NAME)
		put_varint(out, frame.offset - frame_origin(&code->symbols.items[frame.symbol]));
	if (frame.file) {
		put_varint(out, table_writer_string(writer, frame.file));
		put_varint(out, frame.line);
	}
	return assign_id(table, id);
}

uint32_t table_writer_stack(struct table_writer *writer, uint32_t stack)
{
	struct written_table *table = &writer->tables[TABLE_STACKS];
	const struct code *code = &writer->catalog->code;

	if (likely(!stack || written_id(table, stack)))
		return written_id(table, stack);
	/* Only the frames inside the deepest stack that is already stored. */
	for (writer->path.count = 0; stack && !written_id(table, stack);
	     stack = code->stacks.items[stack].parent)
		vec_push(&writer->path, stack);
	put_varint(&table->pending, stack ? table->size + 1 - written_id(table, stack) : 0);
	put_varint(&table->pending, writer->path.count);
	for (size_t i = writer->path.count; i--;) {
		uint32_t frame = write_frame(writer, code_leaf(code, writer->path.items[i]));

		put_reference(&table->pending, &writer->tables[TABLE_FRAMES], frame);
		assign_id(table, writer->path.items[i]);
	}
	return table->size;
}

void table_writer_late_names(struct table_writer *writer, byte_vec *body)
{
	for (size_t i = 0; writer->namer && writer->namer->name_late && i < writer->unnamed.count;
	     i++) {
		uint32_t frame = writer->unnamed.items[i];
		uint32_t named = writer->namer->name_late(writer->namer->argument, frame);

		if (named) {
			put_varint(body, written_id(&writer->tables[TABLE_FRAMES], frame));
			put_varint(body, write_frame(writer, named));
		}
	}
	writer->unnamed.count = 0;
}
