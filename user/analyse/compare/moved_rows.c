// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/moved_rows.h"

#include <math.h>

#include "analyse/compare/moves.h"
#include "analyse/views/expansion.h"
#include "util/alloc.h"
#include "util/scope.h"

/* A move that is small beside the row's own noise changes no verdict, and is left in. */
static void take_out_move(struct t_test *test, double moved)
{
	if (moved && !(fabs(moved) <= test->margin / 2))
		*test = t_test_after_move(test, moved);
}

/* Share @moved, by function, among the rows that changed its way. What is left stays in it. */
static void share_moves(struct diff_table *changes, size_t counter, double *moved,
			size_t function_count, bool one_sided)
{
	auto_free double *room = alloc_zeroed(function_count, sizeof(*room));
	auto_vec id_vec takers = { 0 };

	vec_for_each(row, &changes->rows) {
		double change = row->tests[counter].change;

		if ((row->present[SIDE_BASE] != row->present[SIDE_NEW]) == one_sided &&
		    change * moved[row->function_id] > 0) {
			room[row->function_id] += change;
			vec_push(&takers, row - changes->rows.items);
		}
	}
	vec_for_each(taker, &takers) {
		const struct diff_row *row = &changes->rows.items[*taker];
		double share = fmin(moved[row->function_id] / room[row->function_id], 1);
		struct t_test *test = &row->tests[counter];

		take_out_move(test, share * test->change);
		/* Which of the rows has the rest is a guess, however exactly each was counted. */
		if (share < 1 && !test->margin)
			test->margin = test->p_value = NAN;
	}
	for (size_t function = 0; function < function_count; function++) {
		if (room[function])
			moved[function] -=
				room[function] * fmin(moved[function] / room[function], 1);
	}
}

static void take_out_moves(struct diff_table *changes, struct call_graph *graph, size_t counter)
{
	const struct matched_counter *matched = &changes->matching->counters.items[counter];
	const struct grouping *grouping = &changes->grouping;
	auto_free double *moved = NULL;

	call_graph_weigh(graph, matched);
	moved = grouping->children ? moves_with_callees(graph) : moves_of_own_counts(graph);
	if (grouping->children || grouping->key_count > 1 || grouping_has(grouping, KEY_LINE)) {
		/* Inlined code brings its lines along, so rows that came or went are served first. */
		share_moves(changes, counter, moved, graph->function_count, true);
		share_moves(changes, counter, moved, graph->function_count, false);
		return;
	}
	vec_for_each(row, &changes->rows)
		take_out_move(&row->tests[counter], moved[row->function_id]);
}

int moved_rows_retest(struct diff_table *changes, struct error *err)
{
	const struct matching *matching = changes->matching;
	scoped(call_graph_fini) struct call_graph graph = { 0 };

	if (!vec_any(row, &changes->rows, row->function_id) ||
	    !matching->profiles[SIDE_BASE]->options.stacks ||
	    !matching->profiles[SIDE_NEW]->options.stacks)
		return 0;
	call_graph_init(&graph, matching);
	for (int side = 0; side < SIDE_COUNT; side++) {
		if (expansion_check(matching->profiles[side], EXPANSION_FRAMES,
				    graph.calls[side].count * matching->counter_count, err) < 0)
			return error_result(err);
	}
	for (size_t i = 0; i < matching->counter_count; i++)
		take_out_moves(changes, &graph, i);
	return 0;
}
