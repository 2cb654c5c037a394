// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/firefox/tables.h"

#include "output/text.h"
#include "util/scope.h"

#define RESOURCE_LIBRARY 1

void firefox_tables_fini(struct firefox_tables *tables)
{
	source_frames_fini(&tables->sources);
	vec_fini(&tables->stacks);
	vec_fini(&tables->stack_ids);
	vec_fini(&tables->inline_depths);
	numbering_fini(&tables->strings);
}

uint32_t firefox_string_index(struct firefox_tables *tables, uint32_t string)
{
	return numbering_add(&tables->strings, string);
}

uint32_t firefox_stack_index(struct firefox_tables *tables, uint32_t stack)
{
	const struct code *code = &tables->sources.functions->catalog->code;
	auto_vec id_vec pending = { 0 };
	uint32_t prefix, first;

	for (; stack && !*vec_slot(&tables->stack_ids, stack);
	     stack = code->stacks.items[stack].parent)
		vec_push(&pending, stack);
	prefix = stack ? tables->stack_ids.items[stack] : 0;
	while (pending.count) {
		size_t count;

		stack = pending.items[--pending.count];
		count = source_frames_of(&tables->sources, code_leaf(code, stack), &first);
		for (uint32_t depth = 0; depth < count; depth++) {
			vec_push(&tables->stacks, (struct firefox_stack){ prefix, first + depth });
			prefix = tables->stacks.count;
			*vec_slot(&tables->inline_depths, first + depth) = depth;
		}
		tables->stack_ids.items[stack] = prefix;
	}
	return prefix - 1;
}

static const struct function *function_at(const struct firefox_tables *tables, size_t index)
{
	return &tables->sources.functions->all.items[tables->sources.all.items[index].function];
}

static uint32_t binary_at(const struct firefox_tables *tables, size_t function)
{
	const struct code *code = &tables->sources.functions->catalog->code;

	return code->symbols.items[function_at(tables, function)->symbol].binary;
}

static enum firefox_category category_of(const struct firefox_tables *tables, size_t function)
{
	uint32_t binary = binary_at(tables, function);
	enum binary_kind kind =
		tables->sources.functions->catalog->code.binaries.items[binary].kind;

	if (!binary)
		return CATEGORY_OTHER;
	if (kind == BINARY_KERNEL)
		return CATEGORY_KERNEL;
	return kind == BINARY_ANONYMOUS ? CATEGORY_GENERATED : CATEGORY_USER;
}

static void write_constant(struct json *json, const char *key, size_t length, const char *value)
{
	firefox_column(json, key, i, length, json_verbatim(json, NULL, value));
}

static void begin_table(struct json *json, const char *key, size_t length)
{
	json_begin_object(json, key);
	json_u64(json, "length", length);
}

static void write_stacks(const struct firefox_tables *tables, struct json *json)
{
	const struct firefox_stack *stacks = tables->stacks.items;
	size_t count = tables->stacks.count;

	begin_table(json, "stackTable", count);
	firefox_column(json, "frame", i, count, json_u64(json, NULL, stacks[i].frame));
	firefox_column(json, "prefix", i, count,
		       json_u64_if(json, NULL, stacks[i].prefix, stacks[i].prefix - 1));
	json_end_object(json);
}

/* An inlined frame names the symbol that it is inlined into. Each function stands as one. */
static void write_frames(const struct firefox_tables *tables, struct json *json)
{
	const struct source_frame *frames = tables->sources.frames.items;
	const uint32_t *depths = tables->inline_depths.items;
	size_t count = tables->sources.frames.count;

	begin_table(json, "frameTable", count);
	firefox_column(json, "func", i, count, json_u64(json, NULL, frames[i].function));
	firefox_column(json, "line", i, count,
		       json_u64_if(json, NULL, frames[i].line, frames[i].line));
	firefox_column(json, "category", i, count,
		       json_u64(json, NULL, category_of(tables, frames[i].function)));
	firefox_column(json, "inlineDepth", i, count, json_u64(json, NULL, depths[i]));
	firefox_column(json, "nativeSymbol", i, count,
		       json_u64_if(json, NULL, depths[i], frames[i - depths[i]].function));
	write_constant(json, "subcategory", count, "0");
	write_constant(json, "address", count, "-1");
	write_constant(json, "innerWindowID", count, "0");
	write_constant(json, "column", count, "null");
	json_end_object(json);
}

