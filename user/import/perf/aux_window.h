/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_AUX_WINDOW_H
#define IMPORT_PERF_AUX_WINDOW_H

/* A window that slides over one AUX stream, and never holds bytes from both sides of a gap. */

#include "import/perf/aux_index.h"

enum aux_step {
	AUX_END,
	AUX_GAP, /* the window was emptied: what follows does not continue it */
	AUX_MORE
};

struct aux_window {
	struct bytes bytes; /* not yet consumed */
	const struct aux_range *piece; /* that the last of them came from */

	/* Private. */
	struct stream *file;
	const struct aux_stream *stream;
	size_t next_piece;
	uint64_t piece_left;
	bool gap_told;
	byte_vec buffer;
};

/* It starts empty. @file and @stream must outlive it. */
void aux_window_init(struct aux_window *window, struct stream *file,
		     const struct aux_stream *stream);
void aux_window_fini(struct aux_window *window);

/* Add bytes after those not yet consumed, which may move. A failed read shows in the file. */
enum aux_step aux_window_extend(struct aux_window *window);

#endif
