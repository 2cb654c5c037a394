/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_SCOPE_H
#define UTIL_SCOPE_H

/* Scope guards: a variable declared with one is released when it goes out of scope. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define scoped(release) __attribute__((cleanup(release)))

static inline void release_memory(void *variable)
{
	free(*(void **)variable);
}

static inline void release_fd(const int *fd)
{
	int saved_errno = errno;

	if (*fd >= 0)
		close(*fd);
	errno = saved_errno;
}

static inline void release_file(FILE **file)
{
	if (*file)
		fclose(*file);
}

#define auto_free scoped(release_memory)
#define auto_close scoped(release_fd)
#define auto_fclose scoped(release_file)

/* Move a value out of its guarded variable. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void *take_pointer(void *variable)
{
	void *taken = *(void **)variable;

	*(void **)variable = NULL;
	return taken;
}

#endif
