// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/callers.h"

#include "analyse/views/expansion.h"
#include "util/alloc.h"
#include "util/scope.h"

#define SMALLEST_SHARE 0.005

static void add_node(struct callers *callers, const struct caller *node)
{
	vec_push(&callers->nodes, *node);
	vec_extend(&callers->values,
		   callers->nodes.count * callers->profile->catalog->counters.count);
}

static uint32_t find_caller(struct callers *callers, struct map *ids, uint32_t callee,
			    uint32_t function)
{
	uint32_t id = map_number(ids, pair_key(callee, function));

	if (id == callers->nodes.count) {
		struct caller node = { .function = function,
				       .callee = callee,
				       .depth = callers->nodes.items[callee].depth + 1 };

		callers->nodes.items[callee].caller_count++;
		add_node(callers, &node);
	}
	return id;
}

static void charge_node(struct callers *callers, uint32_t node, size_t entry)
{
	const struct profile *profile = callers->profile;
	size_t counters = profile->catalog->counters.count;

	callers->nodes.items[node].samples += profile->entries.items[entry].samples;
	for (size_t i = 0; i < counters; i++)
		callers->values.items[node * counters + i] +=
			profile_tally(profile, entry, i).value;
}

/*
 * For each stack that is @used, its longest part that ends in @function, or 0; to be freed. A
 * function's call of itself adds no caller, so it is left off.
 */
static uint32_t *find_calls(const struct profile *profile, const bool *used, uint32_t function)
{
	const struct code *code = &profile->catalog->code;
	uint32_t *calls = alloc_zeroed(code->stacks.count, sizeof(*calls));
	bool *is_inside = alloc_zeroed(code->stacks.count, sizeof(*is_inside));

	for (uint32_t stack = 1; stack < code->stacks.count; stack++) {
		uint32_t parent = code->stacks.items[stack].parent;
		const uint32_t *chain = NULL;
		size_t count = used[stack] ? functions_at(profile->functions,
							  code_leaf(code, stack), &chain) :
					     0;

		is_inside[stack] = count && chain[0] == function;
		calls[stack] = calls[parent];
		if (count == 1 && is_inside[parent])
			continue;
		while (count--)
			calls[stack] = chain[count] == function ? stack : calls[stack];
	}
	free(is_inside);
	return calls;
}

/* The node of the outermost caller in @stack, which must have the root's function. */
static uint32_t add_stack(struct callers *callers, struct map *ids, uint32_t stack)
{
	auto_vec id_vec functions = { 0 };
	uint32_t node = 0;
	size_t at = 0;

	functions_of_stack(callers->profile->functions, stack, &functions);
	while (at < functions.count && functions.items[at] != callers->nodes.items[0].function)
		at++;
	while (++at < functions.count) {
		if (functions.items[at] != functions.items[at - 1])
			node = find_caller(callers, ids, node, functions.items[at]);
	}
	return node;
}

/* A callee's id is the smaller, so going down the ids meets callers first. */
static void sum_into_callees(struct callers *callers)
{
	size_t counters = callers->profile->catalog->counters.count;
	uint64_t *values = callers->values.items;

	for (size_t node = callers->nodes.count - 1; node; node--) {
		uint32_t callee = callers->nodes.items[node].callee;

		callers->nodes.items[callee].samples += callers->nodes.items[node].samples;
		for (size_t i = 0; i < counters; i++)
			values[callee * counters + i] += values[node * counters + i];
	}
}

static int check_names(const struct callers *callers, struct error *err)
{
	const struct functions *functions = callers->profile->functions;
	uint64_t bytes = 0;

	vec_for_each(node, &callers->nodes) {
		bytes += strlen(function_name(functions, node->function));
		if (expansion_check(callers->profile, EXPANSION_NAME_BYTES, bytes, err) < 0)
			return error_result(err);
	}
	return 0;
}

int callers_init(struct callers *callers, const struct profile *profile, const char *name,
		 struct error *err)
{
	auto_free bool *used = profile_look_up_functions(profile);
	scoped(map_fini) struct map ids = { 0 }, node_of_call = { 0 }; /* the node plus one */
	auto_free uint32_t *calls = NULL;
	uint64_t frames = 0;
	int function = functions_find(profile->functions, name, err);

	*callers = (struct callers){ .profile = profile };
	if (function < 0)
		return function;
	add_node(callers, &(struct caller){ .function = function });
	calls = find_calls(profile, used, function);
	for (size_t i = 0; i < profile->entries.count; i++) {
		uint32_t call = calls[profile->entries.items[i].owner.stack];

		frames += map_get(&node_of_call, call) ?
				  0 :
				  profile->catalog->code.stacks.items[call].depth;
		map_set(&node_of_call, call, 1);
	}
	if (expansion_check(profile, EXPANSION_FRAMES, frames, err) < 0)
		return error_result(err);
	map_clear(&node_of_call);
	for (size_t i = 0; i < profile->entries.count; i++) {
		uint32_t call = calls[profile->entries.items[i].owner.stack];

		if (call && !map_get(&node_of_call, call))
			map_set(&node_of_call, call, add_stack(callers, &ids, call) + 1);
		if (call)
			charge_node(callers, map_get(&node_of_call, call) - 1, i);
		if (expansion_check(profile, EXPANSION_ROWS, callers->nodes.count, err) < 0)
			return error_result(err);
	}
	sum_into_callees(callers);
	return check_names(callers, err);
}

void callers_fini(struct callers *callers)
{
	vec_fini(&callers->nodes);
	vec_fini(&callers->values);
}

struct ranked {
	uint32_t callee;
	uint32_t node;
	uint64_t weight;
};

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	int order = ORDER(a->callee, b->callee) ?: ORDER(b->weight, a->weight);

	return order ?: ORDER(a->node, b->node);
}

void callers_order(const struct callers *callers, int counter, size_t most, id_vec *out)
{
	size_t count = callers->nodes.count;
	auto_free struct ranked *ranked = alloc_zeroed(count, sizeof(*ranked));
	auto_free uint32_t *first_caller = alloc_zeroed(count, sizeof(*first_caller));
	auto_vec id_vec pending = { 0 };

	for (uint32_t id = 0; id < count; id++) {
		const struct caller *node = &callers->nodes.items[id];

		ranked[id] = (struct ranked){ node->callee, id,
					      counter < 0 ? node->samples :
							    callers_values(callers, id)[counter] };
	}
	qsort(ranked + 1, count - 1, sizeof(*ranked), compare_ranked);
	for (size_t i = count; --i;)
		first_caller[ranked[i].callee] = i;
	out->count = 0;
	vec_push(&pending, 0);
	while (pending.count) {
		uint32_t id = pending.items[--pending.count];
		size_t shown = callers->nodes.items[id].caller_count;

		vec_push(out, id);
		for (size_t i = most ? MIN(shown, most) : shown; i--;) {
			const struct ranked *caller = &ranked[first_caller[id] + i];

			if (!most ||
			    (double)caller->weight >= SMALLEST_SHARE * (double)ranked[0].weight)
				vec_push(&pending, caller->node);
		}
	}
}
