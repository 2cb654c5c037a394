// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/call_graph.h"

#include <math.h>

#include "util/scope.h"

static void add_calls(struct call_graph *graph, enum side side)
{
	const struct profile *profile = graph->matching->profiles[side];
	const struct code *code = &profile->catalog->code;
	const id_vec *ids = &graph->matching->function_ids[side];
	auto_free bool *used = profile_look_up_functions(profile);
	id_vec *call_of_stack = &graph->call_of_stack[side];

	vec_extend(&graph->calls[side], 1);
	vec_extend(call_of_stack, code->stacks.count);
	for (uint32_t stack = 1; stack < code->stacks.count; stack++) {
		struct call_node call = { call_of_stack->items[code->stacks.items[stack].parent],
					  .frame = code_leaf(code, stack) };
		const uint32_t *chain;

		if (!used[stack])
			continue;
		for (size_t i = functions_at(profile->functions, call.frame, &chain); i--;) {
			call.function = ids->items[chain[i]];
			graph->function_count = MAX(graph->function_count, call.function + 1);
			vec_push(&graph->calls[side], call);
			call.parent = graph->calls[side].count - 1;
			call.is_inlined = true;
		}
		call_of_stack->items[stack] = call.parent;
	}
}

void call_graph_init(struct call_graph *graph, const struct matching *matching)
{
	*graph = (struct call_graph){ .matching = matching, .function_count = 1 };
	for (int side = 0; side < SIDE_COUNT; side++)
		add_calls(graph, side);
}

void call_graph_fini(struct call_graph *graph)
{
	for (int side = 0; side < SIDE_COUNT; side++) {
		vec_fini(&graph->calls[side]);
		vec_fini(&graph->call_of_stack[side]);
	}
	vec_fini(&graph->edges);
	map_fini(&graph->edge_ids);
}

static void weigh_entries(struct call_graph *graph, enum side side,
			  const struct matched_counter *counter)
{
	const struct profile *profile = graph->matching->profiles[side];
	auto_free double *weights = matching_run_weights(graph->matching, side, counter);
	struct tally total = profile_total(profile, counter->index[side]);
	bool is_sampled = counter->split == SPLIT_SAMPLED;
	double per_sample =
		(double)total.value / fmax((double)(is_sampled ? total.hits : profile->samples), 1);

	vec_for_each(call, &graph->calls[side])
		call->own = call->sampled = call->total = 0;
	for (size_t i = 0; i < profile->entries.count; i++) {
		const struct profile_entry *entry = &profile->entries.items[i];
		uint32_t id =
			graph->call_of_stack[side].items[profile_own_stack(profile, &entry->owner)];
		struct call_node *call = &graph->calls[side].items[id];
		double value = (double)profile_tally(profile, i, counter->index[side]).value;
		double weight = weights[entry->owner.run];

		call->own += weight * value;
		call->sampled +=
			weight * (is_sampled ? value : (double)entry->samples * per_sample);
		if (is_sampled)
			graph->sample_weight = fmax(graph->sample_weight, weight * per_sample);
	}
}

static void add_to_edge(struct call_graph *graph, enum side side, struct call_edge part)
{
	uint32_t id;
	struct call_edge *edge;

	if (!part.caller || !part.weights[side])
		return;
	id = map_number(&graph->edge_ids, pair_key(part.caller, part.callee));
	edge = vec_slot(&graph->edges, id - 1);
	edge->caller = part.caller;
	edge->callee = part.callee;
	edge->frames[side] = part.frames[side];
	edge->weights[side] += part.weights[side];
}

static void weigh_edges(struct call_graph *graph, enum side side)
{
	struct call_node *calls = graph->calls[side].items;

	for (size_t i = graph->calls[side].count; --i;) {
		struct call_node *call = &calls[i], *parent = &calls[call->parent];
		struct call_edge own = { .caller = call->function, .callee = CALLEE_SELF };
		struct call_edge edge = { .caller = parent->function, .callee = call->function };

		call->total += call->sampled;
		parent->total += call->total;
		own.weights[side] = call->sampled;
		edge.weights[side] = call->total;
		edge.frames[side] = call->frame;
		add_to_edge(graph, side, own);
		add_to_edge(graph, side, edge);
	}
}

void call_graph_weigh(struct call_graph *graph, const struct matched_counter *counter)
{
	graph->sample_weight = 0;
	graph->edges.count = 0;
	map_clear(&graph->edge_ids);
	for (int side = 0; side < SIDE_COUNT; side++) {
		weigh_entries(graph, side, counter);
		weigh_edges(graph, side);
	}
}

struct call_edge *call_graph_edge(const struct call_graph *graph, uint32_t caller, uint32_t callee)
{
	uint32_t id = map_get(&graph->edge_ids, pair_key(caller, callee));

	return id ? &graph->edges.items[id - 1] : NULL;
}
