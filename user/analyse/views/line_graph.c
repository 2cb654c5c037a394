// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One walk over the tree of stacks keeps a running total of the entries that it has passed. A call
 * costs what that total gained between entering and leaving it.
 */
#include "analyse/views/line_graph.h"

#include "analyse/views/expansion.h"
#include "util/alloc.h"
#include "util/scope.h"

/* Of a stack that an entry has or continues. */
struct stack_links {
	uint32_t first_child;
	uint32_t next_sibling;
	uint32_t first_entry; /* plus one, as in next_entries */
	bool is_used;
};

struct graph_walk {
	struct line_graph *graph;
	const struct profile *profile;
	struct stack_links *links; /* by stack */
	uint32_t *next_entries; /* by entry */
	struct map line_ids, cost_ids, name_ids;
	vec_of(struct source_frame) path;
	id_vec open_calls; /* by name: how often it is on the path */
};

static void walk_fini(struct graph_walk *walk)
{
	free(walk->links);
	free(walk->next_entries);
	map_fini(&walk->line_ids);
	map_fini(&walk->cost_ids);
	map_fini(&walk->name_ids);
	vec_fini(&walk->path);
	vec_fini(&walk->open_calls);
}

static void link_entry(struct graph_walk *walk, size_t entry)
{
	const struct stack_node *stacks = walk->profile->catalog->code.stacks.items;
	uint32_t stack = walk->profile->entries.items[entry].owner.stack;
	struct stack_links *links = walk->links;

	walk->next_entries[entry] = links[stack].first_entry;
	links[stack].first_entry = entry + 1;
	for (; stack && !links[stack].is_used; stack = stacks[stack].parent) {
		links[stack].is_used = true;
		links[stack].next_sibling = links[stacks[stack].parent].first_child;
		links[stacks[stack].parent].first_child = stack;
	}
}

/* The values of the last line on the path, in @callee. */
static uint64_t *values_at(struct graph_walk *walk, uint32_t callee)
{
	struct line_graph *graph = walk->graph;
	const struct source_frame *at = vec_last(&walk->path);
	uint32_t line = map_number(&walk->line_ids, pair_key(at->function, at->line));
	struct line_cost cost = { at->function, at->line, callee,
				  map_number(&walk->cost_ids, pair_key(line, callee)) - 1 };

	if (cost.id == graph->costs.count) {
		vec_push(&graph->costs, cost);
		vec_extend(&graph->values, graph->costs.count * graph->measures.count);
	}
	return line_graph_values(graph, &cost);
}

/* Readers may tell functions apart only by name and file, so recursion is judged by those. */
static uint32_t *open_calls_of(struct graph_walk *walk, uint32_t id)
{
	const struct source_function *function = &walk->graph->sources.all.items[id];
	uint32_t name = function->file ?
				walk->profile->functions->all.items[function->function].name :
				function->function;
	uint32_t number = map_number(&walk->name_ids, pair_key(name, function->file));

	return vec_slot(&walk->open_calls, number);
}

static void enter(struct graph_walk *walk, uint32_t stack)
{
	struct line_graph *graph = walk->graph;
	uint32_t first;
	size_t count = source_frames_of(&graph->sources,
					code_leaf(&walk->profile->catalog->code, stack), &first);

	for (size_t at = first; at < first + count; at++) {
		struct source_frame frame = graph->sources.frames.items[at];
		uint64_t *call = values_at(walk, frame.function);
		bool is_outermost = !(*open_calls_of(walk, frame.function))++;

		for (size_t i = 0; is_outermost && i < graph->measures.count; i++)
			call[i] -= graph->totals.items[i];
		vec_push(&walk->path, frame);
	}
	for (uint32_t entry = walk->links[stack].first_entry; entry;
	     entry = walk->next_entries[entry - 1]) {
		uint64_t *own = values_at(walk, GRAPH_NOBODY);

		for (size_t i = 0; i < graph->measures.count; i++) {
			uint64_t value = measure_value(&graph->measures.items[i], entry - 1);

			own[i] += value;
			graph->totals.items[i] += value;
		}
	}
}

static void leave(struct graph_walk *walk, uint32_t stack)
{
	struct line_graph *graph = walk->graph;
	uint32_t first;
	size_t count = source_frames_of(&graph->sources,
					code_leaf(&walk->profile->catalog->code, stack), &first);

	while (count--) {
		uint32_t function = walk->path.items[--walk->path.count].function;
		uint64_t *call =
			--*open_calls_of(walk, function) ? NULL : values_at(walk, function);

		for (size_t i = 0; call && i < graph->measures.count; i++)
			call[i] += graph->totals.items[i];
	}
}

static int walk_stacks(struct graph_walk *walk, struct error *err)
{
	const struct stack_node *stacks = walk->profile->catalog->code.stacks.items;

	vec_push(&walk->path, (struct source_frame){ .function = GRAPH_NOBODY });
	for (uint32_t stack = walk->links[0].first_child, next; stack; stack = next) {
		enter(walk, stack);
		if (expansion_check(walk->profile, EXPANSION_ROWS,
				    MAX(walk->graph->costs.count, walk->path.count), err) < 0)
			return error_result(err);
		for (next = walk->links[stack].first_child; stack && !next;
		     stack = stacks[stack].parent) {
			leave(walk, stack);
			next = walk->links[stack].next_sibling;
		}
	}
	return 0;
}

static void add_measures(struct line_graph *graph, const struct measure *first)
{
	const struct profile *profile = first->profile;

	vec_push(&graph->measures, *first);
	for (int i = 0; i < (int)profile->catalog->counters.count; i++) {
		if (i != first->counter && !profile_ledger(profile, i).invalid)
			vec_push(&graph->measures, measure_of(profile, i));
	}
	if (first->counter != MEASURE_SAMPLES)
		vec_push(&graph->measures, measure_of(profile, MEASURE_SAMPLES));
	vec_extend(&graph->totals, graph->measures.count);
}

static int compare_costs(const void *left, const void *right)
{
	const struct line_cost *a = left, *b = right;

	return ORDER(a->function, b->function) ?: ORDER(a->line, b->line) ?: ORDER(a->id, b->id);
}

int line_graph_init(struct line_graph *graph, const struct measure *first, struct error *err)
{
	const struct profile *profile = first->profile;
	scoped(walk_fini) struct graph_walk walk = {
		.graph = graph,
		.profile = profile,
		.links = alloc_zeroed(profile->catalog->code.stacks.count,
				      sizeof(struct stack_links)),
		.next_entries = alloc_zeroed(profile->entries.count, sizeof(uint32_t)),
	};

	*graph = (struct line_graph){ .sources.functions = profile->functions };
	add_measures(graph, first);
	for (size_t entry = 0; entry < profile->entries.count; entry++) {
		if (vec_any(measure, &graph->measures, measure_value(measure, entry)))
			link_entry(&walk, entry);
	}
	if (walk_stacks(&walk, err) < 0)
		return error_result(err);
	vec_sort(&graph->costs, compare_costs);
	return 0;
}

void line_graph_fini(struct line_graph *graph)
{
	source_frames_fini(&graph->sources);
	vec_fini(&graph->costs);
	vec_fini(&graph->measures);
	vec_fini(&graph->totals);
	vec_fini(&graph->values);
}
