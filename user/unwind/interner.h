/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_INTERNER_H
#define UNWIND_INTERNER_H

/*
 * Turns frames into a stack id. Successive stacks share most of their callers, and comparing with
 * the last stack is several times cheaper than going down the tree again. A zeroed one is ready.
 */

#include "model/code.h"

struct interner {
	uint32_t root;
	size_t depth;
	uint32_t stacks[MAX_STACK_DEPTH]; /* of the last stack's outermost N + 1 frames */
	uint32_t frames[MAX_STACK_DEPTH]; /* the last stack's, ending at the array's end */
};

/* The stack of @count frames, innermost first, that are called from the stack @root. */
static inline uint32_t interner_stack(struct interner *interner, struct code *code, uint32_t root,
				      const uint32_t *frames, size_t count)
{
	enum {
		BLOCK = 4
	};
	uint32_t *last = interner->frames + MAX_STACK_DEPTH;
	const uint32_t *outermost = frames + count;
	size_t limit = root == interner->root ? MIN(count, interner->depth) : 0;
	size_t depth = 0;
	uint32_t stack;

	while (depth + BLOCK <= limit &&
	       !memcmp(outermost - depth - BLOCK, last - depth - BLOCK, BLOCK * sizeof(*frames)))
		depth += BLOCK;
	stack = depth ? interner->stacks[depth - 1] : root;
	for (; depth < count; depth++) {
		uint32_t frame = *(outermost - depth - 1);

		*(last - depth - 1) = frame;
		stack = interner->stacks[depth] = code_stack_push(code, stack, frame);
	}
	interner->root = root;
	interner->depth = count;
	return stack;
}

#endif
