/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_SOURCE_FRAMES_H
#define ANALYSE_VIEWS_SOURCE_FRAMES_H

/*
 * Frames as the source has them, for formats in which a function has one file: a frame of the
 * machine's becomes a line of its function, and one more for each call that is inlined there.
 */

#include "analyse/views/functions.h"

/* A function, with the file that some of its lines are in. */
struct source_function {
	uint32_t function;
	uint32_t file; /* a string id; 0 when unknown, like the lines */
	uint32_t start_line;
};

struct source_frame {
	uint32_t function; /* an index of ->all below */
	uint32_t line;
};

/* Zero it, and set ->functions, which needs a symbolizer. */
struct source_frames {
	struct functions *functions;
	vec_of(struct source_function) all;
	vec_of(struct source_frame) frames;

	/* Private. */
	struct map function_ids;
	u64_vec ranges; /* by frame: the first of its ->frames, and their number */
};

void source_frames_fini(struct source_frames *sources);

/* The number of ->frames that the code's @frame becomes. They start at *@first, outermost first. */
size_t source_frames_of(struct source_frames *sources, uint32_t frame, uint32_t *first);

#endif
