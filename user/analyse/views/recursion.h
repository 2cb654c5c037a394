/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_RECURSION_H
#define ANALYSE_VIEWS_RECURSION_H

/* Walking up stacks in as many steps as they have distinct calls, however deep they recurse. */

#include "analyse/views/profile.h"

/* Until a stack is deeper than this, a plain walk is cheaper than skipping the repeats. */
#define RECURSION_SHALLOW 256

struct recursion {
	const struct code *code;
	uint32_t *next; /* by stack, if one is deep; the owner frees it */
	bool skips;
};

/* Fails if the profile's stacks are too many steps in all. The code must gain no stack afterwards. */
int recursion_init(struct recursion *recursion, const struct profile *profile, struct error *err);

/* The parent of @stack, or an ancestor if the calls between are made again further out. */
static inline uint32_t recursion_next(struct recursion *recursion, uint32_t stack)
{
	const struct stack_node *node = &recursion->code->stacks.items[stack];

	if (recursion->skips)
		return recursion->next[stack];
	recursion->skips = node->depth > RECURSION_SHALLOW;
	return node->parent;
}

#endif
