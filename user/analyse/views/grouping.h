/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_GROUPING_H
#define ANALYSE_VIEWS_GROUPING_H

/* The keys of --by, and the places in the code and the scopes that they tell apart. */

#include "analyse/views/profile.h"

enum row_key {
	KEY_FUNCTION,
	KEY_LINE,
	KEY_PC,
	KEY_MODULE,
	KEY_THREAD,
	KEY_PROCESS,
	KEY_CPU,
	KEY_DOMAIN,
	KEY_REGION,
	KEY_CORE_TYPE,
	KEY_CONTEXT,
	KEY_REASON,
	KEY_LOCK, /* has rows of its own kind: see locks.h */
	KEY_COUNT
};

/* A zeroed one groups everything into one row. */
struct grouping {
	enum row_key keys[KEY_COUNT]; /* in the order typed */
	size_t key_count;
	bool children; /* a row also has what its function calls, once a stack */
};

extern const char *const row_key_names[KEY_COUNT];

bool grouping_has(const struct grouping *grouping, enum row_key key);
void grouping_add(struct grouping *grouping, enum row_key key);

/* True when a key says where in the code a count is, which only samples can tell. */
bool grouping_needs_samples(const struct grouping *grouping);

/* What a profile must keep to be grouped so. */
struct profile_options grouping_profile_options(const struct grouping *grouping);

/* As profile_cautions(), for what the input cannot show under these keys. */
void grouping_cautions(const struct grouping *grouping, const struct profile *profile,
		       warning_vec *out);

/* Fails for a key that needs the module, or privilege. It needs no run to have been made. */
int grouping_check_gaps(const struct grouping *grouping, const struct catalog *catalog,
			bool is_sampled, struct error *err);

/* Fails, saying so, when the input that was read lacks the data for a key. */
int grouping_check(const struct grouping *grouping, const struct catalog *catalog,
		   struct error *err);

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

struct row_scope {
	uint32_t thread; /* in the catalog: the first with that pid, tid and name */
	uint32_t process; /* likewise, a thread that leads it */
	int32_t cpu; /* or CPU_UNKNOWN */
	uint32_t domain;
	uint32_t region;
	uint32_t core_type;
	uint32_t context;
	enum wait_reason reason;
};

/* Numbers places and scopes from 1, as it meets them. */
struct row_keys {
	const struct grouping *grouping;
	struct functions *functions;
	vec_of(struct row_place) places;
	vec_of(struct row_scope) scopes;

	/* Private. */
	struct map place_ids, scope_ids, thread_ids;
	id_vec latest_places; /* by function; most have only one */
	id_vec list_of_frame;
	id_vec lists; /* each follows its length */
};

void row_keys_fini(struct row_keys *keys);

/* Private: where the new list of @frame's places starts. */
uint32_t row_keys_add_list(struct row_keys *keys, uint32_t frame);

/*
 * The places that a sample in @frame counts for. The first is its own; under --children the others
 * are the functions around and inside it by inlining. *@out is valid until the next call.
 */
static inline size_t row_keys_places(struct row_keys *keys, uint32_t frame, const uint32_t **out)
{
	uint32_t start = frame < keys->list_of_frame.count ? keys->list_of_frame.items[frame] : 0;

	if (unlikely(!start))
		start = row_keys_add_list(keys, frame);
	*out = &keys->lists.items[start];
	return keys->lists.items[start - 1];
}

uint32_t row_keys_scope(struct row_keys *keys, const struct owner *owner);

#endif
