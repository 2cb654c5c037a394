// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/table_writer.h"

#define IDS_AHEAD 256 /* that a table of ids is lengthened by */
#define MAX_ENTRY_BYTES (6 * MAX_VARINT_BYTES + MAX_BUILD_ID) /* but for a string or a stack */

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
	writer->pending_bytes = 0;
}

static in_line uint32_t assign_id(struct written_table *table, uint32_t entry)
{
	if (unlikely(entry >= table->ids.count))
		vec_extend(&table->ids, (size_t)entry + IDS_AHEAD);
	return table->ids.items[entry] = ++table->size;
}

/* Where to write a definition of at most @size bytes. */
static in_line uint8_t *definition_begin(struct written_table *table, size_t size)
{
	return vec_reserve(&table->pending, table->pending.count + size) + table->pending.count;
}

static in_line void definition_end(struct table_writer *writer, struct written_table *table,
				   const uint8_t *end)
{
	size_t count = end - table->pending.items;

	writer->pending_bytes += count - table->pending.count;
	table->pending.count = count;
}

/* An entry is usually referred to just after it is defined, which 0 says. */
static in_line uint8_t *encode_reference(uint8_t *out, struct written_table *target, uint32_t id)
{
	uint32_t highest = target->highest;

	if (id <= highest)
		return encode_varint(out, (uint64_t)id + 1);
	target->highest = id;
	return encode_varint(out, id == highest + 1 ? 0 : (uint64_t)id + 1);
}

uint32_t table_writer_add_string(struct table_writer *writer, uint32_t string)
{
	struct written_table *table = &writer->tables[TABLE_STRINGS];
	const char *text = catalog_text(writer->catalog, string);
	size_t size = strlen(text) + 1;

	definition_end(writer, table, mempcpy(definition_begin(table, size), text, size));
	return assign_id(table, string);
}

static out_of_line uint32_t add_binary(struct table_writer *writer, uint32_t id)
{
	const struct binary *binary = &writer->catalog->code.binaries.items[id];
	struct written_table *table = &writer->tables[TABLE_BINARIES];
	uint8_t *out = definition_begin(table, MAX_ENTRY_BYTES);

	*vec_slot(&writer->biases, id) = binary->address_bias;
	out = encode_varint(out, binary->kind);
	out = encode_varint(out, table_writer_string(writer, binary->path));
	out = encode_varint(out, binary->instance);
	out = encode_varint(out, binary->id_is_hash);
	out = encode_varint(out, zigzag(binary->address_bias));
	out = encode_varint(out, binary->build_id.size);
	definition_end(writer, table, mempcpy(out, binary->build_id.bytes, binary->build_id.size));
	return assign_id(table, id);
}

static in_line uint32_t write_binary(struct table_writer *writer, uint32_t id)
{
	uint32_t known = written_id(&writer->tables[TABLE_BINARIES], id);

	/* The bias may become known only when the file is first read: then it is defined again. */
	if (likely(known) &&
	    writer->biases.items[id] == writer->catalog->code.binaries.items[id].address_bias)
		return known;
	return id ? add_binary(writer, id) : 0;
}

uint32_t table_writer_binary(struct table_writer *writer, uint32_t id)
{
	return write_binary(writer, id);
}

static out_of_line uint32_t add_symbol(struct table_writer *writer, uint32_t id)
{
	const struct symbol *symbol = &writer->catalog->code.symbols.items[id];
	struct written_table *table = &writer->tables[TABLE_SYMBOLS];
	struct written_table *strings = &writer->tables[TABLE_STRINGS];
	uint8_t *out = definition_begin(table, MAX_ENTRY_BYTES);

	out = encode_varint(out, (uint64_t)write_binary(writer, symbol->binary) << 1 |
					 symbol->synthetic);
	out = encode_reference(out, strings, table_writer_string(writer, symbol->name));
	out = encode_reference(out, strings, table_writer_string(writer, symbol->file));
	definition_end(writer, table, encode_varint(out, zigzag(symbol->start)));
	return assign_id(table, id);
}

static out_of_line uint32_t add_frame(struct table_writer *writer, uint32_t id)
{
	struct written_table *table = &writer->tables[TABLE_FRAMES];
	struct written_table *symbols = &writer->tables[TABLE_SYMBOLS];
	const struct code *code = &writer->catalog->code;
	uint8_t *out = definition_begin(table, MAX_ENTRY_BYTES);
	struct frame frame;
	uint32_t symbol;
	uint64_t binary;

	if (writer->namer)
		writer->namer->name(writer->namer->argument, id);
	frame = code->frames.items[id];
	if (code_frame_awaits_name(code, id))
		vec_push(&writer->unnamed, id);
	binary = write_binary(writer, frame.binary);
	symbol = written_id(symbols, frame.symbol);
	if (!symbol && frame.symbol)
		symbol = add_symbol(writer, frame.symbol);
	out = encode_varint(out, binary << 3 | (frame.file ? FRAME_HAS_LINE : 0) | frame.kind);
	out = encode_reference(out, symbols, symbol);
	if (frame.kind != FRAME_NAME)
		out = encode_varint(out, frame.offset -
						 frame_origin(&code->symbols.items[frame.symbol]));
	if (frame.file)
		out = encode_varint(encode_varint(out, table_writer_string(writer, frame.file)),
				    frame.line);
	definition_end(writer, table, out);
	return assign_id(table, id);
}

static in_line uint32_t write_frame(struct table_writer *writer, uint32_t id)
{
	return written_id(&writer->tables[TABLE_FRAMES], id) ?: add_frame(writer, id);
}

uint32_t table_writer_add_stack(struct table_writer *writer, uint32_t stack)
{
	struct written_table *table = &writer->tables[TABLE_STACKS];
	const struct code *code = &writer->catalog->code;
	uint32_t *path = vec_reserve(&writer->path, code->stacks.items[stack].depth), *ids;
	uint32_t id = table->size;
	size_t count = 0;
	uint8_t *out;

	/* A parent's id is the smaller, so this makes room for the whole path. */
	if (stack >= table->ids.count)
		vec_extend(&table->ids, (size_t)stack + IDS_AHEAD);
	/* Only the frames inside the deepest stack that is already stored. */
	for (ids = table->ids.items; stack && !ids[stack]; stack = code->stacks.items[stack].parent)
		path[count++] = stack;
	out = definition_begin(table, (2 + count) * MAX_VARINT_BYTES);
	out = encode_varint(encode_varint(out, stack ? id + 1 - ids[stack] : 0), count);
	while (count--) {
		ids[path[count]] = ++id;
		out = encode_reference(out, &writer->tables[TABLE_FRAMES],
				       write_frame(writer, code_leaf(code, path[count])));
	}
	definition_end(writer, table, out);
	return table->size = id;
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
