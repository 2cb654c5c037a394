// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/symbolizer.h"

#include <inttypes.h>

#include "elf/dwarf/bounds.h"
#include "elf/dwarf/debug_info.h"
#include "elf/symbols/demangle.h"
#include "elf/symbols/given.h"
#include "util/alloc.h"
#include "util/scope.h"

/* What has been opened for one binary. */
struct indexes {
	struct bounds *bounds;
	struct debug_info *debug_info;
	bool tried_debug_info;
	bool recorder_had_file;
	struct map symbols; /* by twice the function's address, plus one if it has a name */
};

/* What has been worked out for one frame. */
struct answers {
	uint32_t first_location;
	uint32_t location_count : 30;
	uint32_t has_lines : 1;
	uint32_t named : 1;
};

struct symbolizer {
	struct code *code;
	struct elf_files *files;
	vec_of(struct indexes) indexes; /* by binary */
	vec_of(struct answers) answers; /* by frame */
	vec_of(struct location) locations;
	id_vec display_names; /* by string */
	source_chain chain;
};

struct symbolizer *symbolizer_new(struct elf_files *files)
{
	struct symbolizer *symbolizer = alloc_one(struct symbolizer);

	symbolizer->code = files->code;
	symbolizer->files = files;
	return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	vec_for_each(indexes, &symbolizer->indexes) {
		bounds_free(indexes->bounds);
		map_fini(&indexes->symbols);
		debug_info_free(indexes->debug_info);
	}
	vec_fini(&symbolizer->indexes);
	vec_fini(&symbolizer->answers);
	vec_fini(&symbolizer->locations);
	vec_fini(&symbolizer->display_names);
	vec_fini(&symbolizer->chain);
	free(symbolizer);
}

static uint32_t add_symbol(struct symbolizer *symbolizer, struct symbol symbol, const char *name)
{
	symbol.name = code_string(symbolizer->code, name);
	return code_symbol(symbolizer->code, &symbol);
}

/* "BINARY+0xADDRESS" for the code that starts at the offset @start. */
static uint32_t stand_in(struct symbolizer *symbolizer, uint32_t binary, uint64_t start)
{
	struct code *code = symbolizer->code;
	const struct binary *entry = &code->binaries.items[binary];
	struct symbol symbol = { .binary = binary, .synthetic = true, .start = start };
	auto_free char *name = NULL;

	if (!binary || start == SYMBOL_START_UNKNOWN) {
		symbol.start = SYMBOL_START_UNKNOWN;
		return add_symbol(symbolizer, symbol, NAME_UNKNOWN);
	}
	name = alloc_printf("%s+0x%" PRIx64, code_module_name(code, binary),
			    start + (entry->kind == BINARY_FOREIGN ? 0 : entry->address_bias));
	return add_symbol(symbolizer, symbol, name);
}

static bool function_bounds(struct symbolizer *symbolizer, const struct place *place,
			    uint64_t *start, uint64_t *end)
{
	struct indexes *indexes = vec_slot(&symbolizer->indexes, place->of->id);

	if (!indexes->bounds && place->of->binary)
		indexes->bounds = bounds_new(place->of->binary);
	return indexes->bounds && bounds_find(indexes->bounds, place->address, start, end);
}

/* The function at @place. Its name is NULL if only the CFI knows of it. */
static bool find_function(struct symbolizer *symbolizer, const struct place *place,
			  struct symtab_entry *out)
{
	const struct symtab_entry *entry =
		symtab_find(elf_files_symtab(symbolizer->files, place->of), place->address);
	bool bounded;

	*out = (struct symtab_entry){ 0 };
	bounded = !(entry && entry->sized) &&
		  function_bounds(symbolizer, place, &out->start, &out->end);
	/* A symbol without a size reaches no further than there is evidence for. */
	if (entry &&
	    (entry->sized || (bounded ? out->start <= entry->start :
					!entry->partial || place->address == entry->start)))
		*out = *entry;
	return bounded || out->name;
}

/* @symbol has its binary and start already. */
static uint32_t function_symbol(struct symbolizer *symbolizer, struct symbol symbol,
				const struct symtab_entry *function)
{
	struct strings *strings = symbolizer->code->strings;

	if (!function->name)
		return stand_in(symbolizer, symbol.binary, symbol.start);
	symbol.name = strings_intern_bytes(strings, function->name,
					   strcspn(function->name, function->is_plt ? "" : "@"));
	symbol.file = function->file ? strings_intern(strings, function->file) : 0;
	return code_symbol(symbolizer->code, &symbol);
}

