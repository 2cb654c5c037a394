// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/locate/binaries.h"

#include "elf/symbols/given.h"
#include "elf/locate/process_files.h"
#include "elf/locate/search.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

/* Each is a mapping of ours, and a process gets 65,530. */
#define MAX_LOADED 16384

char *lookup_substitute(const struct lookup_options *options, const char *path)
{
	vec_for_each(rule, &options->substitutions) {
		size_t length = strcspn(*rule, "=");
		bool whole_names =
			length && ((*rule)[length - 1] == '/' ||
				   (strlen(path) >= length && strchr("/", path[length])));

		if (whole_names && !strncmp(path, *rule, length))
			return alloc_printf("%s%s%s", *rule + length + 1,
					    (*rule)[length - 1] == '/' ? "/" : "", path + length);
	}
	return NULL;
}

static int check_path(const char *option, const char *path, bool is_folder, struct error *err)
{
	struct stat status;

	if (!path)
		return 0;
	if (stat(path, &status) < 0 || access(path, R_OK) < 0)
		return fail(err, errno, "%s %s: %m; check the path", option, path);
	if (is_folder && !S_ISDIR(status.st_mode))
		return fail(err, ENOTDIR, "%s %s: not a folder; give a single file with --binary",
			    option, path);
	return 0;
}

static int check_options(const struct lookup_options *options, struct error *err)
{
	struct image *vmlinux;

	vec_for_each(folder, &options->debug_dirs) {
		if (check_path("--debug-dir", *folder, true, err) < 0)
			return error_result(err);
	}
	vec_for_each(rule, &options->substitutions) {
		if (**rule == '=' || !strchr(*rule, '='))
			return fail(err, EINVAL, "--substitute %s: expected OLD=NEW, two paths",
				    *rule);
	}
	if (check_path("--symfs", options->symfs, true, err) < 0 ||
	    check_path("--binary", options->binary, false, err) < 0 ||
	    check_path("--vmlinux", options->vmlinux, false, err) < 0)
		return error_result(err);
	if (options->has_slide && !options->binary && !options->vmlinux)
		return fail(err, EINVAL, "--slide needs --binary or --vmlinux, the file that slid");
	if (!options->vmlinux)
		return 0;
	vmlinux = image_open(options->vmlinux);
	if (!vmlinux)
		return fail(
			err, ENOEXEC,
			"--vmlinux %s: not an ELF file; give the vmlinux at the top of the kernel's build folder, not a boot image",
			options->vmlinux);
	image_free(vmlinux);
	return 0;
}

struct elf_files *elf_files_new(struct code *code, const struct facts *facts, warning_vec *warnings,
				const struct lookup_options *options, struct error *err)
{
	struct given *given = NULL;
	struct elf_files *files;

	if (check_options(options, err) < 0 ||
	    (options->binary && !(given = given_open(options->binary, err))))
		return NULL;
	files = alloc_one(struct elf_files);
	files->given = given;
	files->code = code;
	files->facts = facts;
	files->warnings = warnings;
	files->options = options;
	if (options->live)
		live_survive_truncation();
	return files;
}

void elf_files_free(struct elf_files *files)
{
	if (!files)
		return;
	for (size_t id = 0; id < files->binaries.count; id++) {
		struct binary_files *of = files->binaries.items[id];

		if (!of)
			continue;
		image_free(of->pinned);
		image_free(of->binary);
		image_free(of->debug);
		symtab_fini(&of->symtab);
		jit_map_free(of->jit);
		free(of);
	}
	vec_fini(&files->binaries);
	kernel_names_fini(&files->kernel_names);
	given_free(files->given);
	map_fini(&files->by_status);
	free(files);
}

struct binary_files *elf_files_of(struct elf_files *files, uint32_t binary)
{
	struct binary_files **slot = vec_slot(&files->binaries, binary);

	if (!*slot) {
		*slot = alloc_one(struct binary_files);
		(*slot)->id = binary;
	}
	return *slot;
}

/* A debug file has lost its file offsets, but a whole segment's mapping starts on its page. */
static bool address_by_debug_file(const struct binary_files *of, uint64_t *address)
{
	GElf_Phdr code;

	if (!image_segment(of->debug, PT_LOAD, PF_X, &code))
		return false;
	for (uint64_t page = 4096; page <= 65536; page *= 4) {
		*address = code.p_vaddr & ~(page - 1);
		if (roundup(code.p_vaddr + code.p_memsz, page) - *address == of->map_size)
			return true;
	}
	return false;
}

