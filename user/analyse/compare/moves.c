// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/moves.h"

#include <math.h>

#include "util/alloc.h"
#include "util/scope.h"

/* With fewer samples on one side, a call may be missing from the other by chance. */
#define FEW_SAMPLES 5
#define MOST_HIDDEN_CALLS 8 /* in a row */
#define ALIKE 0.75 /* the least ratio of two amounts that may be the same work */

static double sign_of(enum side gainer)
{
	return gainer == SIDE_NEW ? 1 : -1;
}

static double gain_of(const double weights[SIDE_COUNT], enum side side)
{
	return weights[side] - weights[!side];
}

static bool is_only_on(const struct call_graph *graph, const double weights[SIDE_COUNT],
		       enum side side)
{
	return !weights[!side] && weights[side] > 0 &&
	       weights[side] >= FEW_SAMPLES * graph->sample_weight;
}

static bool has_lines(const struct call_graph *graph, enum side side, uint32_t frame)
{
	struct symbolizer *symbolizer = graph->matching->profiles[side]->functions->symbolizer;
	const struct location *locations;

	return symbolizer && symbolizer_locations(symbolizer, frame, true, &locations) &&
	       locations->line;
}

/* Two callees of one caller: the first has taken the place of the second. */
struct stand_in {
	const struct call_edge *grown, *gone;
};

/*
 * Without debug information, neither side shows that a function which tail-called its callee has
 * inlined it on @side. What shows is that it grew by as much as a call that its own caller lost.
 * Returns those pairs by caller, with a NULL ->gone for none. To be freed.
 */
static struct stand_in *find_stand_ins(const struct call_graph *graph, enum side side)
{
	struct stand_in *pairs = alloc_zeroed(graph->function_count, sizeof(*pairs));

	vec_for_each(edge, &graph->edges) {
		struct stand_in *pair = &pairs[edge->caller];
		double gain = gain_of(edge->weights, side);

		if (edge->callee == CALLEE_SELF)
			continue;
		if (is_only_on(graph, edge->weights, !side) &&
		    (!pair->gone || gain < gain_of(pair->gone->weights, side)))
			pair->gone = edge;
		if (gain > edge->weights[!side] &&
		    (!pair->grown || gain > gain_of(pair->grown->weights, side)))
			pair->grown = edge;
	}
	for (struct stand_in *pair = pairs; pair < pairs + graph->function_count; pair++) {
		double gain = pair->grown ? gain_of(pair->grown->weights, side) : 0;
		double loss = pair->gone ? pair->gone->weights[!side] : 0;

		if (!pair->grown || fmin(gain, loss) < ALIKE * fmax(gain, loss) ||
		    has_lines(graph, side, pair->grown->frames[side]))
			pair->gone = NULL;
	}
	return pairs;
}

/* How much of a callee's own work was done by calls from a function, and how much inside it. */
struct call_link {
	uint32_t caller, callee;
	double called[SIDE_COUNT], inlined[SIDE_COUNT];
	double taken; /* by the rounds so far */
};

struct own_moves {
	const struct call_graph *graph;
	vec_of(struct call_link) links;
	struct map link_ids;
	bool *has_code[SIDE_COUNT]; /* by function, as the rest: it was seen outside any caller */
	double *changes; /* what no move explains yet */
	double *moved;
};

static void own_moves_fini(struct own_moves *moves)
{
	vec_fini(&moves->links);
	map_fini(&moves->link_ids);
	for (int side = 0; side < SIDE_COUNT; side++)
		free(moves->has_code[side]);
	free(moves->changes);
}

static struct call_link *link_of(struct own_moves *moves, uint32_t caller, uint32_t callee)
{
	uint32_t id = map_number(&moves->link_ids, pair_key(caller, callee));
	struct call_link *link = vec_slot(&moves->links, id - 1);

	link->caller = caller;
	link->callee = callee;
	return link;
}

/* The call whose symbol holds the code of @call. */
static const struct call_node *holder_of(const struct call_node *calls,
					 const struct call_node *call)
{
	while (call->is_inlined)
		call = &calls[call->parent];
	return call;
}

static void link_call(struct own_moves *moves, enum side side, const struct call_node *call)
{
	const struct call_node *calls = moves->graph->calls[side].items;
	const struct call_node *holder = holder_of(calls, call), *caller = holder;

	moves->changes[holder->function] += sign_of(side) * call->own;
	for (const struct call_node *at = call; at != holder; at = &calls[at->parent])
		link_of(moves, holder->function, at->function)->inlined[side] += call->own;
	/* A caller that the other side lacks may be inlined there too, so go on to its caller. */
	for (int i = 0; i < MOST_HIDDEN_CALLS && caller->parent; i++) {
		caller = holder_of(calls, &calls[caller->parent]);
		link_of(moves, caller->function, holder->function)->called[side] += call->sampled;
		if (moves->has_code[!side][caller->function])
			break;
	}
}

static void find_links(struct own_moves *moves)
{
	const struct call_graph *graph = moves->graph;

	for (int side = 0; side < SIDE_COUNT; side++) {
		moves->has_code[side] = alloc_zeroed(graph->function_count, sizeof(bool));
		vec_for_each(call, &graph->calls[side])
			moves->has_code[side][call->function] |= !call->is_inlined;
	}
	for (int side = 0; side < SIDE_COUNT; side++) {
		vec_for_each(call, &graph->calls[side]) {
			if (call->own || call->sampled)
				link_call(moves, side, call);
		}
	}
	for (int side = 0; side < SIDE_COUNT; side++) {
		auto_free struct stand_in *pairs = find_stand_ins(graph, side);

		for (struct stand_in *pair = pairs; pair < pairs + graph->function_count; pair++) {
			if (pair->gone)
				link_of(moves, pair->grown->callee, pair->gone->callee)
					->inlined[side] += pair->gone->weights[!side];
		}
	}
}