static uint32_t name_from_files(struct symbolizer *symbolizer, const struct frame *frame)
{
	struct symbol symbol = { .start = SYMBOL_START_UNKNOWN };
	struct symtab_entry function;
	struct place place;
	struct map *known;
	uint64_t key;

	if (!place_frame(symbolizer->files, frame, &place))
		return 0;
	symbol.binary = frame->binary ? frame->binary : place.of->id;
	if (place.external) {
		external_find(place.external, place.address, &symbolizer->chain);
		symbol.name = symbolizer->chain.count ? vec_last(&symbolizer->chain)->function : 0;
		return symbol.name ? code_symbol(symbolizer->code, &symbol) : 0;
	}
	if (!find_function(symbolizer, &place, &function))
		return 0;
	symbol.start = lookup_offset(frame) - (place.address - function.start);
	if (!frame->binary && !function.name)
		symbol.start =
			function.start - binary_entry(symbolizer->files, place.of)->address_bias;
	known = &vec_slot(&symbolizer->indexes, symbol.binary)->symbols;
	key = 2 * function.start + (function.name != NULL);
	if (!map_get(known, key))
		map_set(known, key, function_symbol(symbolizer, symbol, &function));
	return map_get(known, key);
}

static uint32_t name_in_kernel(struct symbolizer *symbolizer, const struct frame *frame)
{
	struct kernel_symbol found;

	if (!kernel_names_find(symbolizer->files, frame->binary, lookup_offset(frame), &found))
		return 0;
	return add_symbol(symbolizer,
			  (struct symbol){ .binary = frame->binary, .start = found.start },
			  found.name);
}

static uint32_t name_in_jit_code(struct symbolizer *symbolizer, const struct frame *frame)
{
	struct jit_map *map = elf_files_jit_map(symbolizer->files, frame->binary);
	const struct range *found = jit_map_find(map, lookup_offset(frame));

	if (!found)
		return 0;
	return add_symbol(symbolizer,
			  (struct symbol){ .binary = frame->binary, .start = found->start },
			  found->name);
}

/*
 * A stand-in that starts before its frame was made from the binary's CFI, so the binary's dynamic
 * symbols have been tried already. Only a full table can do better.
 */
static bool stand_in_is_final(struct symbolizer *symbolizer, const struct frame *frame)
{
	const struct symbol *stored = &symbolizer->code->symbols.items[frame->symbol];
	struct binary_files *of = elf_files_of(symbolizer->files, frame->binary);
	struct indexes *indexes = vec_slot(&symbolizer->indexes, frame->binary);

	if (!frame->symbol || !frame->binary)
		return false;
	indexes->recorder_had_file |= stored->start < frame->offset;
	return indexes->recorder_had_file &&
	       !elf_files_debug_image(symbolizer->files, of, REACH_NETWORK) && of->binary &&
	       !of->has_full_symbols;
}

static uint32_t find_name(struct symbolizer *symbolizer, const struct frame *frame)
{
	enum binary_kind kind = symbolizer->code->binaries.items[frame->binary].kind;
	uint32_t symbol = 0;

	if (frame->kind == FRAME_NAME)
		return frame->symbol ?: stand_in(symbolizer, frame->binary, SYMBOL_START_UNKNOWN);
	if (kind == BINARY_KERNEL)
		symbol = name_in_kernel(symbolizer, frame);
	else if (kind == BINARY_ANONYMOUS)
		symbol = name_in_jit_code(symbolizer, frame);
	else if (kind == BINARY_FILE && stand_in_is_final(symbolizer, frame))
		symbol = frame->symbol;
	if (!symbol)
		symbol = name_from_files(symbolizer, frame);
	if (!symbol)
		symbol = frame->symbol;
	return symbol ? symbol : stand_in(symbolizer, frame->binary, frame->offset);
}

/* A stored name needs no file, but the user should hear if that has been rebuilt since. */
static void check_file(struct elf_files *files, const struct frame *frame)
{
	struct binary_files *of = elf_files_of(files, frame->binary);
	struct place place;

	if (binary_entry(files, of)->kind == BINARY_FOREIGN)
		place_frame(files, frame, &place);
	else
		elf_files_image(files, of, REACH_DISK);
}

uint32_t symbolizer_symbol(struct symbolizer *symbolizer, uint32_t frame_id)
{
	struct code *code = symbolizer->code;
	struct answers *answers = vec_slot(&symbolizer->answers, frame_id);
	struct frame frame = code->frames.items[frame_id];

	if (answers->named)
		return frame.symbol;
	answers->named = true;
	symbolizer->files->looked_up = true;
	if (!frame.symbol || code->symbols.items[frame.symbol].synthetic)
		code->frames.items[frame_id].symbol = find_name(symbolizer, &frame);
	else if (frame.kind != FRAME_NAME)
		check_file(symbolizer->files, &frame);
	return code->frames.items[frame_id].symbol;
}

static struct debug_info *debug_info_of(struct symbolizer *symbolizer, struct binary_files *of)
{
	struct indexes *indexes = vec_slot(&symbolizer->indexes, of->id);

