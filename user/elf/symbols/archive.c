// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/archive.h"

#include "elf/dwarf/debug_info.h"
#include "elf/kernel/kernel.h"
#include "elf/locate/binaries.h"
#include "elf/symbols/abc_names.h"
#include "elf/symbols/jit_code.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

#define MAX_LISTING_SIZE ((size_t)1 << 30)
#define PRIVATE_MODE 0600
#define PUBLIC_MODE 0644

struct archive_job {
	struct elf_files *files;
	uint32_t binary;
	struct build_id id;
	const char *folder;
	struct archived *result;
	struct error *err;
};

/* Through a temporary name: @data may be a mapping of the very file that it replaces. */
static int store(struct archive_job *job, const char *path, const void *data, size_t size,
		 mode_t mode)
{
	auto_free char *folder = alloc_printf("%.*s", (int)(file_base_name(path) - path), path);
	auto_free char *temporary = alloc_printf("%s.XXXXXX", path);
	auto_close int fd = -1;

	if (file_make_folders(folder, job->err) < 0)
		return error_result(job->err);
	fd = mkstemp(temporary);
	if (fd < 0 || file_write_all(fd, data, size) < 0 || fchmod(fd, mode) < 0 ||
	    close(take_fd(&fd)) < 0 || rename(temporary, path) < 0) {
		error_set(job->err, errno, "cannot write %s: %m; name another folder with -o",
			  path);
		unlink(temporary);
		return error_result(job->err);
	}
	job->result->bytes += size;
	return 0;
}

/* Copy a fresh mapping, since libelf writes to the one that it reads. Keep a private file private. */
static int store_image(struct archive_job *job, const struct image *image, const char *path)
{
	struct image *fresh = image->path ? image_open(image->path) : NULL;
	struct stat status;
	bool is_private = fresh && !stat(fresh->path, &status) && !(status.st_mode & S_IROTH);
	int result;

	image = fresh ? fresh : image;
	result =
		store(job, path, image->data, image->size, is_private ? PRIVATE_MODE : PUBLIC_MODE);
	image_free(fresh);
	return result;
}

static int store_by_id(struct archive_job *job, const struct image *image,
		       const struct build_id *id, const char *suffix)
{
	auto_free char *path = build_id_path(job->folder, id, suffix);

	return image ? store_image(job, image, path) : 0;
}

/* Takes over @path. Listings show run-time addresses, so they are as private as a recording. */
static int store_listing(struct archive_job *job, const char *source, char *path)
{
	auto_vec byte_vec contents = { 0 };
	auto_free char *destination = path;

	if (!source || file_read_all(source, MAX_LISTING_SIZE, &contents) < 0)
		return 0;
	job->result->listing = true;
	return store(job, destination, contents.items, contents.count, PRIVATE_MODE);
}

static int store_jit_listings(struct archive_job *job)
{
	auto_vec text_vec paths = { 0 };

	jit_code_sources(job->files->jit, job->binary, &paths);
	vec_for_each(path, &paths) {
		if (store_listing(job, *path,
				  alloc_printf("%s/%s", job->folder, file_base_name(*path))) < 0)
			return error_result(job->err);
	}
	return 0;
}

/* libdw looks for a .dwo file by its relative name, beside the file that names it. */
static int store_split_file(struct archive_job *job, const struct split_file *split,
			    const char *beside)
{
	const struct code *code = job->files->lookup.code;
	const char *name = code_text(code, split->name);
	auto_free char *near =
		alloc_printf("%.*s%s", (int)(file_base_name(beside) - beside), beside, name);
	auto_free char *own = build_id_path(job->folder, &job->id, "");
	auto_free char *path = alloc_printf("%.*s%s", (int)(file_base_name(own) - own), own, name);
	const char *suffix = strrchr(name, '.');
	struct image *image;
	int result = 0;

	if (*name == '/' || strstr(name, "../") || !suffix || strcmp(suffix, ".dwo") != 0) {
		warnings_add(
			job->files->lookup.warnings,
			"the .dwo files of %s go by fixed paths and are not archived; copy them to the same paths for inlined calls",
			beside);
		return 0;
	}
	image = image_open(near) ?: image_open(code_text(code, split->built_at));
	if (image)
		result = store_image(job, image, path);
	image_free(image);
	return result;
}

static int store_dwarf_parts(struct archive_job *job, const struct image *dwarf)
{
	struct image *supplement = search_supplement(&job->files->lookup, dwarf);
	auto_vec split_file_vec splits = { 0 };
	struct debug_info *info;
	int result = supplement ? store_by_id(job, supplement, &supplement->build_id, ".debug") : 0;

	image_free(supplement);
	/* Only split DWARF and DWARF 5 have this section; opening the rest would be wasted. */
	if (result < 0 || !section_named(dwarf->elf, ".debug_addr", NULL))
		return result;
	info = debug_info_new(&job->files->lookup, job->binary, dwarf);
	if (info && debug_info_package(info))
		result = store_by_id(job, debug_info_package(info), &job->id, ".dwp");
	else if (info)
		debug_info_split_files(info, &splits);
	debug_info_free(info);
	vec_for_each(split, &splits) {
		if (store_split_file(job, split, dwarf->path) < 0)
			return error_result(job->err);
	}
	return result;
}

static int store_files(struct archive_job *job, bool is_kernel)
{
	struct binaries *binaries = job->files->binaries;
	const struct image *binary = binaries_image(binaries, job->binary, REACH_NETWORK);
	const struct image *debug = binaries_debug(binaries, job->binary, REACH_NETWORK);
	const struct image *dwarf = binaries_dwarf(binaries, job->binary);

	/* One vmlinux serves as both. */
	if (is_kernel && !is_kernel_module(job->files->lookup.code, job->binary)) {
		job->result->debug = debug || binary;
		if (store_by_id(job, debug ?: binary, &job->id, ".debug") < 0)
			return error_result(job->err);
		return store_listing(job, kernel_names_listing(job->files->kernel, job->binary),
				     build_id_path(job->folder, &job->id, "/kallsyms"));
	}
	job->result->binary = binary;
	job->result->debug = dwarf || debug;
	if (store_by_id(job, binary, &job->id, "") < 0 ||
	    store_by_id(job, debug, &job->id, ".debug") < 0)
		return error_result(job->err);
	return dwarf ? store_dwarf_parts(job, dwarf) : 0;
}

static int store_abc(struct archive_job *job)
{
	const struct abc_file *file = abc_names_file(job->files->abc, job->binary);
	auto_free char *path = build_id_path(job->folder, &job->id, "");

	job->result->binary = file;
	/* A changed file must not replace what may be the only good copy. */
	if (!file || (!file->is_intact && !access(path, F_OK)))
		return 0;
	return store(job, path, file->contents.items, file->contents.count,
		     file->is_private ? PRIVATE_MODE : PUBLIC_MODE);
}

int archive_binary(struct elf_files *files, uint32_t binary, const char *folder,
		   struct archived *out, struct error *err)
{
	const struct binary *entry = &files->lookup.code->binaries.items[binary];
	struct archive_job job = { files, binary, entry->build_id, folder, out, err };

	*out = (struct archived){ 0 };
	if (entry->kind == BINARY_ABC)
		return job.id.size ? store_abc(&job) : 0;
	if (entry->kind == BINARY_ANONYMOUS)
		return store_jit_listings(&job);
	return job.id.size ? store_files(&job, entry->kind == BINARY_KERNEL) : 0;
}
