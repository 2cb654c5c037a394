/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_CALL_TREE_H
#define ANALYSE_VIEWS_CALL_TREE_H

/*
 * A tree of functions, inlined ones too: those that call one function, those that it calls, or all
 * from the outermost in. A stack is one path from the root, so it counts once however it recurses.
 * A function that calls itself is one step.
 */

#include "analyse/views/profile.h"

#define CALL_TREE_ROOT 0

enum call_tree_kind {
	TREE_CALLERS, /* outwards from the innermost call of the function in each stack */
	TREE_CALLEES, /* inwards from the outermost one */
	TREE_WHOLE /* the root is no function, and has every stack */
};

struct call_tree_options {
	enum call_tree_kind kind;
	uint32_t function; /* the root's; not for TREE_WHOLE */
	int sort_by; /* a counter, or MEASURE_SAMPLES */
};

struct call_tree_node {
	uint32_t function; /* 0 for the root of TREE_WHOLE */
	uint32_t parent; /* its id is the smaller; the root has itself */
	uint32_t depth;
	uint32_t first_child; /* 0 for none, like the next */
	uint32_t next_sibling;
};

struct call_tree {
	const struct profile *profile;
	enum call_tree_kind kind;
	int sorted_by; /* a counter, or MEASURE_SAMPLES */
	vec_of(struct call_tree_node) nodes;

	/* Private. */
	size_t stride;
	u64_vec values; /* for each node, its samples and then a value a counter */
};

/*
 * @profile must keep stacks. The tree comes sorted, and needs call_tree_fini() even if it
 * is past a cap. A function that is in none of the entries gives a bare root.
 */
int call_tree_init(struct call_tree *tree, const struct profile *profile,
		   const struct call_tree_options *options, struct error *err);
void call_tree_fini(struct call_tree *tree);

/* Put each node's children in order of falling @counter, which may be MEASURE_SAMPLES here and below. */
void call_tree_sort(struct call_tree *tree, int counter);

/* Of all the stacks that pass through @node. */
static inline uint64_t call_tree_value(const struct call_tree *tree, uint32_t node, int counter)
{
	return tree->values.items[node * tree->stride + (counter - MEASURE_SAMPLES)];
}

/* Of those that end there: the function's own cost or, among callers, what has no further caller. */
uint64_t call_tree_self(const struct call_tree *tree, uint32_t node, int counter);

/* The only child of @node, if every stack goes on to it; else 0. Such nodes form a chain. */
uint32_t call_tree_chained(const struct call_tree *tree, uint32_t node);

/* The node after @node in a preorder walk, or 0. Without @descend it skips the node's children. */
uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend);

static inline const char *call_tree_name(const struct call_tree *tree, uint32_t node)
{
	uint32_t function = tree->nodes.items[node].function;

	return function ? function_name(tree->profile->functions, function) : "[all]";
}

/* NULL when it has none. */
static inline const char *call_tree_module(const struct call_tree *tree, uint32_t node)
{
	return function_module(tree->profile->functions, tree->nodes.items[node].function);
}

#endif
