// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/recursion.h"

#include "analyse/views/expansion.h"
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
	struct map
		makers; /* by caller and callee: the outermost stack on this path with that call */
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

static uint32_t *find_next(const struct code *code)
{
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
	return search.next;
}

int recursion_init(struct recursion *recursion, const struct profile *profile, struct error *err)
{
	const struct code *code = &profile->catalog->code;
	auto_vec id_vec lengths = { 0 };
	uint64_t steps = 0;

	*recursion = (struct recursion){ .code = code };
	vec_for_each(entry, &profile->entries) {
		if (!recursion->next &&
		    code->stacks.items[entry->owner.stack].depth > RECURSION_SHALLOW)
			recursion->next = find_next(code);
	}
	if (!recursion->next)
		return 0;
	vec_extend(&lengths, code->stacks.count);
	for (uint32_t stack = 1; stack < code->stacks.count; stack++)
		lengths.items[stack] = 1 + lengths.items[recursion->next[stack]];
	vec_for_each(entry, &profile->entries)
		steps += lengths.items[entry->owner.stack];
	return expansion_check(profile, EXPANSION_FRAMES, steps, err);
}
