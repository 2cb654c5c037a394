// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/call_tree.h"

#include "analyse/views/expansion.h"
#include "util/alloc.h"
#include "util/scope.h"

#define NO_NODE UINT32_MAX

struct tree_builder {
	struct call_tree *tree;
	const struct code *code;
	struct functions *functions;
	id_vec entries;
	struct map node_ids; /* by parent and function; only of those that are no first child */

	/* By stack. */
	bool *is_used; /* it is an entry's stack, or the callers of one */
	uint32_t *ends; /* the node where its path ends, or NO_NODE if it lacks the function */
};

static void builder_fini(struct tree_builder *builder)
{
	vec_fini(&builder->entries);
	map_fini(&builder->node_ids);
	free(builder->is_used);
	free(builder->ends);
}

static uint32_t stack_of(const struct tree_builder *builder, uint32_t entry)
{
	return builder->tree->profile->entries.items[entry].owner.stack;
}

static void take_entry(struct tree_builder *builder, uint32_t entry)
{
	const struct profile *profile = builder->tree->profile;
	bool has_counts = profile->entries.items[entry].samples;

	for (size_t i = 0; !has_counts && i < profile->catalog->counters.count; i++)
		has_counts = profile_tally(profile, entry, i).value;
	if (!has_counts)
		return;
	vec_push(&builder->entries, entry);
	for (uint32_t stack = stack_of(builder, entry); stack && !builder->is_used[stack];
	     stack = builder->code->stacks.items[stack].parent)
		builder->is_used[stack] = true;
}

static uint32_t step_to(struct tree_builder *builder, uint32_t node, uint32_t function)
{
	struct call_tree *tree = builder->tree;
	struct call_tree_node *parent = &tree->nodes.items[node];
	struct call_tree_node child = { function, node, .depth = parent->depth + 1 };
	uint32_t id = parent->first_child;

	if (parent->function == function)
		return node;
	/* Most nodes are only children, and leaving them out keeps the map within the cache. */
	if (!id) {
		parent->first_child = tree->nodes.count;
	} else {
		if (tree->nodes.items[id].function != function)
			id = map_get(&builder->node_ids, pair_key(node, function));
		if (id)
			return id;
		map_set(&builder->node_ids, pair_key(node, function), tree->nodes.count);
	}
	vec_push(&tree->nodes, child);
	return tree->nodes.count - 1;
}

static int check_size(const struct call_tree *tree, struct error *err)
{
	return expansion_check(tree->profile, EXPANSION_ROWS, tree->nodes.count, err);
}

/* A stack's callers have a smaller id, so each stack only continues a path that is already there. */
static int add_callees(struct tree_builder *builder, struct error *err)
{
	const struct code *code = builder->code;
	uint32_t root = builder->tree->nodes.items[CALL_TREE_ROOT].function;

	builder->ends[0] = root ? NO_NODE : CALL_TREE_ROOT;
	for (uint32_t stack = 1; stack < code->stacks.count; stack++) {
		uint32_t node = builder->ends[code->stacks.items[stack].parent];
		const uint32_t *chain;

		if (!builder->is_used[stack])
			continue;
		for (size_t i = functions_at(builder->functions, code_leaf(code, stack), &chain);
		     i--;) {
			if (node != NO_NODE)
				node = step_to(builder, node, chain[i]);
			else if (chain[i] == root)
				node = CALL_TREE_ROOT;
		}
		builder->ends[stack] = node;
		if (check_size(builder->tree, err) < 0)
			return error_result(err);
	}
	return 0;
}

/*
 * For each stack that is used, its longest part that ends in @function, or 0; to be freed. A
 * function's call of itself adds no caller, so it is left off.
 */
static uint32_t *find_calls(const struct tree_builder *builder, uint32_t function)
{
	const struct code *code = builder->code;
	uint32_t *calls = alloc_zeroed(code->stacks.count, sizeof(*calls));
	auto_free bool *is_inside = alloc_zeroed(code->stacks.count, sizeof(*is_inside));

	for (uint32_t stack = 1; stack < code->stacks.count; stack++) {
		uint32_t parent = code->stacks.items[stack].parent;
		const uint32_t *chain;
		size_t count;

		if (!builder->is_used[stack])
			continue;
		count = functions_at(builder->functions, code_leaf(code, stack), &chain);
		is_inside[stack] = chain[0] == function;
		calls[stack] = calls[parent];
		if (count == 1 && is_inside[parent])
			continue;
		while (count--)
			calls[stack] = chain[count] == function ? stack : calls[stack];
	}
	return calls;
}

/* The node of the outermost caller in @stack, which must have @function. */
static uint32_t add_path_outwards(struct tree_builder *builder, uint32_t stack, uint32_t function)
{
	auto_vec id_vec functions = { 0 };
	uint32_t node = CALL_TREE_ROOT;
	size_t at = 0;

	functions_of_stack(builder->functions, stack, &functions);
	while (at < functions.count && functions.items[at] != function)
		at++;
	while (++at < functions.count)
		node = step_to(builder, node, functions.items[at]);
	return node;
}

static int add_callers(struct tree_builder *builder, uint32_t function, struct error *err)
{
	auto_free uint32_t *calls = find_calls(builder, function);
	scoped(map_fini) struct map call_numbers = { 0 };
	auto_vec id_vec distinct = { 0 };
	uint64_t frames = 0;

	vec_for_each(entry, &builder->entries) {
		uint32_t call = calls[stack_of(builder, *entry)];

		if (call && map_number(&call_numbers, call) > distinct.count) {
			vec_push(&distinct, call);
			frames += builder->code->stacks.items[call].depth;
		}
	}
	if (expansion_check(builder->tree->profile, EXPANSION_FRAMES, frames, err) < 0)
		return error_result(err);
	builder->ends[0] = NO_NODE;
	vec_for_each(call, &distinct) {
		builder->ends[*call] = add_path_outwards(builder, *call, function);
		if (check_size(builder->tree, err) < 0)
			return error_result(err);
	}
	vec_for_each(entry, &builder->entries) {
		uint32_t stack = stack_of(builder, *entry);

		builder->ends[stack] = builder->ends[calls[stack]];
	}
	return 0;
}