/* A recording has the bias already. An import learns it from the first file that is found. */
static void learn_bias(struct elf_files *files, struct binary_files *of)
{
	uint64_t address;

	if (of->map_size && (of->binary ? image_address_of(of->binary, of->map_offset, &address) :
					  of->debug && address_by_debug_file(of, &address))) {
		binary_entry(files, of)->address_bias = address - of->map_offset;
		of->has_bias = true;
	}
}

static bool may_have_files(struct elf_files *files, const struct binary_files *of)
{
	enum binary_kind kind = binary_entry(files, of)->kind;

	if (!of->id || kind == BINARY_ANONYMOUS || kind == BINARY_FOREIGN)
		return false;
	if (files->loaded_count < MAX_LOADED)
		return true;
	warnings_add(files->warnings,
		     "samples hit more than %d binaries, which is the limit; the rest go unnamed",
		     MAX_LOADED);
	return false;
}

const struct image *elf_files_image(struct elf_files *files, struct binary_files *of,
				    enum reach reach)
{
	while (!of->binary && of->binary_reach < reach && may_have_files(files, of)) {
		of->binary_reach++;
		of->binary = live_take(files, of) ?: search_binary(files, of, of->binary_reach);
		if (of->binary && of->binary->path)
			of->binary->is_fleeting = files->options->live;
		of->has_full_symbols =
			of->binary && image_section_of_type(of->binary, SHT_SYMTAB, NULL);
		files->loaded_count += of->binary != NULL;
		learn_bias(files, of);
	}
	return of->binary;
}

const struct image *elf_files_debug_image(struct elf_files *files, struct binary_files *of,
					  enum reach reach)
{
	const struct image *binary = elf_files_image(files, of, REACH_DISK);

	while (of->debug_reach < reach && may_have_files(files, of)) {
		struct image *found;

		of->debug_reach++;
		if ((binary && image_has_dwarf(binary)) || of->debug)
			continue;
		found = search_debug(files, of, of->debug_reach);
		/* The search also finds the binary itself, if that has symbols. */
		if (found && !image_has_dwarf(found) && of->has_full_symbols)
			image_free(take_pointer(&found));
		of->debug = found;
		files->loaded_count += found != NULL;
		learn_bias(files, of);
	}
	return of->debug;
}

const struct image *elf_files_dwarf_image(struct elf_files *files, struct binary_files *of)
{
	const struct image *image = elf_files_debug_image(files, of, REACH_NETWORK) ?: of->binary;

	if (!image)
		image = elf_files_image(files, of, REACH_NETWORK);
	return image && image_has_dwarf(image) ? image : NULL;
}

const struct symtab *elf_files_symtab(struct elf_files *files, struct binary_files *of)
{
	struct symtab *symtab = &of->symtab;
	const struct image *binary, *debug;
	bool complete;

	if (of->has_symtab)
		return symtab;
	binary = elf_files_image(files, of, REACH_NETWORK);
	complete = binary && symtab_add(symtab, binary, SHT_SYMTAB, SYMTAB_FULL);
	debug = elf_files_debug_image(files, of, complete ? REACH_DISK : REACH_NETWORK);
	complete |= debug && symtab_add(symtab, debug, SHT_SYMTAB, SYMTAB_FULL);
	if (binary && !complete) {
		symtab_add(symtab, binary, SHT_DYNSYM, SYMTAB_PARTIAL);
		symtab_add_minidebug(symtab, binary);
	}
	symtab_sort(symtab);
	if (binary)
		symtab_add_plt(symtab, binary);
	if (binary && !image_intact(binary))
		symtab_fini(symtab);
	of->has_symtab = binary || debug || !files->options->live;
	return symtab;
}

struct Elf *elf_files_binary(struct elf_files *files, uint32_t binary)
{
	struct binary_files *of = elf_files_of(files, binary);
	const struct image *image = elf_files_image(files, of, REACH_NETWORK);

	/* Names are asked for up to a second later, when the file may have been overwritten. */
	if (image && files->options->live)
		elf_files_symtab(files, of);
	return image ? image->elf : NULL;
}

struct Elf *elf_files_debug(struct elf_files *files, uint32_t binary)
{
	const struct image *image =
		elf_files_debug_image(files, elf_files_of(files, binary), REACH_NETWORK);

	return image ? image->elf : NULL;
}
