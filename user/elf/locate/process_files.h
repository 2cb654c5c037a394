/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LOCATE_PROCESS_FILES_H
#define ELF_LOCATE_PROCESS_FILES_H

/* Opens the file behind a running process's mapping, even one that is deleted or in a container. */

#include "elf/locate/image.h"

/* How the kernel shows the paths of files that have no name. */
#define MEMFD_PREFIX "/memfd:"
#define DELETED_SUFFIX " (deleted)"

/* Recent processes that see other files than we do. A zeroed one has none. */
struct other_roots {
	int32_t pids[8];
	size_t count;
};

/* A descriptor for the file of @map, with its @status; or -1. @path is @map's, less " (deleted)". */
int process_file_open(struct other_roots *roots, int32_t pid, const struct mapping *map,
		      const char *path, struct stat *status);

/* How long ago @pid began, perhaps overstated by a clock tick. False if it has gone. */
bool process_age(int32_t pid, uint64_t *age_ns);

/* Whether @pid still names the process that it did at the monotonic @time_ns; or at 0, any. */
bool process_is_same(int32_t pid, uint64_t time_ns);

#endif
