// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/files.h"

#include "elf/kernel/kernel.h"
#include "elf/symbols/abc_names.h"
#include "elf/symbols/given.h"
#include "elf/symbols/jit_code.h"
#include "elf/symbols/symtab.h"
#include "util/alloc.h"
#include "util/scope.h"

struct elf_files *elf_files_new(struct code *code, const struct facts *facts, warning_vec *warnings,
				const struct lookup_options *options, struct error *err)
{
	auto_free struct elf_files *files = alloc_one(struct elf_files);

	files->lookup = (struct lookup){ code, facts, warnings, options };
	if (lookup_check(options, err) < 0 ||
	    (options->binary && !abc_may_be_in(options->binary) &&
	     !is_module_path(options->binary) && !(files->given = given_open(&files->lookup, err))))
		return NULL;
	files->binaries = binaries_new(&files->lookup);
	files->kernel = kernel_names_new(&files->lookup);
	files->jit = jit_code_new(&files->lookup);
	files->abc = abc_names_new(&files->lookup);
	return take_pointer(&files);
}

void elf_files_free(struct elf_files *files)
{
	if (!files)
		return;
	vec_for_each(symtab, &files->symtabs)
		symtab_fini(symtab);
	vec_fini(&files->symtabs);
	binaries_free(files->binaries);
	kernel_names_free(files->kernel);
	jit_code_free(files->jit);
	abc_names_free(files->abc);
	given_free(files->given);
	free(files);
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/anon_hugepage", "/dev/zero", "/SYSV",
						"[anon",  "[heap]",	    "[stack" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return !*path;
}

uint32_t elf_files_identify(struct elf_files *files, int32_t pid, const struct mapping *map)
{
	uint32_t binary = 0;

	if (pid == PID_UNKNOWN)
		return kernel_binary(files->kernel, map);
	if (map->path && !is_anonymous(map->path))
		binary = binaries_identify(files->binaries, pid, map);
	if (binary && files->given && given_fits_memfd(files->given, map, binary))
		binary = 0;
	if (binary && !jit_code_claims(files->jit, pid, map, binary))
		return binary;
	return jit_code_binary(files->jit, pid, 0);
}

void elf_files_name_generated(struct elf_files *files, const struct moment *moment,
			      uint32_t *frames, size_t count)
{
	struct code *code = files->lookup.code;

	for (uint32_t *id = frames; id < frames + count; id++) {
		struct frame frame = code->frames.items[*id];
		enum binary_kind kind = code->binaries.items[frame.binary].kind;

		if (kind == BINARY_KERNEL) {
			const struct range *found = kernel_names_find_at(
				files->kernel, lookup_offset(&frame), moment->time_ns);

			if (found && *found->name) {
				frame.symbol = kernel_symbol(files->kernel, frame.binary, found);
				*id = code_frame(code, &frame);
			}
		} else if (kind == BINARY_ANONYMOUS) {
			/* It may have been given a name that was not of this moment. */
			frame.symbol = frame.file = frame.line = 0;
			if (jit_code_name_at(files->jit, moment, &frame))
				*id = code_frame(code, &frame);
		}
	}
}

void elf_files_explain_unused(struct elf_files *files)
{
	jit_code_explain_unnamed(files->jit);
	if (files->given && files->looked_up && !binaries_tried_given(files->binaries))
		given_explain_unused(files->given);
	else if (!files->given && files->looked_up && files->lookup.options->binary &&
		 !is_module_path(files->lookup.options->binary))
		abc_names_explain_unused(files->abc);
}

const struct symtab *elf_files_symtab(struct elf_files *files, uint32_t binary)
{
	struct symtab *symtab = vec_slot(&files->symtabs, binary);

	if (symtab->is_final)
		return symtab;
	/* While recording, a later mapping may bring the file that is missing now. */
	symtab->is_final =
		symtab_load(symtab, files->binaries, binary) || !files->lookup.options->live;
	if (symtab->has_unread_go_table)
		warnings_add(
			files->lookup.warnings,
			"the Go table of %s is not supported, so names and callers may be missing; build it for 64 bits with Go 1.18 or later",
			code_module_name(files->lookup.code, binary));
	return symtab;
}

struct Elf *elf_files_binary(struct elf_files *files, uint32_t binary)
{
	const struct image *image = binaries_image(files->binaries, binary, REACH_NETWORK);

	/* Names are asked for up to a second later, when the file may have been overwritten. */
	if (image && files->lookup.options->live)
		elf_files_symtab(files, binary);
	return image ? image->elf : NULL;
}

struct Elf *elf_files_debug(struct elf_files *files, uint32_t binary)
{
	const struct image *image = binaries_debug(files->binaries, binary, REACH_NETWORK);

	return image ? image->elf : NULL;
}