static void write_function_names(struct firefox_tables *tables, struct json *json)
{
	firefox_column(
		json, "name", i, tables->sources.all.count,
		json_u64(json, NULL, firefox_string_index(tables, function_at(tables, i)->name)));
}

/* Unless @id is 0, its index; else @none. */
static void write_index(struct numbering *numbering, uint32_t id, const char *none,
			struct json *json)
{
	if (id)
		json_u64(json, NULL, numbering_add(numbering, id));
	else
		json_verbatim(json, NULL, none);
}

static void write_functions(struct firefox_tables *tables, struct numbering *binaries,
			    struct numbering *files, struct json *json)
{
	const struct source_function *functions = tables->sources.all.items;
	size_t count = tables->sources.all.count;

	begin_table(json, "funcTable", count);
	write_function_names(tables, json);
	firefox_column(json, "resource", i, count,
		       write_index(binaries, binary_at(tables, i), "-1", json));
	firefox_column(json, "source", i, count,
		       write_index(files, functions[i].file, "null", json));
	firefox_column(json, "lineNumber", i, count,
		       json_u64_if(json, NULL, functions[i].start_line, functions[i].start_line));
	write_constant(json, "columnNumber", count, "null");
	write_constant(json, "isJS", count, "false");
	write_constant(json, "relevantForJS", count, "false");
	json_end_object(json);

	begin_table(json, "nativeSymbols", count);
	write_function_names(tables, json);
	firefox_column(json, "libIndex", i, count,
		       write_index(binaries, binary_at(tables, i), "0", json));
	write_constant(json, "address", count, "0");
	write_constant(json, "functionSize", count, "null");
	json_end_object(json);
}

static void write_files(struct firefox_tables *tables, const id_vec *files, struct json *json)
{
	begin_table(json, "sources", files->count);
	firefox_column(json, "filename", i, files->count,
		       json_u64(json, NULL, firefox_string_index(tables, files->items[i])));
	write_constant(json, "id", files->count, "null");
	write_constant(json, "startLine", files->count, "1");
	write_constant(json, "startColumn", files->count, "1");
	write_constant(json, "sourceMapURL", files->count, "null");
	json_end_object(json);
}

static void write_resources(struct firefox_tables *tables, const id_vec *binaries,
			    struct json *json)
{
	struct code *code = &tables->sources.functions->catalog->code;

	begin_table(json, "resourceTable", binaries->count);
	firefox_column(json, "lib", i, binaries->count, json_u64(json, NULL, i));
	json_begin_array(json, "name");
	vec_for_each(binary, binaries)
		json_u64(json, NULL,
			 firefox_string_index(tables,
					      code_string(code, code_module_name(code, *binary))));
	json_end_array(json);
	firefox_column(json, "type", i, binaries->count, json_u64(json, NULL, RESOURCE_LIBRARY));
	write_constant(json, "host", binaries->count, "null");
	json_end_object(json);
}

static void write_library(const struct code *code, uint32_t id, struct json *json)
{
	const struct binary *binary = &code->binaries.items[id];
	char build_id[BUILD_ID_TEXT_SIZE];

	json_begin_object(json, NULL);
	firefox_text(json, "name", code_module_name(code, id));
	firefox_text(json, "debugName", code_module_name(code, id));
	firefox_text(json, "path", code_text(code, binary->path));
	firefox_text(json, "debugPath", code_text(code, binary->path));
	json_string(json, "arch", arch_name(code->arch));
	json_string(json, "breakpadId", "");
	json_string(json, "codeId",
		    binary->build_id.size && !binary->id_is_hash ?
			    build_id_text(&binary->build_id, build_id) :
			    NULL);
	json_end_object(json);
}

void firefox_tables_write(struct firefox_tables *tables, struct json *json)
{
	const struct code *code = &tables->sources.functions->catalog->code;
	scoped(numbering_fini) struct numbering binaries = { 0 }, files = { 0 };

	json_begin_object(json, "shared");
	write_stacks(tables, json);
	write_frames(tables, json);
	write_functions(tables, &binaries, &files, json);
	write_files(tables, &files.ids, json);
	write_resources(tables, &binaries.ids, json);
	firefox_column(json, "stringArray", i, tables->strings.ids.count,
		       firefox_text(json, NULL, code_text(code, tables->strings.ids.items[i])));
	json_end_object(json);
	firefox_column(json, "libs", i, binaries.ids.count,
		       write_library(code, binaries.ids.items[i], json));
}

void firefox_text(struct json *json, const char *key, const char *text)
{
	auto_free char *escaped = text_escaped(text);

	json_string(json, key, escaped);
}