	if (!indexes->tried_debug_info) {
		const struct image *image = elf_files_dwarf_image(symbolizer->files, of);

		indexes->debug_info = image ? debug_info_new(symbolizer->files, image) : NULL;
		indexes->tried_debug_info = true;
	}
	return indexes->debug_info;
}

static void find_chain(struct symbolizer *symbolizer, const struct frame *frame, bool lines)
{
	struct debug_info *info;
	struct place place;

	symbolizer->chain.count = 0;
	if ((!lines && symbolizer->files->options->no_inline) ||
	    !place_frame(symbolizer->files, frame, &place))
		return;
	if (place.external)
		external_find(place.external, place.address, &symbolizer->chain);
	else if ((info = debug_info_of(symbolizer, place.of)))
		debug_info_find(info, place.address, lines, &symbolizer->chain);
}

static void add_locations(struct symbolizer *symbolizer, const struct frame *frame)
{
	struct code *code = symbolizer->code;
	struct location outermost = { frame->symbol, frame->file, frame->line };
	struct symbol inlined = { .binary = code->symbols.items[frame->symbol].binary,
				  .start = SYMBOL_START_UNKNOWN };

	vec_for_each(step, &symbolizer->chain) {
		struct location location = { frame->symbol, step->file, step->line };

		if (step == vec_last(&symbolizer->chain)) {
			outermost = step->file ? location : outermost;
		} else if (step->function && !symbolizer->files->options->no_inline) {
			inlined.name = step->function;
			location.symbol = code_symbol(code, &inlined);
			vec_push(&symbolizer->locations, location);
		}
	}
	vec_push(&symbolizer->locations, outermost);
}

size_t symbolizer_locations(struct symbolizer *symbolizer, uint32_t frame_id, bool lines,
			    const struct location **out)
{
	struct answers *answers;

	symbolizer_symbol(symbolizer, frame_id);
	answers = &symbolizer->answers.items[frame_id];
	if (!answers->location_count || (lines && !answers->has_lines)) {
		struct frame frame = symbolizer->code->frames.items[frame_id];

		find_chain(symbolizer, &frame, lines);
		answers->first_location = symbolizer->locations.count;
		add_locations(symbolizer, &frame);
		answers->location_count = symbolizer->locations.count - answers->first_location;
		answers->has_lines = lines;
	}
	*out = &symbolizer->locations.items[answers->first_location];
	return answers->location_count;
}

static bool read_code(struct symbolizer *symbolizer, const struct place *place,
		      struct machine_code *out)
{
	const struct image *image =
		elf_files_image(symbolizer->files, place->of, REACH_NETWORK) ?: place->of->debug;
	struct symtab_entry function;
	struct stat status;

	if (!image || !image_has_code(image))
		return false;
	out->arch = image_arch(image);
	out->built = image->path && !stat(image->path, &status) ? status.st_mtime : 0;
	out->is_function = find_function(symbolizer, place, &function);
	out->frame_at = out->is_function ? place->address - function.start : 0;
	out->bytes = image_bytes_at(image, place->address - out->frame_at, &out->size);
	if (out->is_function)
		out->size = MIN(out->size, function.end - function.start);
	return out->bytes && out->frame_at < out->size;
}

bool symbolizer_code(struct symbolizer *symbolizer, uint32_t frame_id, struct machine_code *out,
		     struct error *why)
{
	const struct code *code = symbolizer->code;
	struct frame frame = code->frames.items[frame_id];
	struct binary binary = code->binaries.items[frame.binary];
	struct place place;

	*out = (struct machine_code){ 0 };
	frame.kind = FRAME_PC;
	if (place_frame(symbolizer->files, &frame, &place) &&
	    (place.external ? given_code(symbolizer->files->given, place.address, out) :
			      read_code(symbolizer, &place, out)))
		return true;
	if (binary.kind == BINARY_KERNEL)
		error_set(why, ENOENT, "the kernel's code is not in a recording; give --vmlinux");
	else if (binary.kind == BINARY_ANONYMOUS)
		error_set(why, ENOENT, "code that was generated at run time is not in a recording");
	else
		error_set(why, ENOENT,
			  "%s was not found; give it with --binary, --symfs or --debug-dir",
			  frame.binary ? code_text(code, binary.path) : "the binary");
	return false;
}

uint32_t symbolizer_display_name(struct symbolizer *symbolizer, uint32_t symbol)
{
	struct code *code = symbolizer->code;
	uint32_t name = code->symbols.items[symbol].name;
	uint32_t *shown = vec_slot(&symbolizer->display_names, name);

	if (!*shown) {
		auto_free char *readable = demangle(code_text(code, name));

		*shown = readable ? code_string(code, readable) : name;
	}
	return *shown;
}
