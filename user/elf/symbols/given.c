// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/given.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "elf/locate/process_files.h"
#include "elf/locate/slide.h"
#include "elf/locate/text_copy.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

/* Keeps its binary apart from a mapped one with the same path. */
#define INSTANCE_GIVEN (UINT32_MAX - 1)

#define SMALLEST_PAGE 4096
#define LARGEST_PAGE 65536

/* Where a process seems to have unpacked the file. */
struct unpacking {
	uint64_t slide;
	bool is_found;
	bool is_ambiguous; /* more than one of its mappings fits */
};

struct given {
	const struct lookup *lookup;
	char *path;
	struct image *image; /* an ELF file, or else: */
	void *macho;
	size_t macho_size;
	program_text_vec programs; /* several in a universal file */
	const struct program_text *text; /* the one that ran */

	uint32_t binary;
	bool is_used; /* or refused with a warning */
	struct external *external;
	bool has_slide;
	uint64_t slide;
	size_t frames_at_last_try;

	char *real_path;
	vec_of(struct unpacking) unpackings; /* by the process's anonymous binary */
	bool is_mapped; /* as a file, so anonymous code is something else */
};

static void describe_elf(struct given *given)
{
	const struct image *image = given->image;
	struct program_text text = { .id = image->build_id };
	GElf_Phdr first, code;
	size_t size = 0;

	if (!segment_of_type(image->elf, PT_LOAD, 0, &first) ||
	    !segment_of_type(image->elf, PT_LOAD, PF_X, &code))
		return;
	text.arch = image->arch;
	text.base = first.p_vaddr - first.p_offset;
	text.start = code.p_vaddr;
	text.end = code.p_vaddr + code.p_memsz;
	text.code = image_bytes_at(image, text.start, &size);
	if (size < code.p_memsz)
		text.code = NULL;
	vec_push(&given->programs, text);
}

static void map_macho(struct given *given)
{
	struct stat status;
	auto_close int fd = open_regular(given->path, &status);
	void *data =
		fd < 0 ? MAP_FAILED : mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (data == MAP_FAILED) {
		alloc_check_errno();
		return;
	}
	given->macho = data;
	given->macho_size = status.st_size;
	macho_read(data, status.st_size, &given->programs);
}

struct given *given_open(const struct lookup *lookup, struct error *err)
{
	struct given *given = alloc_one(struct given);
	const char *path = lookup->options->binary;

	given->lookup = lookup;
	given->path = macho_resolve_bundle(path);
	given->image = image_open(given->path);
	if (given->image)
		describe_elf(given);
	else
		map_macho(given);
	if (given->programs.count)
		return given;
	given_free(given);
	error_set(
		err, ENOEXEC,
		"--binary %s: not a linked ELF or 64-bit Mach-O file, nor a dSYM folder; give the program that ran",
		path);
	return NULL;
}

void given_free(struct given *given)
{
	if (!given)
		return;
	external_free(given->external);
	image_free(given->image);
	if (given->macho)
		munmap(given->macho, given->macho_size);
	vec_fini(&given->programs);
	vec_fini(&given->unpackings);
	free(given->real_path);
	free(given->path);
	free(given);
}

static const struct program_text *choose_program(const struct given *given, const struct code *code)
{
	const struct program_text *chosen = given->programs.items;

	vec_for_each(text, &given->programs) {
		vec_for_each(binary, &code->binaries) {
			if (build_id_matches(&text->id, &binary->build_id))
				return text;
		}
		if (text->arch == code->arch)
			chosen = text;
	}
	return chosen;
}

static bool is_same_name(const struct given *given, uint32_t id)
{
	return !strcmp(file_base_name(given->path), code_module_name(given->lookup->code, id));
}

static bool is_same_program(struct given *given, uint32_t id)
{
	const struct binary *binary = &given->lookup->code->binaries.items[id];
	bool same_name = is_same_name(given, id);

	if (given->image || !binary->build_id.size || !given->text->id.size)
		return same_name || given->lookup->options->has_slide;
	if (build_id_equal(&given->text->id, &binary->build_id))
		return true;
	if (same_name) {
		auto_free char *message =
			describe_mismatch(given->path, "UUID", &given->text->id, &binary->build_id);

		warnings_add(given->lookup->warnings, "%s", message);
		given->is_used = true;
	}
	return false;
}

