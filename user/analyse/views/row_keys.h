/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_ROW_KEYS_H
#define ANALYSE_VIEWS_ROW_KEYS_H

/* Works out, and numbers from 1, the places and contexts that a grouping tells apart. */

#include "analyse/views/grouping.h"

/* The fields that the keys do not cover are 0, as are unknown ones. Texts are string ids. */
struct row_place {
	uint64_t pc;
	uint32_t has_pc;
	uint32_t function;
	uint32_t module;
	uint32_t file;
	uint32_t line;
	uint32_t padding;
};

struct row_context {
	uint32_t thread; /* in the catalog: the first with that pid, tid and name */
	uint32_t process; /* likewise, a thread that leads it */
	int32_t cpu; /* or CPU_UNKNOWN */
	uint32_t domain;
	uint32_t region;
	uint32_t core_type;
};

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
