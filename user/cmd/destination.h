/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_DESTINATION_H
#define CMD_DESTINATION_H

/* Where a command's data goes: a file, standard output, or a pager. */

#include <sys/types.h>

#include "output/text.h"
#include "util/error.h"
#include "util/replacement.h"

struct destination {
	struct terminal terminal;
	const char *path; /* for messages */

	/* Private. */
	pid_t pager;
	int fd; /* under the stream of destination_open_stoppable() */
	bool is_file;
	struct replacement replacement;
};

/*
 * @path is NULL or "-" for standard output. A terminal there gives its width, colour unless
 * NO_COLOR is set, and with @paged the pager that PAGER names. A file keeps its old contents
 * until destination_close() succeeds.
 */
int destination_open(struct destination *destination, const char *path, bool paged,
		     struct error *err);

/* Whether that could write @path. It touches nothing, so a refused run leaves the file as it was. */
int destination_check(const char *path, struct error *err);

/* destination_open() without a pager, for a command that blocks the stop signals: see util/blocking.h. */
int destination_open_stoppable(struct destination *destination, const char *path,
			       struct error *err);

/* Finish writing, and wait for the pager. Fails if any write did. */
int destination_close(struct destination *destination, struct error *err);

/* End after a failure, leaving a file as it was. Does nothing to one that is closed, or zeroed. */
void destination_abandon(struct destination *destination);

/* Close it; or abandon it, and return @status, if that is a failure. */
int destination_end(struct destination *destination, int status, struct error *err);

/* Flush, and put a file in place already, so that it can be followed while it grows. */
int destination_publish(struct destination *destination, struct error *err);

/* Whether it is a regular file. What goes elsewhere may reach the screen as it is written. */
bool destination_is_on_disk(const struct destination *destination);

/* Whether @file is a terminal that can move its cursor. */
bool terminal_is_capable(FILE *file);

/* Standard error, with its width and colour. */
struct terminal terminal_for_messages(void);

#endif
