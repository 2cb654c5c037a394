/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_CALL_GRAPH_H
#define ANALYSE_COMPARE_CALL_GRAPH_H

/*
 * The stacks of both sides as trees of calls, inlined ones included, in terms of the functions that
 * the matching found. It is weighed by one counter at a time. moves.h reads it.
 */

#include "analyse/compare/matching.h"

/* In place of a callee: the caller's own instructions. */
#define CALLEE_SELF 0

/* Item 0 of a side's calls is blank, and is the parent of the outermost. */
struct call_node {
	uint32_t parent; /* always an earlier one */
	uint32_t function; /* one of the matching's function ids */
	uint32_t frame;
	bool is_inlined;
	double own; /* the mean count with this call innermost */
	double sampled; /* the same, as the samples estimate it: only they have callers */
	double total; /* sampled, with its callees */
};

struct call_edge {
	uint32_t caller, callee;
	uint32_t frames[SIDE_COUNT]; /* one in the callee */
	double weights[SIDE_COUNT];
};

struct call_graph {
	const struct matching *matching;
	size_t function_count; /* more than any function id */
	vec_of(struct call_node) calls[SIDE_COUNT];
	vec_of(struct call_edge) edges;
	double sample_weight; /* about what one sample stands for; 0 if counted by function */

	/* Private. */
	id_vec call_of_stack[SIDE_COUNT];
	struct map edge_ids;
};

/* Both profiles must have kept their stacks. */
void call_graph_init(struct call_graph *graph, const struct matching *matching);
void call_graph_fini(struct call_graph *graph);

/* Set every weight from @counter, which is not the elapsed time. */
void call_graph_weigh(struct call_graph *graph, const struct matched_counter *counter);

/* NULL if neither side has it. */
struct call_edge *call_graph_edge(const struct call_graph *graph, uint32_t caller, uint32_t callee);

#endif
