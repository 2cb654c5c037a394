// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/jit_dump_file.h"

#include <fnmatch.h>

#include "elf/locate/process_files.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/scope.h"

#define MAX_DUMP_SIZE ((off_t)1 << 30)
#define READ_SIZE 65536

bool is_jit_dump_path(const char *path)
{
	const char *name = file_base_name(path);

	return *name == 'j' && !fnmatch("jit-[0-9]*.dump", name, 0);
}

static struct jit_dump_file *file_new(const struct lookup *lookup, const char *path, int fd)
{
	const char *clock = facts_get(lookup->facts, FACT_CLOCK);
	struct jit_dump_file file = { jit_dump_new(), alloc_string(path), lookup, .fd = fd };

	file.has_usable_times = lookup->options->live || (clock && !strcmp(clock, "monotonic"));
	return alloc_copy(&file, sizeof(file));
}

static void read_more(struct jit_dump_file *file)
{
	struct stat status;
	auto_close int reopened = file->fd < 0 ? open_regular(file->path, &status) : -1;
	const char *problem = NULL;
	uint8_t piece[READ_SIZE];
	ssize_t size;

	while (!problem &&
	       (size = pread(MAX(file->fd, reopened), piece, sizeof(piece), file->offset)) > 0) {
		if (file->offset >= MAX_DUMP_SIZE) {
			problem = "is past the limit of 1 GB";
			break;
		}
		jit_dump_feed(file->dump, piece, size);
		file->offset += size;
		problem = jit_dump_problem(file->dump);
	}
	if (problem)
		warnings_add(file->lookup->warnings,
			     "%s %s; the generated code that it lists from there on is not named",
			     file->path, problem);
	/* A time that is yet to come is by some other clock. */
	if (!jit_dump_is_monotonic(file->dump) ||
	    (file->lookup->options->live && jit_dump_last_time(file->dump) > clock_monotonic_ns()))
		file->has_usable_times = false;
}

struct jit_dump_file *jit_dump_file_of_process(const struct lookup *lookup, int32_t pid,
					       const struct mapping *map, const char *path)
{
	struct other_roots roots = { 0 };
	struct stat status;

	return file_new(lookup, path, process_file_open(&roots, pid, map, path, &status));
}

struct jit_dump_file *jit_dump_file_read(const struct lookup *lookup, const char *path,
					 time_t not_before)
{
	struct stat status;
	auto_close int fd = open_regular(path, &status);
	struct jit_dump_file *file;

	if (fd < 0 || status.st_mtime < not_before)
		return NULL;
	file = file_new(lookup, path, take_fd(&fd));
	jit_dump_file_release(file);
	file->refreshed_ns = UINT64_MAX;
	if (jit_dump_is_cut(file->dump))
		warnings_add(
			lookup->warnings,
			"%s ends inside a record, so the last code that was generated is not named; let its writer exit normally",
			path);
	return file;
}

void jit_dump_file_free(struct jit_dump_file *file)
{
	if (!file)
		return;
	release_fd(&file->fd);
	jit_dump_free(file->dump);
	free(file->path);
	free(file);
}

void jit_dump_file_release(struct jit_dump_file *file)
{
	if (file->fd < 0)
		return;
	read_more(file);
	close(take_fd(&file->fd));
}

void jit_dump_file_refresh(struct jit_dump_file *file, uint64_t time_ns)
{
	if (time_ns <= file->refreshed_ns || jit_dump_problem(file->dump))
		return;
	file->refreshed_ns = clock_monotonic_ns();
	read_more(file);
}

const struct jit_function *jit_dump_file_find_at(struct jit_dump_file *file, uint64_t address,
						 uint64_t time_ns)
{
	const struct jit_function *only;

	jit_dump_file_refresh(file, time_ns);
	if (file->has_usable_times && time_ns != TIME_UNKNOWN)
		return jit_dump_find_at(file->dump, address, time_ns);
	only = jit_dump_find(file->dump, address);
	if (!only && jit_dump_overlaps(file->dump, address, address + 1))
		warnings_add(
			file->lookup->warnings,
			"%s and the samples are timed by different clocks, so addresses that it uses twice are not named%s",
			file->path,
			jit_dump_is_monotonic(file->dump) && !file->lookup->options->live ?
				"; give perf record '-k mono'" :
				"; have it written with CLOCK_MONOTONIC");
	return only;
}
