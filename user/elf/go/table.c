// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/go/table.h"

#include "elf/go/module.h"
#include "util/alloc.h"

#define MAX_FUNCTIONS (1 << 24)
#define MAX_NAME_BYTES 65536
#define MAX_INLINE_DEPTH 256
#define TREES_TO_CHECK 16

#define NO_DATA UINT32_MAX
#define FLAG_TOP_FRAME 1
#define FLAG_SP_WRITE 2
#define INLINE_INDEXES 2 /* among a function's further series */
#define INLINE_TREE 3 /* among its data */

struct go_table {
	bool has_start_lines; /* and the layouts that came with them */
	uint8_t quantum; /* the unit of instruction lengths */
	uint64_t text;
	size_t count;
	struct bytes names;
	struct bytes units; /* for each compilation unit, the offsets of its files' names */
	struct bytes files;
	struct bytes series;
	struct bytes functions; /* the start and the entry's offset of each; then the entries */
	struct bytes data; /* has the trees of inlined calls, and static closures */
	uint64_t data_address;
};

struct inlined_call {
	const char *name;
	uint32_t site; /* from the function's start: an instruction that has the line of the call */
	uint32_t start_line;
};

static struct bytes from_offset(struct bytes bytes, uint64_t offset)
{
	bytes_take(&bytes, offset);
	return bytes;
}

static uint32_t word_at(struct bytes bytes, uint64_t index)
{
	bytes_take(&bytes, 4 * index);
	return bytes_u32(&bytes);
}

/* NULL unless a whole string starts at @offset. */
static const char *string_at(struct bytes strings, uint32_t offset)
{
	struct bytes rest = from_offset(strings, offset);
	size_t size = MIN(bytes_left(&rest), MAX_NAME_BYTES);

	if (!size || !*rest.at || (offset && rest.at[-1]) || !memchr(rest.at, 0, size))
		return NULL;
	return (const char *)rest.at;
}

/*
 * A series gives a number for each instruction of a function. It is pairs of varints: a change of
 * the value, zigzag-coded, and the length of the code that has it.
 */
static bool value_at(const struct go_table *table, uint32_t series, uint64_t offset, int32_t *out)
{
	struct bytes rest = from_offset(table->series, series);
	uint32_t value = -1;

	for (uint64_t end = 0; series;) {
		uint32_t change = bytes_varint(&rest), length = bytes_varint(&rest);

		if (rest.overrun || (end && !change))
			break;
		value += (change >> 1) ^ -(change & 1);
		end += (uint64_t)length * table->quantum;
		if (offset < end) {
			*out = (int32_t)value;
			return true;
		}
	}
	return false;
}

static uint64_t start_of(const struct go_table *table, size_t index)
{
	return table->text + word_at(table->functions, 2 * index);
}

