/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_GROUPING_H
#define ANALYSE_VIEWS_GROUPING_H

/* The keys of --by. */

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

/* Fails, saying so, when the input that was read lacks the data for a key. */
int grouping_check(const struct grouping *grouping, const struct catalog *catalog,
		   struct error *err);

#endif
