// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/table_reader.h"

#define MAX_ENTRIES (1U << 30)
#define MAX_MISSING_ENTRIES ((uint64_t)1 << 25)
/* Beyond the unwinder's limit there is room for the kernel's frames and a root. */
#define MAX_STORED_DEPTH (MAX_STACK_DEPTH + 1024U)

void table_reader_fini(struct table_reader *reader)
{
	for (size_t i = 0; i < TABLE_KIND_COUNT; i++)
		vec_fini(&reader->ids[i]);
}

int table_reader_start_chunk(struct table_reader *reader, const struct chunk_position *position,
			     struct error *err)
{
	for (size_t i = 0; i < TABLE_KIND_COUNT; i++) {
		size_t count = (size_t)position->table_sizes[i] + 1;
		id_vec *ids = &reader->ids[i];

		ids->count = position->first_run == reader->first_run ? MIN(ids->count, count) : 0;
		reader->missing += count - MAX(ids->count, 1);
		if (reader->missing > MAX_MISSING_ENTRIES)
			return fail(err, E2BIG,
				    "more than %u stacks and names are missing, which is the limit",
				    (unsigned int)MAX_MISSING_ENTRIES);
		vec_extend(ids, count);
		reader->highest[i] = position->table_sizes[i];
	}
	reader->first_run = position->first_run;
	return 0;
}

/* The file's id, checked. */
static uint32_t checked_id(const struct table_reader *reader, enum table_kind table, uint64_t id,
			   struct bytes *in)
{
	if (id < reader->ids[table].count)
		return id;
	in->overrun = true;
	return 0;
}

static uint32_t get_reference(struct table_reader *reader, enum table_kind table, struct bytes *in)
{
	uint64_t number = bytes_varint(in);
	uint32_t id =
		checked_id(reader, table, number ? number - 1 : reader->highest[table] + 1ULL, in);

	reader->highest[table] = MAX(reader->highest[table], id);
	return id;
}

static uint32_t string_of(struct table_reader *reader, uint32_t id)
{
	uint32_t string = reader->ids[TABLE_STRINGS].items[id];

	return string || !id ? string : catalog_string(reader->catalog, NAME_DAMAGED);
}

uint32_t table_reader_string_of(struct table_reader *reader, uint64_t id, struct bytes *in)
{
	return string_of(reader, checked_id(reader, TABLE_STRINGS, id, in));
}

uint32_t table_reader_string(struct table_reader *reader, struct bytes *in)
{
	return table_reader_string_of(reader, bytes_varint(in), in);
}

static uint32_t binary_of(struct table_reader *reader, uint64_t number, struct bytes *in)
{
	uint32_t id = checked_id(reader, TABLE_BINARIES, number, in);
	uint32_t known = reader->ids[TABLE_BINARIES].items[id];
	struct binary stand_in = { .kind = BINARY_ANONYMOUS };

	if (known || !id)
		return known;
	stand_in.path = catalog_string(reader->catalog, NAME_DAMAGED);
	return code_binary(&reader->catalog->code, &stand_in);
}

uint32_t table_reader_binary(struct table_reader *reader, struct bytes *in)
{
	return binary_of(reader, bytes_varint(in), in);
}

static uint32_t get_binary(struct table_reader *reader, struct bytes *in)
{
	struct code *code = &reader->catalog->code;
	struct binary binary = { .kind = get_below(in, BINARY_KIND_COUNT) };
	uint32_t id;

	binary.path = table_reader_string(reader, in);
	binary.instance = bytes_varint(in);
	binary.id_is_hash = bytes_varint(in) & 1;
	binary.address_bias = unzigzag(bytes_varint(in));
	binary.build_id.size = get_below(in, MAX_BUILD_ID + 1);
	bytes_copy(in, binary.build_id.size, binary.build_id.bytes);
	id = code_binary(code, &binary);
	code->binaries.items[id].address_bias = binary.address_bias;
	return id;
}

static uint32_t get_symbol(struct table_reader *reader, struct bytes *in)
{
	uint64_t head = bytes_varint(in);
	struct symbol symbol = { .binary = binary_of(reader, head >> 1, in),
				 .synthetic = head & 1 };

	symbol.name = string_of(reader, get_reference(reader, TABLE_STRINGS, in));
	symbol.file = string_of(reader, get_reference(reader, TABLE_STRINGS, in));
	symbol.start = unzigzag(bytes_varint(in));
	return code_symbol(&reader->catalog->code, &symbol);
}

