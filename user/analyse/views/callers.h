/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_CALLERS_H
#define ANALYSE_VIEWS_CALLERS_H

/* The tree of one function's callers, with what was counted in it and in all that it calls. */

#include "analyse/views/profile.h"

struct caller {
	uint32_t function;
	uint32_t callee; /* the node that it calls; the root, node 0, has itself */
	uint32_t depth;
	uint32_t caller_count;
	uint64_t samples;
};

struct callers {
	const struct profile *profile;
	vec_of(struct caller) nodes;
	u64_vec values; /* for each node, a value a counter */
};

/*
 * Fails unless @name means one function of @profile, which must keep stacks. A stack counts once,
 * from the innermost call; a function that calls itself is one step.
 */
int callers_init(struct callers *callers, const struct profile *profile, const char *name,
		 struct error *err);
void callers_fini(struct callers *callers);

static inline const uint64_t *callers_values(const struct callers *callers, uint32_t node)
{
	return &callers->values.items[node * callers->profile->catalog->counters.count];
}

/*
 * Replace @out with the nodes, each before its callers, and those by falling @counter (-1: samples).
 * Unless @most is 0, only that many callers of each are kept, and none under 0.5% of the root.
 */
void callers_order(const struct callers *callers, int counter, size_t most, id_vec *out);

#endif
