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

/* Set ->file and ->stream, which must outlive it, and zero the rest. It starts empty. */
struct aux_window {
	struct stream *file;
	const struct aux_stream *stream;
	struct bytes bytes; /* not yet consumed */
	const struct aux_range *piece; /* where the last of those bytes came from */

	/* Private. */
	size_t next_piece;
	uint64_t piece_left;
	bool gap_told;
	byte_vec buffer;
};

void aux_window_fini(struct aux_window *window);

/* Add bytes after those not yet consumed, which may move. A failed read shows in the file. */
enum aux_step aux_window_extend(struct aux_window *window);

#endif
