// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/symbolizer.h"

#include <inttypes.h>

#include "elf/dwarf/bounds.h"
#include "elf/dwarf/debug_info.h"
#include "elf/go/table.h"
#include "elf/kernel/kernel.h"
#include "elf/symbols/abc_names.h"
#include "elf/symbols/aliases.h"
#include "elf/symbols/folded.h"
#include "elf/symbols/given.h"
#include "elf/symbols/jit_code.h"
#include "elf/symbols/symtab.h"
#include "util/alloc.h"
#include "util/scope.h"

/* What has been opened for one binary. */
struct indexes {
	struct aliases aliases;
	struct bounds *bounds;
	struct debug_info *debug_info;
	struct go_table *go_table;
	bool tried_debug_info;
	bool tried_go_table;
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
	struct binaries *binaries;
	vec_of(struct indexes) indexes; /* by binary */
	vec_of(struct answers) answers; /* by frame */
	vec_of(struct location) locations;
	struct span_cache symbols; /* by a frame's binary and offset */
	id_vec display_names; /* by string */
	source_chain chain;
};

struct symbolizer *symbolizer_new(struct elf_files *files)
{
	struct symbolizer *symbolizer = alloc_one(struct symbolizer);

	symbolizer->code = files->lookup.code;
	symbolizer->files = files;
	symbolizer->binaries = files->binaries;
	return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	vec_for_each(indexes, &symbolizer->indexes) {
		aliases_fini(&indexes->aliases);
		bounds_free(indexes->bounds);
		go_table_free(indexes->go_table);
		map_fini(&indexes->symbols);
		debug_info_free(indexes->debug_info);
	}
	vec_fini(&symbolizer->indexes);
	vec_fini(&symbolizer->answers);
	span_cache_fini(&symbolizer->symbols);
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

static bool is_in_module(const struct code *code, const struct frame *frame)
{
	return is_kernel_module(code, code->symbols.items[frame->symbol].binary);
}

static bool place_in_module(struct elf_files *files, uint32_t symbol, struct file_address *out)
{
	const struct image *module;

	out->binary = files->lookup.code->symbols.items[symbol].binary;
	module = binaries_dwarf(files->binaries, out->binary);
	return module && kernel_module_address(files->kernel, symbol, module, &out->address);
}

/* False when no file can say anything about @frame. */
static bool place_frame(struct elf_files *files, const struct frame *frame,
			struct file_address *out)
{
	enum binary_kind kind = files->lookup.code->binaries.items[frame->binary].kind;
	const struct image *vmlinux;

	*out = (struct file_address){ .binary = frame->binary, .address = lookup_offset(frame) };
	if (frame->kind == FRAME_NAME || (kind == BINARY_KERNEL && files->lookup.options->live))
		return false;
	if (!frame->binary || kind == BINARY_ANONYMOUS || kind == BINARY_FOREIGN)
		return files->given && given_place(files->given, frame, out);
	if (kind != BINARY_KERNEL)
		return binaries_link_address(files->binaries, frame->binary, &out->address);
	if (is_in_module(files->lookup.code, frame))
		return place_in_module(files, frame->symbol, out);
	vmlinux = binaries_debug(files->binaries, frame->binary, REACH_DISK) ?:
			  binaries_image(files->binaries, frame->binary, REACH_DISK);
	return vmlinux && kernel_link_address(files->kernel, frame->binary, vmlinux, &out->address);
}

static bool function_bounds(struct symbolizer *symbolizer, const struct file_address *place,
			    uint64_t *start, uint64_t *end)
{
	struct indexes *indexes = vec_slot(&symbolizer->indexes, place->binary);
	const struct image *image =
		binaries_image(symbolizer->binaries, place->binary, REACH_NOWHERE);

	if (!indexes->bounds && image)
		indexes->bounds = bounds_new(image);
	return indexes->bounds && bounds_find(indexes->bounds, place->address, start, end);
}

/*
 * The function at @place. Its name is NULL if only the CFI knows of it. Every address in @same has that
 * answer too.
 */
static bool find_function(struct symbolizer *symbolizer, const struct file_address *place,
			  struct symtab_entry *out, struct address_span *same)
{
	const struct symtab *symtab = elf_files_symtab(symbolizer->files, place->binary);
	const struct symtab_entry *entry;
	bool bounded = false;

