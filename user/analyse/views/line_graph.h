/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_LINE_GRAPH_H
#define ANALYSE_VIEWS_LINE_GRAPH_H

/*
 * A profile as a graph of functions, inlined ones too: what each line cost itself, and what it cost
 * in each function that it called. A stack counts only in its outermost call of a function, so the
 * calls of a function add up to its inclusive cost, however it recurses.
 */

#include "analyse/views/measure.h"
#include "analyse/views/source_frames.h"

#define GRAPH_NOBODY UINT32_MAX

struct line_cost {
	uint32_t function; /* of the sources; GRAPH_NOBODY calls the outermost ones */
	uint32_t line;
	uint32_t callee; /* GRAPH_NOBODY for the line's own cost */
	uint32_t id; /* private */
};

struct line_graph {
	struct source_frames sources;
	vec_of(struct line_cost) costs; /* by function and line */
	vec_of(struct measure) measures;
	u64_vec totals; /* by measure */

	/* Private. */
	u64_vec values;
};

/* The measures are @first, each other valid counter, and samples. It needs _fini() even on failure. */
int line_graph_init(struct line_graph *graph, const struct measure *first, struct error *err);
void line_graph_fini(struct line_graph *graph);

/* By measure. */
static inline uint64_t *line_graph_values(const struct line_graph *graph,
					  const struct line_cost *cost)
{
	return &graph->values.items[cost->id * graph->measures.count];
}

#endif
