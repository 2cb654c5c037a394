/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_PROGRESS_LINE_H
#define CMD_PROGRESS_LINE_H

/* A line on standard error that says how far a long read has come. Only a terminal gets it. */

#include "analyse/views/profile.h"
#include "import/input.h"

/* A zeroed one shows nothing. */
struct progress_line {
	struct sink sink;
	struct sink *next;
	uint64_t due_ns; /* of the next update; 0 if there will be none */
	bool is_shown;

	const char *path; /* of the stream that was read last */
	uint64_t bytes;
	uint64_t size; /* 0 for a pipe */
	uint64_t samples;
};

/* Follow the reading of @input. Returns the sink to send its events to, in place of @next. */
struct sink *progress_line_start(struct progress_line *line, struct input *input,
				 struct sink *next);

/* Erase it, before anything else is printed. */
void progress_line_clear(struct progress_line *line);

/*
 * Loading debug information can take longer than reading did. If progress is shown, look up the
 * inlined calls of @profile's frames, and their @lines, now; the view then finds them cached.
 */
void progress_line_find_names(struct progress_line *line, const struct profile *profile,
			      bool lines);

#endif
