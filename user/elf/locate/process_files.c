// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/locate/process_files.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/scope.h"

#define START_TIME_FIELD 22 /* of /proc/PID/stat */

struct mapped_file {
	const struct mapping *map;
	const char *path;
	struct stat *status;
	int fd; /* the result */
};

/* Whether @link, in /proc, leads to the mapping's path, deleted or not. */
static bool links_to_path(const struct mapped_file *file, const char *link)
{
	char target[PATH_MAX];
	ssize_t length = readlink(link, target, sizeof(target) - 1);

	target[MAX(length, 0)] = '\0';
	return strstr(target, file->path);
}

static bool try_path(struct mapped_file *file, const char *path, bool is_mapping_link)
{
	const struct mapping *map = file->map;
	auto_close int fd = open_regular(path, file->status);
	bool matches;

	if (fd < 0)
		return false;
	if (map->build_id && map->build_id->size) {
		struct image *image = image_map(fd, file->status->st_size, NULL);

		matches = image && build_id_matches(&image->build_id, map->build_id);
		image_free(image);
	} else {
		/* On an overlay file system, stat() and a mapping disagree about the inode. */
		matches = !map->inode || file->status->st_ino == map->inode ||
			  (is_mapping_link && links_to_path(file, path));
	}
	if (matches)
		file->fd = take_fd(&fd);
	return matches;
}

static bool try_under_root(struct mapped_file *file, int32_t pid)
{
	auto_free char *path = alloc_printf("/proc/%d/root%s", pid, file->path);

	return try_path(file, path, false);
}

/* A mapping that has since been split or merged has a link by another name. */
static bool try_links_in(struct mapped_file *file, int32_t pid, const char *folder_name)
{
	auto_free char *path = alloc_printf("/proc/%d/%s", pid, folder_name);
	DIR *folder = opendir(path);
	bool found = false;

	if (!folder)
		return false;
	for (const struct dirent *entry; !found && (entry = readdir(folder));) {
		auto_free char *link = alloc_printf("%s/%s", path, entry->d_name);

		found = links_to_path(file, link) && try_path(file, link, false);
	}
	closedir(folder);
	return found;
}

/* A short process in a container may be gone, while its shell still sees the same files. */
static void note_other_root(struct other_roots *roots, int32_t pid)
{
	auto_free char *path = alloc_printf("/proc/%d/root", pid);
	auto_free char *space = alloc_printf("/proc/%d/ns/mnt", pid);
	size_t limit = ARRAY_SIZE(roots->pids);

	for (size_t i = 0; i < MIN(roots->count, limit); i++) {
		if (roots->pids[i] == pid)
			return;
	}
	if (is_other_file(path, "/") || is_other_file(space, "/proc/self/ns/mnt"))
		roots->pids[roots->count++ % limit] = pid;
}

int process_file_open(struct other_roots *roots, int32_t pid, const struct mapping *map,
		      const char *path, struct stat *status)
{
	struct mapped_file file = { map, path, status, -1 };
	auto_free char *program = alloc_printf("/proc/%d/exe", pid);
	auto_free char *link =
		alloc_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, map->start, map->end);

	if (try_path(&file, link, true) || try_under_root(&file, pid)) {
		note_other_root(roots, pid);
		return file.fd;
	}
	if (try_path(&file, path, false) ||
	    (links_to_path(&file, program) && try_path(&file, program, false)) ||
	    try_links_in(&file, pid, "map_files") || try_links_in(&file, pid, "fd"))
		return file.fd;
	for (size_t i = 0; file.fd < 0 && i < MIN(roots->count, ARRAY_SIZE(roots->pids)); i++)
		try_under_root(&file, roots->pids[i]);
	return file.fd;
}

bool process_age(int32_t pid, uint64_t *age_ns)
{
	auto_free char *status = file_read_text("/proc/%d/stat", pid);
	const char *field = status ? strrchr(status, ')') : NULL;
	uint64_t tick_ns = NS_PER_SECOND / sysconf(_SC_CLK_TCK);

	for (int number = 2; field && number < START_TIME_FIELD; number++)
		field = strchr(field + 1, ' ');
	if (field)
		*age_ns = clock_read_ns(CLOCK_BOOTTIME) - strtoull(field, NULL, 10) * tick_ns;
	return field;
}

bool process_is_same(int32_t pid, uint64_t time_ns)
{
	uint64_t now_ns = clock_monotonic_ns(), age_ns;

	return process_age(pid, &age_ns) && (!time_ns || time_ns + age_ns >= now_ns);
}
