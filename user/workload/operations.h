/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef WORKLOAD_OPERATIONS_H
#define WORKLOAD_OPERATIONS_H

/* --ops-from: passes a workload's output on, and finds its number of operations there. */

#include <regex.h>

#include "util/error.h"

/* A POSIX extended expression, in which \d is a digit. Release with regfree(). */
int operations_compile(regex_t *pattern, const char *text, struct error *err);

/* The number in the first group, or else in the whole match, of @line; 0 if there is none. */
double operations_in_line(const regex_t *pattern, const char *line);

struct output_tap;

/*
 * Two pipes, whose write ends are for the workload's standard output and error. What arrives goes
 * on to @stdout_fd and to our standard error. NULL with @err set.
 */
struct output_tap *output_tap_new(const regex_t *pattern, int stdout_fd, int write_ends[2],
				  struct error *err);

/* After the fork: close the write ends, and copy on a thread of its own. */
int output_tap_start(struct output_tap *tap, struct error *err);

/* Copy what has been written, and free @tap. Returns the last match's number, or 0. */
double output_tap_finish(struct output_tap *tap);

#endif
