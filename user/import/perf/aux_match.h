/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_AUX_MATCH_H
#define IMPORT_PERF_AUX_MATCH_H

#include "import/perf/aux_index.h"

/* A borrowed run of ranges. */
struct aux_ranges {
	struct aux_range *items;
	size_t count;
};

/*
 * Fill in the pieces and figures of @stream from its @announcements and @chunks, which come in
 * file order and are used up. The chunks' bytes are in @file.
 */
void aux_match(struct aux_stream *stream, struct stream *file, struct aux_ranges announcements,
	       struct aux_ranges chunks);

#endif