	*same = (struct address_span){ 0, symtab->is_final ? UINT64_MAX : 0 };
	entry = symtab_find(symtab, place->address, same);
	*out = (struct symtab_entry){ 0 };
	if (!entry || !entry->sized) {
		bounded = function_bounds(symbolizer, place, &out->start, &out->end);
		span_narrow(same, out->start, bounded ? out->end : 0);
	}
	/* A symbol with no size counts only if the CFI, or a full table, shows no function between. */
	if (entry &&
	    (entry->sized || (bounded ? out->start <= entry->start :
					!entry->partial || place->address == entry->start)))
		*out = *entry;
	return bounded || out->name;
}

/* @symbol has its binary and start already. */
static uint32_t function_symbol(struct symbolizer *symbolizer, struct symbol symbol,
				uint32_t binary, const struct symtab_entry *function)
{
	struct strings *strings = symbolizer->code->strings;
	auto_free char *folded = NULL;

	if (!function->name)
		return stand_in(symbolizer, symbol.binary, symbol.start);
	folded = aliases_folded_name(&vec_slot(&symbolizer->indexes, binary)->aliases,
				     symbolizer->binaries, binary,
				     elf_files_symtab(symbolizer->files, binary), function);
	if (folded)
		return add_symbol(symbolizer, symbol, folded);
	symbol.name = strings_intern_bytes(strings, function->name,
					   strcspn(function->name, function->is_plt ? "" : "@"));
	symbol.file = function->file ? strings_intern(strings, function->file) : 0;
	return code_symbol(symbolizer->code, &symbol);
}

static uint32_t name_from_files(struct symbolizer *symbolizer, const struct frame *frame)
{
	struct symbol symbol = { .start = SYMBOL_START_UNKNOWN };
	uint64_t offset = lookup_offset(frame), key;
	const struct span_slot *near = span_cache_find(&symbolizer->symbols, frame->binary, offset);
	struct symtab_entry function;
	struct file_address place;
	struct address_span same;
	struct map *known;
	uint32_t id;

	if (near)
		return near->answer;
	if (!place_frame(symbolizer->files, frame, &place))
		return 0;
	symbol.binary = frame->binary ? frame->binary : place.binary;
	if (place.external) {
		external_find(place.external, place.address, &symbolizer->chain);
		symbol.name = symbolizer->chain.count ? vec_last(&symbolizer->chain)->function : 0;
		return symbol.name ? code_symbol(symbolizer->code, &symbol) : 0;
	}
	if (!find_function(symbolizer, &place, &function, &same))
		return 0;
	symbol.start = offset - (place.address - function.start);
	if (!frame->binary && !function.name)
		symbol.start = function.start -
			       symbolizer->code->binaries.items[place.binary].address_bias;
	vec_extend(&symbolizer->indexes, place.binary + 1); /* so that nothing below moves it */
	known = &vec_slot(&symbolizer->indexes, symbol.binary)->symbols;
	key = 2 * function.start + (function.name != NULL);
	id = map_get(known, key);
	if (!id) {
		id = function_symbol(symbolizer, symbol, place.binary, &function);
		map_set(known, key, id);
	}
	if (frame->binary && symbolizer->code->binaries.items[frame->binary].kind == BINARY_FILE &&
	    same.start < same.end)
		span_cache_set(&symbolizer->symbols, frame->binary, offset,
			       (struct address_span){ same.start - place.address + offset,
						      same.end - place.address + offset },
			       id);
	return id;
}

/*
 * Whether a stored name such as "libfoo.so+0x4a10" is the best there is. If one starts before its
 * frame, the recorder had the binary and tried its dynamic symbols: only a .symtab can add more.
 */
static bool stand_in_is_final(struct symbolizer *symbolizer, const struct frame *frame)
{
	const struct symbol *stored = &symbolizer->code->symbols.items[frame->symbol];
	struct indexes *indexes = vec_slot(&symbolizer->indexes, frame->binary);
	const struct image *image;

	if (!frame->symbol || !frame->binary)
		return false;
	indexes->recorder_had_file |= stored->start < frame->offset;
	if (!indexes->recorder_had_file ||
	    binaries_debug(symbolizer->binaries, frame->binary, REACH_NETWORK))
		return false;
	image = binaries_image(symbolizer->binaries, frame->binary, REACH_DISK);
	return image && !image->has_symtab;
}

/* A jitdump also gives @frame its line. */
static uint32_t find_name(struct symbolizer *symbolizer, struct frame *frame)
{
	enum binary_kind kind = symbolizer->code->binaries.items[frame->binary].kind;
	struct elf_files *files = symbolizer->files;
	const struct range *found = NULL;
	uint32_t symbol;

	if (frame->kind == FRAME_NAME)
		return frame->symbol ?: stand_in(symbolizer, frame->binary, SYMBOL_START_UNKNOWN);
	if (kind == BINARY_ABC)
		return abc_names_symbol(files->abc, frame) ?:
			       stand_in(symbolizer, frame->binary, frame->offset);
	if (kind == BINARY_KERNEL)
		found = kernel_names_find(files->kernel, frame->binary, lookup_offset(frame));
	else if (kind == BINARY_ANONYMOUS && jit_code_name(files->jit, frame))
		return frame->symbol;
	else if (kind == BINARY_FILE && stand_in_is_final(symbolizer, frame))
		return frame->symbol;
	if (found)
		return kernel_symbol(files->kernel, frame->binary, found);
	symbol = name_from_files(symbolizer, frame) ?: frame->symbol;
	return symbol ?: stand_in(symbolizer, frame->binary, frame->offset);
}

/* A stored name needs no file, but the user should hear if that has been rebuilt since. */
static void check_file(struct elf_files *files, const struct frame *frame)
{
	struct file_address place;

	if (files->lookup.code->binaries.items[frame->binary].kind == BINARY_FOREIGN)
		place_frame(files, frame, &place);
	else
		binaries_image(files->binaries, frame->binary, REACH_DISK);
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
	if (!frame.symbol || code->symbols.items[frame.symbol].synthetic) {
		frame.symbol = find_name(symbolizer, &frame);
		code->frames.items[frame_id] = frame;
	} else if (frame.kind != FRAME_NAME) {
		check_file(symbolizer->files, &frame);
	}
	return code->frames.items[frame_id].symbol;
}

uint32_t symbolizer_name_late(struct symbolizer *symbolizer, uint32_t frame_id)
{
	struct frame frame = symbolizer->code->frames.items[frame_id];

	return jit_code_name(symbolizer->files->jit, &frame) ?
		       code_frame(symbolizer->code, &frame) :
		       0;
}

static struct debug_info *debug_info_of(struct symbolizer *symbolizer, uint32_t binary)
{
	struct indexes *indexes = vec_slot(&symbolizer->indexes, binary);

