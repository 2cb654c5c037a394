/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_RECURSION_H
#define ANALYSE_VIEWS_RECURSION_H

/* Walking up stacks in as many steps as they have distinct calls, however deep they recurse. */

#include "model/code.h"

/* Up to this depth, a plain walk is cheaper than finding the repeats. */
#define RECURSION_SHALLOW 256

/* Set the code, which must gain no stack afterwards, and leave the rest zero. */
struct recursion {
	const struct code *code;
	uint32_t *next; /* by stack, once one is deep */
};

void recursion_find(struct recursion *recursion);
void recursion_fini(struct recursion *recursion);

/* The parent of @stack, or an ancestor if the calls between are made again further out. */
static inline uint32_t recursion_next(struct recursion *recursion, uint32_t stack)
{
	const struct stack_node *node = &recursion->code->stacks.items[stack];

	if (recursion->next)
		return recursion->next[stack];
	if (unlikely(node->depth > RECURSION_SHALLOW))
		recursion_find(recursion);
	return node->parent;
}

#endif
