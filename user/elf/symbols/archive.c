// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/archive.h"

#include "elf/dwarf/debug_info.h"
#include "elf/locate/search.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

#define MAX_LISTING_SIZE ((size_t)1 << 30)
#define PRIVATE_MODE 0600
#define PUBLIC_MODE 0644

struct job {
	struct elf_files *files;
	struct binary_files *of;
	struct build_id id;
	const char *folder;
	struct archived *result;
	struct error *err;
};

/* Through a temporary name: @data may be a mapping of the very file that it replaces. */
static int store(struct job *job, const char *path, const void *data, size_t size, mode_t mode)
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

/* From a fresh mapping, since libelf changes the one that it reads. A private file stays so. */
static int store_image(struct job *job, const struct image *image, const char *path)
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

static int store_by_id(struct job *job, const struct image *image, const struct build_id *id,
		       const char *suffix)
{
	auto_free char *path = build_id_path(job->folder, id, suffix);

	return image ? store_image(job, image, path) : 0;
}

/* Takes over @path. Listings show run-time addresses, so they are as private as a recording. */
static int store_listing(struct job *job, const char *source, char *path)
{
	auto_vec byte_vec contents = { 0 };
	auto_free char *destination = path;

	if (!source || file_read_all(source, MAX_LISTING_SIZE, &contents) < 0)
		return 0;
	job->result->listing = true;
	return store(job, destination, contents.items, contents.count, PRIVATE_MODE);
}

/* libdw looks for a .dwo file by its relative name, beside the file that names it. */
static int store_split_file(struct job *job, const struct split_file *split, const char *beside)
{
	const struct code *code = job->files->code;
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
			job->files->warnings,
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

static int store_dwarf_parts(struct job *job, const struct image *dwarf)
{
	struct image *supplement = search_supplement(job->files, dwarf);
	auto_vec split_file_vec splits = { 0 };
	struct debug_info *info;
	int result = supplement ? store_by_id(job, supplement, &supplement->build_id, ".debug") : 0;

	image_free(supplement);
	/* Only split DWARF and DWARF 5 have this section; opening the rest would be wasted. */
	if (result < 0 || !image_section(dwarf, ".debug_addr", NULL))
		return result;
	info = debug_info_new(job->files, dwarf);
	if (info)
		debug_info_split_files(info, &splits);
	debug_info_free(info);
	vec_for_each(split, &splits) {
		if (store_split_file(job, split, dwarf->path) < 0)
			return error_result(job->err);
	}
	return 0;
}

static int store_kernel(struct job *job)
{
	const struct image *vmlinux =
		elf_files_debug_image(job->files, job->of, REACH_DISK) ?: job->of->binary;
	const char *listing = kernel_names_listing(job->files, job->of->id);

	job->result->debug = vmlinux;
	if (store_by_id(job, vmlinux, &job->id, ".debug") < 0)
		return error_result(job->err);
	return store_listing(job, listing, build_id_path(job->folder, &job->id, "/kallsyms"));
}

static int store_files(struct job *job)
{
	const struct image *binary = elf_files_image(job->files, job->of, REACH_NETWORK);
	const struct image *dwarf = elf_files_dwarf_image(job->files, job->of);

	job->result->binary = binary;
	job->result->debug = dwarf || job->of->debug;
	if (store_by_id(job, binary, &job->id, "") < 0 ||
	    store_by_id(job, job->of->debug, &job->id, ".debug") < 0)
		return error_result(job->err);
	return dwarf ? store_dwarf_parts(job, dwarf) : 0;
}

int archive_binary(struct elf_files *files, uint32_t binary, const char *folder,
		   struct archived *out, struct error *err)
{
	struct job job = { files, elf_files_of(files, binary), .folder = folder, out, err };
	enum binary_kind kind = binary_entry(files, job.of)->kind;

	*out = (struct archived){ 0 };
	job.id = binary_entry(files, job.of)->build_id;
	if (kind == BINARY_ANONYMOUS) {
		const char *map = jit_map_source(elf_files_jit_map(files, binary));

		return map ? store_listing(&job, map,
					   alloc_printf("%s/%s", folder, file_base_name(map))) :
			     0;
	}
	if (!job.id.size)
		return 0;
	return kind == BINARY_KERNEL ? store_kernel(&job) : store_files(&job);
}