static bool find_slide(struct given *given)
{
	const struct code *code = given->lookup->code;

	for (uint32_t id = 1; id < code->binaries.count; id++) {
		if (code->binaries.items[id].kind == BINARY_FOREIGN && is_same_program(given, id)) {
			given->slide = code->binaries.items[id].address_bias - given->text->base;
			return true;
		}
	}
	given->slide = 0;
	if (given->image && given->image->header.e_type == ET_EXEC)
		return true;
	if (!slide_infer(given->text, code, &given->slide))
		return false;
	warnings_add(given->lookup->warnings,
		     "assumed --slide 0x%" PRIx64 " for %s, which fits the addresses best",
		     given->slide, given->path);
	return true;
}

/* The slide at which @map would be just the file's text, or just all its segments. */
static bool fit_mapping(const struct image *image, const struct mapping *map, uint64_t page,
			uint64_t *slide)
{
	struct area text, whole = { .start = UINT64_MAX };
	GElf_Phdr segment;

	*slide = 0;
	if (!text_copy_area(image, 0, page, &text))
		return false;
	if (image->header.e_type == ET_EXEC)
		return map->start <= text.start && text.end <= map->end;
	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		whole.start = MIN(whole.start, segment.p_vaddr / page * page);
		whole.end = MAX(whole.end, roundup(segment.p_vaddr + segment.p_memsz, page));
	}
	if (map->end - map->start == whole.end - whole.start)
		text = whole;
	*slide = map->start - text.start;
	return map->end - map->start == text.end - text.start;
}

/* The size of the pages with which @map fits, or 0. */
static uint64_t fit_any_page(const struct image *image, const struct mapping *map, uint64_t *slide)
{
	for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4) {
		if (fit_mapping(image, map, page, slide))
			return page;
	}
	return 0;
}

bool given_fits_memfd(const struct given *given, const struct mapping *map, uint32_t binary)
{
	uint64_t slide;

	return given->image && !strncmp(map->path, MEMFD_PREFIX, strlen(MEMFD_PREFIX)) &&
	       !given->lookup->code->binaries.items[binary].build_id.size &&
	       !is_same_name(given, binary) && fit_any_page(given->image, map, &slide);
}

static bool rewrite_as_file(struct given *given, const struct area *text, struct mapping *map)
{
	struct stat status;

	given->real_path = given->real_path ?: realpath(given->path, NULL);
	if (!given->real_path || stat(given->real_path, &status) < 0)
		return false;
	*map = (struct mapping){ .start = text->start,
				 .end = text->end,
				 .file_offset = text->start - text->bias,
				 .path = given->real_path,
				 .inode = status.st_ino };
	given->is_used = true;
	return true;
}

bool given_claim(struct given *given, struct event *event)
{
	struct mapping *map = &event->map;
	const struct binary *binary = &given->lookup->code->binaries.items[map->binary];
	enum text_match match = TEXT_UNKNOWN;
	struct unpacking *unpacking;
	uint64_t page, slide;
	struct area text;

	if (!given->image)
		return false;
	given->is_mapped |= binary->kind == BINARY_FILE &&
			    (given->image->build_id.size ?
				     build_id_matches(&given->image->build_id, &binary->build_id) :
				     is_same_name(given, map->binary));
	page = binary->kind == BINARY_ANONYMOUS ? fit_any_page(given->image, map, &slide) : 0;
	if (!page)
		return false;
	if (given->lookup->options->live && text_copy_area(given->image, slide, page, &text))
		match = text_copy_compare(event->pid, event->time_ns, given->image, &text);
	if (match != TEXT_UNKNOWN)
		return match == TEXT_SAME && rewrite_as_file(given, &text, map);
	unpacking = vec_slot(&given->unpackings, map->binary);
	unpacking->is_ambiguous |= unpacking->is_found && unpacking->slide != slide;
	unpacking->is_found = true;
	unpacking->slide = slide;
	return false;
}

