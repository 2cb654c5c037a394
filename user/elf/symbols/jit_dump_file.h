/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_JIT_DUMP_FILE_H
#define ELF_SYMBOLS_JIT_DUMP_FILE_H

/* Reads a jitdump as it grows, and warns of what is wrong with it. */

#include <time.h>

#include "elf/locate/lookup.h"
#include "elf/symbols/jit_dump.h"

struct jit_dump_file {
	struct jit_dump *dump;
	char *path;

	/* Private. */
	const struct lookup *lookup;
	int fd;
	off_t offset;
	uint64_t refreshed_ns;
	bool has_usable_times;
};

/* A compiler announces its dump by mapping it as if it were code. Whether @path is such a file's. */
bool is_jit_dump_path(const char *path);

/* The dump that the running process @pid has announced by @map, at @path. It is held open. */
struct jit_dump_file *jit_dump_file_of_process(const struct lookup *lookup, int32_t pid,
					       const struct mapping *map, const char *path);

/* The finished dump at @path. NULL if there is none that was written since @not_before. */
struct jit_dump_file *jit_dump_file_read(const struct lookup *lookup, const char *path,
					 time_t not_before);

/* Takes NULL. */
void jit_dump_file_free(struct jit_dump_file *file);

/* Give up its descriptor. What is added later is read by its path. */
void jit_dump_file_release(struct jit_dump_file *file);

/* Read what has been added, unless that has been done since the monotonic @time_ns. */
void jit_dump_file_refresh(struct jit_dump_file *file, uint64_t time_ns);

/*
 * The function at @address at @time_ns, or NULL. Ask in the order of time. If the dump's times are
 * by another clock, it is the only function that was ever there.
 */
const struct jit_function *jit_dump_file_find_at(struct jit_dump_file *file, uint64_t address,
						 uint64_t time_ns);

#endif
