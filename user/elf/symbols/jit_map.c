// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/jit_map.h"

#include <fcntl.h>

#include "util/hex.h"
#include "elf/locate/process_files.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/scope.h"

#define MAX_MAP_SIZE ((off_t)1 << 30)
#define MAX_LINE_LENGTH 65536
#define READ_SIZE 32768
#define NEARBY_BYTES 128
#define TIME_SLACK_SECONDS 2

struct jit_map {
	int folder_fd;
	char *path;
	ino_t inode;
	off_t offset;
	byte_vec line; /* the last one, which may not be complete yet */
	bool line_too_long;
	time_t not_before;
	struct ranges all; /* every line; an address with several names has the name "" */

	/* For a running process. Lines have no times, so each is dated by the refresh that read it. */
	bool is_live;
	uint64_t refresh_began_ns;
	uint64_t refresh_ended_ns;
	struct ranges settled; /* the lines from before the sample at hand; the last one wins */
	struct ranges recent; /* the others, kept like those of "all" */
	struct ranges reused; /* those of them that overlap an earlier line */
	vec_of(struct range *) recent_lines;
};

struct jit_map *jit_map_new(const char *path, time_t not_before)
{
	struct jit_map *map = alloc_one(struct jit_map);

	map->folder_fd = AT_FDCWD;
	map->not_before = not_before;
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

/* 0 if the process has gone. */
static time_t start_time_of(int32_t pid)
{
	uint64_t age_ns;

	if (!process_age(pid, &age_ns))
		return 0;
	return time(NULL) - (time_t)(age_ns / NS_PER_SECOND) - TIME_SLACK_SECONDS;
}

struct jit_map *jit_map_of_process(int32_t pid, bool may_hold_folder)
{
	auto_free char *folder = alloc_printf("/proc/%d/root/tmp", pid);
	struct jit_map *map = jit_map_new(NULL, start_time_of(pid));
	const char *prefix = "/tmp";

	if (is_other_file(folder, "/tmp")) {
		int fd = may_hold_folder ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

		prefix = fd < 0 ? folder : ".";
		map->folder_fd = fd < 0 ? AT_FDCWD : fd;
	}
	map->path = alloc_printf("%s/perf-%ld.map", prefix, own_pid_of(pid));
	map->is_live = true;
	return map;
}

bool jit_map_holds_folder(const struct jit_map *map)
{
	return map->folder_fd >= 0;
}

static void settle(struct jit_map *map)
{
	vec_for_each(entry, &map->recent_lines) {
		struct range *line = *entry;

		ranges_set(&map->settled, line->start, line->end, line->name, strlen(line->name));
		free(line);
	}
	vec_fini(&map->recent_lines);
	ranges_fini(&map->recent);
	ranges_fini(&map->reused);
}

void jit_map_free(struct jit_map *map)
{
	if (!map)
		return;
	release_fd(&map->folder_fd);
	vec_fini(&map->line);
	settle(map);
	ranges_fini(&map->settled);
	ranges_fini(&map->all);
	free(map->path);
	free(map);
}

static void add_line(struct jit_map *map, uint64_t start, uint64_t end, const char *name,
		     size_t name_length)
{
	if (map->is_live && ranges_overlap(&map->all, start, end))
		ranges_set(&map->reused, start, end, "", 0);
	ranges_merge(&map->all, start, end, name, name_length);
	if (!map->is_live)
		return;
	ranges_merge(&map->recent, start, end, name, name_length);
	vec_push(&map->recent_lines, range_new(start, end, name, name_length));
}

static void take_line(struct jit_map *map)
{
	size_t length = map->line.count;
	struct bytes line =
		bytes_over(map->line.items, length - (length && *vec_last(&map->line) == '\r'));
	uint64_t start, size;

	if (!map->line_too_long && take_hex_field(&line, &start) && take_hex_field(&line, &size) &&
	    bytes_left(&line) && *line.at)
		add_line(map, start, start + size, (const char *)line.at, bytes_left(&line));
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

static void read_new_lines(struct jit_map *map, bool is_finished)
{
	uint8_t piece[READ_SIZE];
	ssize_t size;
	auto_close int fd = -1;
	struct stat status;

	/* Anyone can put anything in /tmp, so follow no link and wait for no pipe. */
	if (!map->path || fstatat(map->folder_fd, map->path, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !S_ISREG(status.st_mode) || status.st_mtime < map->not_before ||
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

void jit_map_refresh(struct jit_map *map, bool is_finished)
{
	map->refresh_began_ns = clock_monotonic_ns();
	read_new_lines(map, is_finished);
	map->refresh_ended_ns = clock_monotonic_ns();
}

const char *jit_map_source(const struct jit_map *map)
{
	return map->offset ? map->path : NULL;
}

const struct range *jit_map_find(const struct jit_map *map, uint64_t address)
{
	const struct range *found = ranges_find(&map->all, address);

	return found && *found->name ? found : NULL;
}

bool jit_map_overlaps(const struct jit_map *map, uint64_t start, uint64_t end)
{
	return ranges_overlap(&map->all, start, end);
}

const struct range *jit_map_find_at(struct jit_map *map, uint64_t address, uint64_t time_ns)
{
	const struct range *settled, *recent;

	if (time_ns > map->refresh_ended_ns)
		settle(map);
	if (time_ns > map->refresh_began_ns)
		jit_map_refresh(map, false);
	settled = ranges_find(&map->settled, address);
	recent = ranges_find(&map->recent, address);
	if (!recent)
		return settled;
	return *recent->name && (!settled || !strcmp(settled->name, recent->name)) ? recent : NULL;
}

bool jit_map_is_changing(const struct jit_map *map, uint64_t address)
{
	const struct range *old = ranges_find(&map->settled, address);

	return old ? ranges_overlap(&map->reused, old->start, old->end) :
		     ranges_overlap(&map->reused, address - NEARBY_BYTES, address + NEARBY_BYTES);
}