static uint32_t get_frame(struct table_reader *reader, struct bytes *in)
{
	struct code *code = &reader->catalog->code;
	uint64_t head = bytes_varint(in);
	struct frame frame = { .binary = binary_of(reader, head >> 3, in), .kind = head & 3 };
	uint32_t symbol = get_reference(reader, TABLE_SYMBOLS, in);

	frame.symbol = reader->ids[TABLE_SYMBOLS].items[symbol];
	frame.offset = frame.kind == FRAME_NAME ?
			       frame.symbol :
			       bytes_varint(in) + frame_origin(&code->symbols.items[frame.symbol]);
	if (head & FRAME_HAS_LINE) {
		frame.file = table_reader_string(reader, in);
		frame.line = get_below(in, 1U << 30);
	}
	if (frame.kind >= FRAME_KIND_COUNT || (frame.kind == FRAME_NAME && !symbol))
		in->overrun = true;
	return in->overrun || (symbol && !frame.symbol) ? 0 : code_frame(code, &frame);
}

static int get_stacks(struct table_reader *reader, struct bytes *in, struct error *err)
{
	struct catalog *catalog = reader->catalog;
	id_vec *ids = &reader->ids[TABLE_STACKS];
	uint64_t distance = get_below(in, ids->count), count = bytes_varint(in);
	uint32_t stack = distance ? ids->items[ids->count - distance] : 0;

	if (distance && !stack)
		stack = code_named_stack(&catalog->code, NAME_DAMAGED);
	if (count > MAX_STORED_DEPTH - catalog->code.stacks.items[stack].depth)
		return fail(err, E2BIG, "a stack is past the limit on stack depth, %u frames",
			    MAX_STORED_DEPTH);
	while (count-- && !in->overrun) {
		uint32_t frame =
			reader->ids[TABLE_FRAMES].items[get_reference(reader, TABLE_FRAMES, in)];

		stack = code_stack_push(
			&catalog->code, stack,
			frame ? frame :
				code_named_frame(&catalog->code, 0,
						 catalog_string(catalog, NAME_DAMAGED)));
		vec_push(ids, stack);
	}
	return 0;
}

int table_reader_define(struct table_reader *reader, enum table_kind table, struct bytes *in,
			struct error *err)
{
	/* An entry takes at least a byte. */
	if (reader->ids[table].count + bytes_left(in) > MAX_ENTRIES)
		return fail(err, E2BIG, "more than %u stacks or names, which is the limit",
			    MAX_ENTRIES);
	while (bytes_left(in) && !in->overrun) {
		uint32_t id;

		if (table == TABLE_STACKS) {
			if (get_stacks(reader, in, err) < 0)
				return error_result(err);
			continue;
		}
		if (table == TABLE_STRINGS)
			id = catalog_string(reader->catalog, bytes_string(in));
		else if (table == TABLE_BINARIES)
			id = get_binary(reader, in);
		else
			id = table == TABLE_SYMBOLS ? get_symbol(reader, in) :
						      get_frame(reader, in);
		vec_push(&reader->ids[table], id);
	}
	return 0;
}

uint32_t table_reader_late_name(struct table_reader *reader, struct bytes *in, uint32_t *unnamed)
{
	const struct frame *frames = reader->catalog->code.frames.items, *old, *new;
	const uint32_t *ids = reader->ids[TABLE_FRAMES].items;
	uint32_t named;

	*unnamed = checked_id(reader, TABLE_FRAMES, bytes_varint(in), in);
	named = ids[checked_id(reader, TABLE_FRAMES, bytes_varint(in), in)];
	old = &frames[ids[*unnamed]];
	new = &frames[named];
	/* Either may have been lost with a damaged chunk. */
	if (!old->binary || old->binary != new->binary || !new->symbol ||
	    old->offset != new->offset || old->kind != new->kind)
		return 0;
	return named;
}

void table_reader_late_names(struct table_reader *reader, struct bytes *in)
{
	struct frame *frames = reader->catalog->code.frames.items;

	while (bytes_left(in) && !in->overrun) {
		uint32_t unnamed, named = table_reader_late_name(reader, in, &unnamed);

		if (named)
			frames[reader->ids[TABLE_FRAMES].items[unnamed]] = frames[named];
	}
}
