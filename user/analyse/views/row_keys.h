/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_ROW_KEYS_H
#define ANALYSE_VIEWS_ROW_KEYS_H

/* Works out, and numbers from 1, the places and contexts that a grouping tells apart. */

#include "analyse/views/rows.h"

struct row_keys {
	const struct grouping *grouping;
	struct functions *functions;
	vec_of(struct row_place) places;
	vec_of(struct row_context) contexts;

	/* Private. */
	struct map place_ids, context_ids, thread_ids;
	id_vec list_of_frame;
	id_vec lists;
};

void row_keys_fini(struct row_keys *keys);

/*
 * The places that a sample in @frame counts for. The first is its own; under --children the others
 * are the functions around and inside it by inlining. *@out is valid until the next call.
 */
size_t row_keys_places(struct row_keys *keys, uint32_t frame, const uint32_t **out);

uint32_t row_keys_context(struct row_keys *keys, const struct owner *owner);

#endif
