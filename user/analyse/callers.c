// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/callers.h"

#include "util/alloc.h"
#include "util/scope.h"

#define SMALLEST_SHARE 0.005

static uint32_t add_node(struct callers *callers, const struct caller *node)
{
	vec_push(&callers->nodes, *node);
	vec_extend(&callers->values,
		   callers->nodes.count * callers->profile->catalog->counters.count);
	return callers->nodes.count - 1;
}

static uint32_t find_caller(struct callers *callers, struct map *ids, uint32_t callee,
			    uint32_t function)
{
	uint32_t id = map_get(ids, pair_key(callee, function));

	if (!id) {
		struct caller node = { .function = function,
				       .callee = callee,
				       .depth = callers->nodes.items[callee].depth + 1 };

		callers->nodes.items[callee].caller_count++;
		id = add_node(callers, &node);
		map_set(ids, pair_key(callee, function), id);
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

static void add_stack(struct callers *callers, struct map *ids, const id_vec *functions,
		      size_t entry)
{
	uint32_t node = 0;
	size_t at = 0;

	while (at < functions->count && functions->items[at] != callers->nodes.items[0].function)
		at++;
	if (at == functions->count)
		return;
	charge_node(callers, 0, entry);
	while (++at < functions->count) {
		if (functions->items[at] == functions->items[at - 1])
			continue;
		node = find_caller(callers, ids, node, functions->items[at]);
		charge_node(callers, node, entry);
	}
}

int callers_init(struct callers *callers, const struct profile *profile, const char *name,
		 struct error *err)
{
	auto_vec id_vec functions = { 0 };
	scoped(map_fini) struct map ids = { 0 };
	int function;

	*callers = (struct callers){ .profile = profile };
	/* Only a function that has been looked up can be found by name. */
	vec_for_each(entry, &profile->entries)
		functions_of_stack(profile->functions, entry->owner.stack, &functions);
	function = functions_find(profile->functions, name, err);
	if (function < 0)
		return function;
	add_node(callers, &(struct caller){ .function = function });
	for (size_t i = 0; i < profile->entries.count; i++) {
		functions_of_stack(profile->functions, profile->entries.items[i].owner.stack,
				   &functions);
		add_stack(callers, &ids, &functions, i);
	}
	return 0;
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

	if (a->callee != b->callee)
		return a->callee < b->callee ? -1 : 1;
	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return a->node < b->node ? -1 : 1;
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