bool go_table_function(const struct go_table *table, size_t index, struct go_function *out)
{
	struct bytes entry =
		from_offset(table->functions, word_at(table->functions, 2 * index + 1));
	uint32_t series_count;
	uint8_t flags, data_count;

	*out = (struct go_function){ start_of(table, index), .end = start_of(table, index + 1) };
	if (table->text + bytes_u32(&entry) != out->start)
		return false;
	out->name = string_at(table->names, bytes_u32(&entry));
	bytes_take(&entry, 8); /* about arguments and deferred calls */
	out->depths = bytes_u32(&entry);
	out->files = bytes_u32(&entry);
	out->lines = bytes_u32(&entry);
	series_count = bytes_u32(&entry);
	out->unit = bytes_u32(&entry);
	out->start_line = table->has_start_lines ? bytes_u32(&entry) : 0;
	bytes_u8(&entry); /* a number for special functions, which differs between releases */
	flags = bytes_u8(&entry);
	out->is_outermost = flags & FLAG_TOP_FRAME;
	out->writes_sp = flags & FLAG_SP_WRITE;
	bytes_u8(&entry);
	data_count = bytes_u8(&entry);
	out->inline_indexes = series_count > INLINE_INDEXES ? word_at(entry, INLINE_INDEXES) : 0;
	out->inline_tree = data_count > INLINE_TREE ?
				   word_at(entry, (uint64_t)series_count + INLINE_TREE) :
				   NO_DATA;
	/* C code that Go's linker took in has an entry too, but no series. */
	return !entry.overrun && out->name && out->start < out->end && out->depths;
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *out)
{
	size_t low = 0, high = table ? table->count : 0;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (start_of(table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	return table && go_table_function(table, low, out) && out->start <= address &&
	       address < out->end;
}

bool go_table_depth(const struct go_table *table, const struct go_function *function,
		    uint64_t address, int32_t *bytes)
{
	return value_at(table, function->depths, address - function->start, bytes);
}

uint64_t go_table_static_closure(const struct go_table *table, uint64_t address)
{
	struct bytes closure = from_offset(table->data, address - table->data_address);
	uint64_t code = bytes_u64(&closure);

	return closure.overrun ? 0 : code;
}

static bool read_call(const struct go_table *table, const struct go_function *function,
		      uint32_t index, struct inlined_call *out)
{
	const uint64_t size = table->has_start_lines ? 16 : 20;
	struct bytes call = from_offset(table->data, function->inline_tree + index * size);

	bytes_take(&call, table->has_start_lines ? 4 : 12);
	out->name = string_at(table->names, bytes_u32(&call));
	out->site = bytes_u32(&call);
	out->start_line = table->has_start_lines ? bytes_u32(&call) : 0;
	return function->inline_tree != NO_DATA && !call.overrun && out->name &&
	       out->site < function->end - function->start;
}

/* The file and line of the instruction at @offset in @function. */
static struct source_step place_of(const struct go_table *table, const struct go_function *function,
				   uint64_t offset, struct strings *strings)
{
	const char *path;
	struct bytes unit;
	int32_t file, line;

	if (!value_at(table, function->files, offset, &file) || file < 0 ||
	    !value_at(table, function->lines, offset, &line) || line < 0)
		return (struct source_step){ 0 };
	unit = from_offset(table->units, 4 * ((uint64_t)function->unit + file));
	path = string_at(table->files, bytes_u32(&unit));
	if (!path || unit.overrun)
		return (struct source_step){ 0 };
	return (struct source_step){ .file = strings_intern(strings, path), .line = line };
}

bool go_table_chain(const struct go_table *table, uint64_t address, struct strings *strings,
		    source_chain *out)
{
	struct go_function function;
	struct inlined_call call;
	struct source_step step;
	uint64_t offset;
	int32_t index;

	if (!go_table_find(table, address, &function))
		return false;
	offset = address - function.start;
	for (int depth = 0;; depth++, offset = call.site) {
		step = place_of(table, &function, offset, strings);
		if (!value_at(table, function.inline_indexes, offset, &index) || index < 0)
			break;
		if (depth == MAX_INLINE_DEPTH || !read_call(table, &function, index, &call)) {
			/* An inlined function's line must not pass for the outer one's. */
			step = (struct source_step){ 0 };
			break;
		}
		step.function = strings_intern(strings, call.name);
		step.start_line = call.start_line;
		vec_push(out, step);
	}
	step.function = strings_intern(strings, function.name);
	step.start_line = function.start_line;
	vec_push(out, step);
	return true;
}

/* Whether the first trees of inlined calls make sense. Zeros would name the first function. */
static bool has_sound_trees(const struct go_table *table)
{
	struct go_function function;
	struct inlined_call call;
	bool has_name = false;

	for (size_t i = 0, checked = 0; i < table->count && checked < TREES_TO_CHECK; i++) {
		if (!go_table_function(table, i, &function) || function.inline_tree == NO_DATA)
			continue;
		if (!read_call(table, &function, 0, &call))
			return false;
		has_name |= call.name != (const char *)table->names.at;
		checked++;
	}
	return has_name;
}

struct go_table *go_table_new(struct Elf *elf)
{
	struct go_table table = { 0 };
	struct go_module module;
	struct bytes header;

	if (!go_module_find(elf, &module))
		return NULL;
	header = module.table;
	table.has_start_lines = bytes_u32(&header) != GO_1_18_MAGIC;
	table.quantum = bytes_u32(&header) >> 16;
	table.text = module.text;
	table.count = bytes_u64(&header);
	bytes_take(&header, 16); /* the number of files, and a word that is no longer set */
	table.names = from_offset(module.table, bytes_u64(&header));
	table.units = from_offset(module.table, bytes_u64(&header));
	table.files = from_offset(module.table, bytes_u64(&header));
	table.series = from_offset(module.table, bytes_u64(&header));
	table.functions = from_offset(module.table, bytes_u64(&header));
	/* The end differs if the system's linker has spread the code out, and so moved functions. */
	if (header.overrun || !table.count || table.count > MAX_FUNCTIONS ||
	    table.count >= bytes_left(&table.functions) / 8 ||
	    start_of(&table, table.count) != module.end)
		return NULL;
	for (size_t i = 0; i < GO_DATA_GUESSES; i++) {
		table.data = module.function_data[i];
		table.data_address = module.function_data_addresses[i];
		if (has_sound_trees(&table))
			break;
		table.data = (struct bytes){ 0 };
	}
	return alloc_copy(&table, sizeof(table));
}

void go_table_free(struct go_table *table)
{
	free(table);
}

size_t go_table_count(const struct go_table *table)
{
	return table->count;
}
