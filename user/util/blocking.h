/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_BLOCKING_H
#define UTIL_BLOCKING_H

/*
 * Output that may block, for a process that keeps SIGINT, SIGTERM and SIGHUP blocked. Once one of
 * them has come, a reader that takes nothing for a while fails the call with ECANCELED.
 */

#include <stdio.h>
#include <sys/types.h>

/* Whoever takes such a signal calls this. One that is still pending is seen without it. */
void blocking_note_stop(void);

/* As open(), which on a FIFO waits for a reader. */
int blocking_open(const char *path, int flags, mode_t mode);

/* As file_write_all(). */
int blocking_write(int fd, const void *data, size_t size);

/* A stream that writes so. Closing it leaves *@fd open. */
FILE *blocking_stream(int *fd);

#endif
