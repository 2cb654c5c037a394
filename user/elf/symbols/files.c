// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides which binary a mapping is of. */
#include <sys/utsname.h>

#include "elf/locate/process_files.h"

#define NAME_VDSO "[vdso]"
#define DELETED_SUFFIX " (deleted)"

bool elf_files_from_this_host(const struct elf_files *files)
{
	const char *host = facts_get(files->facts, FACT_HOSTNAME);
	struct utsname names;

	return files->options->live || (host && !uname(&names) && !strcmp(host, names.nodename));
}

static bool from_running_kernel(const struct elf_files *files)
{
	return files->options->live ||
	       (elf_files_from_this_host(files) &&
		kernel_is_running_release(facts_get(files->facts, FACT_KERNEL)));
}

static uint32_t add_kernel(struct elf_files *files, const struct build_id *id)
{
	struct binary kernel = { .kind = BINARY_KERNEL };

	if (id && id->size)
		kernel.build_id = *id;
	else if (from_running_kernel(files))
		kernel.build_id = kernel_running_build_id();
	kernel.path = code_string(files->code, NAME_KERNEL);
	if (!files->kernel)
		files->kernel = code_binary(files->code, &kernel);
	else if (id && id->size)
		files->code->binaries.items[files->kernel].build_id = *id;
	return files->kernel;
}

uint32_t elf_files_kernel(struct elf_files *files)
{
	return files->kernel ? files->kernel : add_kernel(files, NULL);
}

static uint32_t note_mapping(struct elf_files *files, const struct binary *binary,
			     const struct mapping *map)
{
	struct binary_files *of = elf_files_of(files, code_binary(files->code, binary));

	if (!of->map_size) {
		of->inode = map->inode;
		of->map_offset = map->file_offset;
		of->map_size = map->end - map->start;
	}
	return of->id;
}

static uint32_t identify_vdso(struct elf_files *files, const struct mapping *map)
{
	struct binary vdso = { .kind = BINARY_VDSO };

	vdso.path = code_string(files->code, NAME_VDSO);
	if (map->build_id && map->build_id->size) {
		vdso.build_id = *map->build_id;
	} else if (map->start > UINT32_MAX && from_running_kernel(files)) {
		/* Every 64-bit process has the same one as we do. */
		if (!files->own_vdso_id.size) {
			struct image *own = live_vdso();

			if (own)
				files->own_vdso_id = own->build_id;
			image_free(own);
		}
		vdso.build_id = files->own_vdso_id;
	}
	return note_mapping(files, &vdso, map);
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

static uint32_t identify_file(struct elf_files *files, int32_t pid, const struct mapping *map)
{
	size_t length = strlen(map->path), suffix = strlen(DELETED_SUFFIX);
	struct binary file = { .kind = BINARY_FILE };

	if (length > suffix && !strcmp(map->path + length - suffix, DELETED_SUFFIX))
		length -= suffix;
	file.path = strings_intern_bytes(files->code->strings, map->path, length);
	if (map->build_id)
		file.build_id = *map->build_id;
	if (files->options->live && *map->path == '/')
		return live_identify(files, pid, map, &file) ?: elf_files_anonymous(files, pid);
	return note_mapping(files, &file, map);
}

uint32_t elf_files_identify(struct elf_files *files, int32_t pid, const struct mapping *map)
{
	const char *path = map->path;

	if (pid == PID_UNKNOWN) {
		bool is_core =
			kernel_names_add_mapping(&files->kernel_names, path ? path : "", map);

		return is_core ? add_kernel(files, map->build_id) : elf_files_kernel(files);
	}
	if (!path || is_anonymous(path))
		return elf_files_anonymous(files, pid);
	if (!strcmp(path, NAME_VDSO))
		return identify_vdso(files, map);
	return identify_file(files, pid, map);
}