static bool unpacked_address(struct given *given, uint32_t binary, uint64_t *address)
{
	const struct unpacking *unpacking = vec_slot(&given->unpackings, binary);

	if (given->is_mapped || !unpacking->is_found)
		return false;
	if (unpacking->is_ambiguous) {
		warnings_add(
			given->lookup->warnings,
			"%s fits more than one anonymous mapping of a process, so it names none there; give --slide",
			given->path);
		given->is_used = true;
		return false;
	}
	*address -= unpacking->slide;
	if (*address - given->text->start < given->text->end - given->text->start)
		warnings_add(
			given->lookup->warnings,
			"assumed that %s was unpacked into the anonymous mapping that fits it; %s",
			given->path,
			given->lookup->options->live ?
				"its process had ended or may not be read, so its callers are missing" :
				"'record --binary' checks that, and finds its callers");
	return true;
}

static bool link_address(struct given *given, const struct frame *frame, uint64_t *address)
{
	const struct code *code = given->lookup->code;
	const struct binary *binary = &code->binaries.items[frame->binary];

	if (binary->kind == BINARY_FOREIGN && !is_same_program(given, frame->binary))
		return false;
	*address = lookup_offset(frame);
	if (given->lookup->options->has_slide) {
		*address += binary->address_bias - given->lookup->options->slide;
		return true;
	}
	if (binary->kind == BINARY_ANONYMOUS)
		return unpacked_address(given, frame->binary, address);
	if (frame->binary) {
		*address += given->text->base;
		return binary->kind == BINARY_FOREIGN;
	}
	/* Some commands name frames while they read, so try again each time the frames double. */
	if (!given->has_slide && code->frames.count > 2 * given->frames_at_last_try) {
		given->frames_at_last_try = code->frames.count;
		given->has_slide = find_slide(given);
	}
	*address -= given->slide;
	return given->has_slide;
}

static void start_using(struct given *given)
{
	struct binary binary = { .kind = given->image ? BINARY_FILE : BINARY_FOREIGN,
				 .path = code_string(given->lookup->code, given->path),
				 .build_id = given->text->id,
				 .instance = INSTANCE_GIVEN };

	given->binary = code_binary(given->lookup->code, &binary);
	if (!given->image)
		given->external = external_new(given->lookup, given->path, given->text->arch);
	given->is_used = true;
}

bool given_place(struct given *given, const struct frame *frame, struct file_address *out)
{
	if (!given->binary)
		given->text = choose_program(given, given->lookup->code);
	if (!link_address(given, frame, &out->address) || out->address < given->text->start ||
	    out->address >= given->text->end)
		return false;
	if (!given->binary)
		start_using(given);
	out->binary = given->binary;
	out->text = given->text;
	out->external = given->external;
	return given->image || given->external;
}

/* The first program in the input is the likeliest to be the one that was meant. */
static const struct binary *first_program(const struct code *code)
{
	vec_for_each(binary, &code->binaries) {
		if (binary->build_id.size &&
		    (binary->kind == BINARY_FILE || binary->kind == BINARY_FOREIGN))
			return binary;
	}
	return NULL;
}

void given_explain_unused(const struct given *given)
{
	const struct binary *program = first_program(given->lookup->code);
	auto_free char *message = NULL;

	if (given->is_used)
		return;
	if (given->lookup->options->has_slide && !program)
		message = alloc_printf(
			"%s is not used: with --slide 0x%" PRIx64
			", no address falls in its code; the slide is the load address less 0x%" PRIx64,
			given->path, given->lookup->options->slide, given->programs.items[0].base);
	else if (given->frames_at_last_try && !program)
		message = alloc_printf(
			"%s is not used: the input does not show where it was loaded; give --slide",
			given->path);
	else if (program)
		message = describe_mismatch(given->path, given->image ? "build id" : "UUID",
					    &given->programs.items[0].id, &program->build_id);
	else
		message = alloc_printf("%s is not used: the input has no binary of that name",
				       given->path);
	warnings_add(given->lookup->warnings, "%s", message);
}