/* The order in which links get their share of a change. */
enum move_round {
	ROUND_SEEN, /* called on one side and inlined on the other */
	ROUND_LIKELY, /* one of those, as far as the functions' changes bear it out */
	ROUND_REST, /* what is left of opposite changes, past what the link itself weighs */
	ROUND_COUNT
};

/* How much of the callee's count is its caller's on @side. */
static double link_amount(const struct own_moves *moves, const struct call_link *link,
			  enum side side, enum move_round round)
{
	const struct call_graph *graph = moves->graph;
	double inlined = link->inlined[!side] ? 0 : link->inlined[side];
	double gained = sign_of(side) * moves->changes[link->caller];
	double opposed = fmin(gained, -sign_of(side) * moves->changes[link->callee]);

	if (round == ROUND_SEEN)
		return graph->sample_weight ? fmin(inlined, gain_of(link->called, !side)) : 0;
	if (!is_only_on(graph, link->inlined, side) && !is_only_on(graph, link->called, !side))
		return 0;
	if (round == ROUND_REST)
		return opposed;
	/* The lost call measures the callee's loss better than its row, if that is large and noisy. */
	if (graph->sample_weight && is_only_on(graph, link->called, !side))
		return fmin(gained, link->called[!side] - link->taken);
	return fmin(opposed, (inlined ?: link->called[!side]) - link->taken);
}

static void move_along(struct own_moves *moves, struct call_link *link, enum side side,
		       enum move_round round)
{
	double amount = sign_of(side) * fmax(link_amount(moves, link, side, round), 0);

	link->taken += fabs(amount);
	moves->moved[link->caller] += amount;
	moves->changes[link->caller] -= amount;
	moves->moved[link->callee] -= amount;
	moves->changes[link->callee] += amount;
}

double *moves_of_own_counts(const struct call_graph *graph)
{
	scoped(own_moves_fini) struct own_moves moves = {
		.graph = graph,
		.changes = alloc_zeroed(graph->function_count, sizeof(double)),
		.moved = alloc_zeroed(graph->function_count, sizeof(double)),
	};

	find_links(&moves);
	for (int round = 0; round < ROUND_COUNT; round++) {
		vec_for_each(link, &moves.links) {
			for (int side = 0; side < SIDE_COUNT; side++)
				move_along(&moves, link, side, round);
		}
	}
	return moves.moved;
}

/* Looks for stacks that the other side has too, but with calls missing from the middle. */
struct shortcut_search {
	const struct call_graph *graph;
	enum side side; /* that has the longer stacks */
	double *spent; /* by edge: how much of what the other side has more is explained */
	double *moved; /* by function */
};

static bool is_own_edge(const struct shortcut_search *search, uint32_t caller, uint32_t callee)
{
	const struct call_edge *edge = call_graph_edge(search->graph, caller, callee);

	return edge && is_only_on(search->graph, edge->weights, search->side);
}

/* @caller spent @weight in @callee. If the other side gets there from further up, credit that. */
static void find_shortcut(struct shortcut_search *search, const struct call_node *caller,
			  uint32_t callee, double weight)
{
	const struct call_node *calls = search->graph->calls[search->side].items, *top = caller;
	bool differs = callee != CALLEE_SELF && is_own_edge(search, caller->function, callee);

	for (int i = 0; i < MOST_HIDDEN_CALLS && top->parent && weight > 0; i++) {
		const struct call_edge *edge;
		double *spent, amount;

		differs |= is_own_edge(search, calls[top->parent].function, top->function);
		top = &calls[top->parent];
		edge = differs ? call_graph_edge(search->graph, top->function, callee) : NULL;
		if (!edge)
			continue;
		spent = &search->spent[edge - search->graph->edges.items];
		amount = fmax(fmin(weight, gain_of(edge->weights, !search->side) - *spent), 0);
		*spent += amount;
		weight -= amount;
		for (const struct call_node *at = caller; at != top; at = &calls[at->parent])
			search->moved[at->function] += sign_of(search->side) * amount;
	}
}

static void credit_stand_ins(const struct call_graph *graph, enum side side, double *moved)
{
	auto_free struct stand_in *pairs = find_stand_ins(graph, side);

	for (struct stand_in *pair = pairs; pair < pairs + graph->function_count; pair++) {
		double amount;

		if (!pair->gone || moved[pair->grown->callee] || moved[pair->gone->callee])
			continue;
		amount = fmin(gain_of(pair->grown->weights, side), pair->gone->weights[!side]);
		moved[pair->grown->callee] = sign_of(side) * amount;
		moved[pair->gone->callee] = -sign_of(side) * amount;
	}
}

double *moves_with_callees(const struct call_graph *graph)
{
	double *moved = alloc_zeroed(graph->function_count, sizeof(*moved));

	for (int side = 0; side < SIDE_COUNT; side++) {
		auto_free double *spent = alloc_zeroed(graph->edges.count, sizeof(*spent));
		struct shortcut_search search = { graph, side, spent, moved };
		const struct call_node *calls = graph->calls[side].items;

		for (size_t i = 1; i < graph->calls[side].count; i++) {
			find_shortcut(&search, &calls[calls[i].parent], calls[i].function,
				      calls[i].total);
			find_shortcut(&search, &calls[i], CALLEE_SELF, calls[i].sampled);
		}
	}
	for (int side = 0; side < SIDE_COUNT; side++)
		credit_stand_ins(graph, side, moved);
	return moved;
}