static void add_values(const struct tree_builder *builder)
{
	struct call_tree *tree = builder->tree;
	size_t stride = tree->stride;
	uint64_t *values;

	vec_extend(&tree->values, tree->nodes.count * stride);
	values = tree->values.items;
	vec_for_each(entry, &builder->entries) {
		uint32_t node = builder->ends[stack_of(builder, *entry)];

		if (node == NO_NODE)
			continue;
		values[node * stride] += tree->profile->entries.items[*entry].samples;
		for (size_t i = 1; i < stride; i++)
			values[node * stride + i] +=
				profile_tally(tree->profile, *entry, i - 1).value;
	}
	/* A parent's id is the smaller, so going down the ids meets children first. */
	for (size_t node = tree->nodes.count - 1; node; node--) {
		for (size_t i = 0; i < stride; i++)
			values[tree->nodes.items[node].parent * stride + i] +=
				values[node * stride + i];
	}
}

static int check_names(const struct call_tree *tree, struct error *err)
{
	auto_free size_t *lengths =
		alloc_zeroed(tree->profile->functions->all.count, sizeof(*lengths));
	uint64_t bytes = 0;

	for (uint32_t node = 0; node < tree->nodes.count; node++) {
		size_t *length = &lengths[tree->nodes.items[node].function];

		*length = *length ?: strlen(call_tree_name(tree, node));
		bytes += *length;
	}
	return expansion_check(tree->profile, EXPANSION_NAME_BYTES, bytes, err);
}

int call_tree_init(struct call_tree *tree, const struct profile *profile,
		   const struct call_tree_options *options, struct error *err)
{
	const struct code *code = &profile->catalog->code;
	uint32_t root = options->kind == TREE_WHOLE ? 0 : options->function;
	scoped(builder_fini) struct tree_builder builder = {
		.tree = tree,
		.code = code,
		.functions = profile->functions,
		.is_used = alloc_zeroed(code->stacks.count, sizeof(bool)),
		.ends = alloc_zeroed(code->stacks.count, sizeof(uint32_t)),
	};

	*tree = (struct call_tree){ .profile = profile,
				    .kind = options->kind,
				    .stride = 1 + profile->catalog->counters.count };
	vec_push(&tree->nodes, (struct call_tree_node){ .function = root });
	for (size_t i = 0; i < profile->entries.count; i++)
		take_entry(&builder, i);
	if ((options->kind == TREE_CALLERS ? add_callers(&builder, root, err) :
					     add_callees(&builder, err)) < 0 ||
	    check_names(tree, err) < 0)
		return error_result(err);
	add_values(&builder);
	call_tree_sort(tree, options->sort_by);
	return 0;
}

void call_tree_fini(struct call_tree *tree)
{
	vec_fini(&tree->nodes);
	vec_fini(&tree->values);
}

struct ranked_node {
	uint64_t value;
	uint32_t id;
};

static int compare_nodes(const void *left, const void *right)
{
	const struct ranked_node *a = left, *b = right;

	return ORDER(b->value, a->value) ?: ORDER(a->id, b->id);
}

void call_tree_sort(struct call_tree *tree, int counter)
{
	struct call_tree_node *nodes = tree->nodes.items;
	size_t count = tree->nodes.count;
	auto_free struct ranked_node *ranked = alloc_zeroed(count, sizeof(*ranked));
	auto_free uint32_t *ends =
		alloc_zeroed(count + 1, sizeof(*ends)); /* of each family there */

	tree->sorted_by = counter;
	for (uint32_t id = 1; id < count; id++)
		ends[nodes[id].parent + 1]++;
	for (uint32_t id = 1; id < count; id++)
		ends[id] += ends[id - 1];
	for (uint32_t id = 1; id < count; id++)
		ranked[ends[nodes[id].parent]++] =
			(struct ranked_node){ call_tree_value(tree, id, counter), id };
	/* Most nodes are only children, so sorting each family is far less work than sorting all. */
	for (uint32_t id = 0, start = 0; id < count; start = ends[id++]) {
		uint32_t next = 0;

		if (ends[id] - start > 1)
			qsort(ranked + start, ends[id] - start, sizeof(*ranked), compare_nodes);
		for (uint32_t at = ends[id]; at-- > start; next = ranked[at].id)
			nodes[ranked[at].id].next_sibling = next;
		nodes[id].first_child = next;
	}
}

uint64_t call_tree_self(const struct call_tree *tree, uint32_t node, int counter)
{
	uint64_t value = call_tree_value(tree, node, counter);

	for (uint32_t child = tree->nodes.items[node].first_child; child;
	     child = tree->nodes.items[child].next_sibling)
		value -= call_tree_value(tree, child, counter);
	return value;
}

uint32_t call_tree_chained(const struct call_tree *tree, uint32_t node)
{
	uint32_t child = tree->nodes.items[node].first_child;
	const uint64_t *values = tree->values.items;

	return child && !memcmp(&values[node * tree->stride], &values[child * tree->stride],
				tree->stride * sizeof(*values)) ?
		       child :
		       0;
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend)
{
	const struct call_tree_node *nodes = tree->nodes.items;

	if (descend && nodes[node].first_child)
		return nodes[node].first_child;
	while (node && !nodes[node].next_sibling)
		node = nodes[node].parent;
	return nodes[node].next_sibling;
}
