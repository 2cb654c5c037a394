/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_REPLACEMENT_H
#define UTIL_REPLACEMENT_H

/* A file's new contents, which take its place only once they are whole. */

#include <stdbool.h>
#include <sys/types.h>

struct replacement {
	int fd; /* write here */

	/* Private. */
	char *path; /* NULL if fd is the destination itself */
	char *temporary; /* NULL while fd has no name */
	bool is_in_place;
};

/*
 * Start a file that will have @mode, less the umask. It replaces whatever is at @path, even a
 * symbolic link. These functions return 0, or -1 with errno set. Always call replacement_fini().
 */
int replacement_create(struct replacement *replacement, const char *path, mode_t mode);

/*
 * As a shell's ">" would: links are followed, a file keeps its owner and mode, and a device or a
 * pipe is written directly.
 */
int replacement_open(struct replacement *replacement, const char *path);

/* Put it in place. More may be written afterwards, and committed again. */
int replacement_commit(struct replacement *replacement);

/* Without a commit, the old file stays as it was. */
void replacement_fini(struct replacement *replacement);

#endif
