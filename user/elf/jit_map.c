// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/jit_map.h"

#include <fcntl.h>

#include "elf/hex.h"
#include "elf/image.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

#define MAX_MAP_SIZE ((off_t)1 << 30)
#define MAX_LINE_LENGTH 65536
#define READ_SIZE 32768

struct jit_map {
	int folder_fd;
	char *path;
	ino_t inode;
	off_t offset;
	byte_vec line; /* so far: the writer may be in the middle of it */
	bool line_too_long;
	struct ranges ranges;
};

struct jit_map *jit_map_new(const char *path)
{
	struct jit_map *map = alloc_one(struct jit_map);

	map->folder_fd = AT_FDCWD;
	map->path = path ? alloc_string(path) : NULL;
	return map;
}

/* NSpid lists a process's pids from the outermost namespace to its own. */
static long own_pid_of(int32_t pid)
{
	auto_free char *status = file_read_text("/proc/%d/status", pid);
	char *line = status ? strstr(status, "\nNSpid:") : NULL;
	const char *last;

	if (!line)
		return pid;
	*strchrnul(line + 1, '\n') = '\0';
	last = strrchr(line, '\t');
	return last ? strtol(last, NULL, 10) : pid;
}

struct jit_map *jit_map_of_process(int32_t pid, bool may_hold_folder)
{
	auto_free char *folder = alloc_printf("/proc/%d/root/tmp", pid);
	struct jit_map *map = jit_map_new(NULL);
	const char *prefix = "/tmp";

	if (is_other_file(folder, "/tmp")) {
		int fd = may_hold_folder ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

		prefix = fd < 0 ? folder : ".";
		map->folder_fd = fd < 0 ? AT_FDCWD : fd;
	}
	map->path = alloc_printf("%s/perf-%ld.map", prefix, own_pid_of(pid));
	return map;
}

bool jit_map_holds_folder(const struct jit_map *map)
{
	return map->folder_fd >= 0;
}

void jit_map_free(struct jit_map *map)
{
	if (!map)
		return;
	release_fd(&map->folder_fd);
	vec_fini(&map->line);
	ranges_fini(&map->ranges);
	free(map->path);
	free(map);
}

static void take_line(struct jit_map *map)
{
	size_t length = map->line.count;
	struct bytes line =
		bytes_over(map->line.items, length - (length && *vec_last(&map->line) == '\r'));
	uint64_t start, size;

	if (!map->line_too_long && take_hex_field(&line, &start) && take_hex_field(&line, &size) &&
	    bytes_left(&line) && *line.at)
		ranges_set(&map->ranges, start, start + size, (const char *)line.at,
			   bytes_left(&line));
}

static void start_line(struct jit_map *map)
{
	map->line.count = 0;
	map->line_too_long = false;
}

void jit_map_feed(struct jit_map *map, const uint8_t *data, size_t size)
{
	while (size) {
		const uint8_t *newline = memchr(data, '\n', size);
		size_t length = newline ? (size_t)(newline - data) : size;

		map->line_too_long |= map->line.count + length > MAX_LINE_LENGTH;
		if (!map->line_too_long)
			vec_append(&map->line, data, length);
		if (!newline)
			return;
		take_line(map);
		start_line(map);
		data += length + 1;
		size -= length + 1;
	}
}

void jit_map_refresh(struct jit_map *map, bool is_finished)
{
	uint8_t piece[READ_SIZE];
	ssize_t size;
	auto_close int fd = -1;
	struct stat status;

	/* Anyone can put anything in /tmp, so follow no link and wait for no pipe. */
	if (!map->path || fstatat(map->folder_fd, map->path, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !S_ISREG(status.st_mode) ||
	    (status.st_ino == map->inode && status.st_size == map->offset))
		return;
	if (status.st_ino != map->inode || status.st_size < map->offset) {
		start_line(map);
		map->inode = status.st_ino;
		map->offset = 0;
	}
	fd = openat(map->folder_fd, map->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	while (fd >= 0 && map->offset < MIN(status.st_size, MAX_MAP_SIZE) &&
	       (size = pread(fd, piece, sizeof(piece), map->offset)) > 0) {
		jit_map_feed(map, piece, size);
		map->offset += size;
	}
	if (is_finished)
		take_line(map);
}

const char *jit_map_source(const struct jit_map *map)
{
	return map->offset ? map->path : NULL;
}

const struct range *jit_map_find(const struct jit_map *map, uint64_t address)
{
	return ranges_find(&map->ranges, address);
}
