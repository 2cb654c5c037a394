/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef WORKLOAD_INPUT_H
#define WORKLOAD_INPUT_H

/* The command's standard input, which must be the same in every run. */

#include <sys/types.h>

#include "util/error.h"

/* A zeroed one may be closed. */
struct command_input {
	const char *path; /* NULL: our own standard input */
	int fd; /* 0 for that, or until the path is opened */
	off_t start; /* negative if it cannot be rewound */
};

/* With @may_come_later, a missing file is no error yet. */
int command_input_open(struct command_input *input, const char *path, bool may_come_later,
		       struct error *err);

/* Whether the first run may use up what the others should read, as with a pipe. */
bool command_input_drains(const struct command_input *input);

/* Before each run. A file that has a path is opened anew, since it may have been replaced. */
int command_input_rewind(struct command_input *input, struct error *err);

void command_input_close(struct command_input *input);

#endif
