// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/recursion.h"

#include "util/alloc.h"
#include "util/scope.h"

struct family {
	uint32_t first_child;
	uint32_t next_sibling;
};

/* A walk over the tree of stacks. */
struct call_search {
	const struct code *code;
	uint32_t *next;
	struct map makers; /* by call: the outermost stack that makes it, on the present path */
};

static uint64_t call_of(const struct code *code, uint32_t stack)
{
	return pair_key(code_leaf(code, code->stacks.items[stack].parent), code_leaf(code, stack));
}

static bool is_first_maker(const struct call_search *search, uint32_t stack)
{
	return map_get(&search->makers, call_of(search->code, stack)) == stack;
}

static void enter(struct call_search *search, uint32_t stack)
{
	uint32_t parent = search->code->stacks.items[stack].parent;
	uint64_t call = call_of(search->code, stack);

	search->next[stack] = is_first_maker(search, parent) ? parent : search->next[parent];
	if (!map_get(&search->makers, call))
		map_set(&search->makers, call, stack);
}

static void leave(struct call_search *search, uint32_t stack)
{
	if (is_first_maker(search, stack))
		map_remove(&search->makers, call_of(search->code, stack));
}

void recursion_find(struct recursion *recursion)
{
	const struct code *code = recursion->code;
	const struct stack_node *nodes = code->stacks.items;
	auto_free struct family *families = alloc_zeroed(code->stacks.count, sizeof(*families));
	struct call_search search = { code,
				      .next = alloc_zeroed(code->stacks.count, sizeof(uint32_t)) };

	for (uint32_t stack = 1; stack < code->stacks.count; stack++) {
		families[stack].next_sibling = families[nodes[stack].parent].first_child;
		families[nodes[stack].parent].first_child = stack;
	}
	for (uint32_t stack = families[0].first_child, following; stack; stack = following) {
		enter(&search, stack);
		following = families[stack].first_child;
		for (; stack && !following; stack = nodes[stack].parent) {
			leave(&search, stack);
			following = families[stack].next_sibling;
		}
	}
	map_fini(&search.makers);
	recursion->next = search.next;
}

void recursion_fini(struct recursion *recursion)
{
	free(recursion->next);
}