	if (!indexes->tried_debug_info) {
		const struct image *image = binaries_dwarf(symbolizer->binaries, binary);

		indexes->debug_info =
			image ? debug_info_new(&symbolizer->files->lookup, binary, image) : NULL;
		indexes->tried_debug_info = true;
	}
	return indexes->debug_info;
}

/* Go's own table survives stripping, and unlike its DWARF needs no inflating. */
static bool find_go_chain(struct symbolizer *symbolizer, const struct file_address *place)
{
	struct indexes *indexes = vec_slot(&symbolizer->indexes, place->binary);

	if (!indexes->tried_go_table) {
		const struct image *image =
			binaries_image(symbolizer->binaries, place->binary, REACH_DISK);

		indexes->go_table = image ? go_table_new(image->elf) : NULL;
		indexes->tried_go_table = true;
	}
	return go_table_chain(indexes->go_table, place->address, symbolizer->code->strings,
			      &symbolizer->chain);
}

bool symbolizer_shows_inlined(const struct symbolizer *symbolizer)
{
	return !symbolizer->files->lookup.options->no_inline;
}

static void find_chain(struct symbolizer *symbolizer, const struct frame *frame, bool lines)
{
	struct debug_info *info;
	struct file_address place;

	symbolizer->chain.count = 0;
	if ((!lines && !symbolizer_shows_inlined(symbolizer)) ||
	    !place_frame(symbolizer->files, frame, &place))
		return;
	if (place.external)
		external_find(place.external, place.address, &symbolizer->chain);
	else if (!find_go_chain(symbolizer, &place) &&
		 (info = debug_info_of(symbolizer, place.binary)))
		debug_info_find(info, place.address, lines, &symbolizer->chain);
}

static void add_locations(struct symbolizer *symbolizer, const struct frame *frame)
{
	struct code *code = symbolizer->code;
	struct location outermost = { frame->symbol, frame->file, frame->line, 0 };
	struct symbol inlined = { .binary = code->symbols.items[frame->symbol].binary,
				  .start = SYMBOL_START_UNKNOWN };

	vec_for_each(step, &symbolizer->chain) {
		struct location location = { frame->symbol, step->file, step->line,
					     step->start_line };

		if (step == vec_last(&symbolizer->chain)) {
			outermost = step->file ? location : outermost;
		} else if (step->function && symbolizer_shows_inlined(symbolizer)) {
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
	/* The last location is the frame's own symbol, which changes if that is named late. */
	if (!answers->location_count || (lines && !answers->has_lines) ||
	    symbolizer->locations.items[answers->first_location + answers->location_count - 1]
			    .symbol != symbolizer->code->frames.items[frame_id].symbol) {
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

/* A dSYM has no code. */
static bool read_macho_code(const struct file_address *place, struct machine_code *out)
{
	const struct program_text *text = place->text;

	if (text->code)
		*out = (struct machine_code){ text->arch,
					      text->code + (place->address - text->start),
					      .size = text->end - place->address };
	return text->code;
}

static bool read_code(struct symbolizer *symbolizer, const struct file_address *place,
		      struct machine_code *out)
{
	const struct image *image =
		binaries_image(symbolizer->binaries, place->binary, REACH_NETWORK) ?:
			binaries_debug(symbolizer->binaries, place->binary, REACH_NOWHERE);
	struct symtab_entry function;
	struct stat status;

	if (!image || !image_has_code(image))
		return false;
	out->arch = image->arch;
	out->built = image->path && !stat(image->path, &status) ? status.st_mtime : 0;
	out->is_function = find_function(symbolizer, place, &function, &(struct address_span){ 0 });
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
	struct file_address place;

	*out = (struct machine_code){ 0 };
	frame.kind = FRAME_PC;
	if (is_in_module(code, &frame)) {
		error_set(why, ENOTSUP,
			  "a module's code changes as it is loaded, and is not shown");
		return false;
	}
	if (place_frame(symbolizer->files, &frame, &place) &&
	    (place.external ? read_macho_code(&place, out) : read_code(symbolizer, &place, out)))
		return true;
	if (binary.kind == BINARY_KERNEL)
		error_set(why, ENOENT, "the kernel's code is not in a recording; give --vmlinux");
	else if (binary.kind == BINARY_ABC)
		error_set(why, ENOTSUP, "the samples of an .aspt file are placed only by method");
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
		auto_free char *readable = folded_demangle(code_text(code, name));

		*shown = readable ? code_string(code, readable) : name;
	}
	return *shown;
}
