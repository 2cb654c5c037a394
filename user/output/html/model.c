// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/model.h"

#include <math.h>

#include "util/alloc.h"
#include "util/scope.h"

#define NAME_SMALLER "[smaller functions]"
#define FIRST_SHARE 1e-7

static uint32_t find_line(struct html_model *model, uint32_t frame)
{
	struct functions *functions = model->profile->functions;
	const struct location *locations;
	struct location innermost;
	uint32_t function, line;

	symbolizer_locations(functions->symbolizer, frame, true, &locations);
	innermost = locations[0];
	if (!innermost.line)
		return 0;
	function = flame_adder_frame(&model->adders[SIDE_NEW],
				     functions_of_symbol(functions, innermost.symbol), false);
	line = sums_row(&model->lines, function, innermost.file, innermost.line);
	*vec_slot(&model->frame_of_line, line) = frame;
	return line;
}

/* The lines of two builds do not correspond, so a comparison has none. */
static uint32_t line_of(struct html_model *model, uint32_t frame)
{
	uint32_t *known;

	if (model->view->matching)
		return 0;
	known = vec_slot(&model->line_of_frame, frame);
	if (!*known)
		*known = find_line(model, frame) + 1;
	return *known - 1;
}

static uint32_t place_of(struct html_model *model, enum side side, const struct profile *profile,
			 const struct owner *owner, size_t state)
{
	const struct code *code = &profile->catalog->code;
	struct flame_adder *adder = &model->adders[side];
	uint32_t node = flame_adder_node(adder, owner, state);
	uint32_t frame = code_leaf(code, profile_own_stack(profile, owner));

	if (!frame)
		return sums_row(&model->places, node, html_function_of_node(model, node), 0);
	return sums_row(
		&model->places, node,
		flame_adder_frame(adder, functions_of_frame(profile->functions, frame), false),
		line_of(model, frame));
}

uint32_t html_binned_place(struct html_model *model, const struct time_bins *bins, size_t entry)
{
	struct owner owner = bins->entries.items[entry].owner;
	int off_cpu = catalog_find_counter(model->profile->catalog, OFF_CPU_COUNTER);

	if (!profile_filter_owner(model->profile, &owner))
		return PLACE_REFUSED;
	owner.thread = bins->threads.items[owner.thread].thread;
	return place_of(model, SIDE_NEW, model->profile, &owner,
			time_bins_tally(bins, entry, off_cpu).value ? STATE_OFF_CPU : STATE_ON_CPU);
}

uint32_t html_function_of_node(struct html_model *model, uint32_t node)
{
	struct flame *flame = &model->view->flame;

	return flame_called_frame(flame, flame->nodes.items[node].frame);
}

/* @weights has, for each column and run, the factor that makes a sum a mean; or NULL for a column. */
static void add_entry(struct html_model *model, enum side side, size_t entry, size_t state,
		      double *const *weights)
{
	const struct flame_view *view = model->view;
	size_t first = side == SIDE_BASE ? view->count : 0;
	const struct measure *measures = &view->measures.items[first];
	const struct owner *owner = &measures->profile->entries.items[entry].owner;
	double *sums = NULL;

	for (size_t i = 0; i < view->count; i++) {
		double value = (double)flame_states[state].value(&measures[i], entry);

		if (!value)
			continue;
		value *= weights[i] ? weights[i][owner->run] : 1;
		if (!sums)
			sums = sums_of(&model->places,
				       place_of(model, side, measures->profile, owner, state));
		sums[first + i] += value;
		model->totals.items[first + i] += value;
	}
}

static int add_side(struct html_model *model, enum side side, const struct profile *profile,
		    struct error *err)
{
	struct flame_view *view = model->view;
	const struct matching *matching = view->matching;
	auto_free double **weights = alloc_zeroed(view->count, sizeof(*weights));
	int status = 0;

	flame_adder_init(&model->adders[side], &view->flame, profile);
	model->adders[side].identities = matching ? &matching->function_ids[side] : NULL;
	for (size_t i = 0; matching && i < view->count; i++)
		weights[i] = matching_run_weights(
			matching, side, &matching->counters.items[flame_view_matched(view, i)]);
	for (size_t entry = 0; entry < profile->entries.count && status >= 0; entry++) {
		for (size_t state = 0; state < STATE_COUNT; state++)
			add_entry(model, side, entry, state, weights);
		status = flame_adder_check(&model->adders[side], err);
	}
	for (size_t i = 0; i < view->count; i++)
		free(weights[i]);
	return status;
}

double html_share_of(const struct html_model *model, const double *values)
{
	double share = 0;

	for (size_t i = 0; i < model->totals.count; i++)
		share = fmax(share,
			     model->totals.items[i] ? values[i] / model->totals.items[i] : 0);
	return share;
}

static void find_shares(struct html_model *model)
{
	const struct flame *flame = &model->view->flame;
	share_vec *nodes = &model->node_shares;

	vec_extend(nodes, flame->nodes.count);
	vec_extend(&model->function_shares, flame->frames.count);
	vec_extend(&model->line_shares, model->lines.keys.count);
	for (size_t place = 0; place < model->places.keys.count; place++) {
		const uint32_t *key = model->places.keys.items[place].parts;
		double share = html_share_of(model, sums_of(&model->places, place));

		nodes->items[key[PLACE_NODE]] += share;
		model->function_shares.items[key[PLACE_FUNCTION]] += share;
		model->line_shares.items[key[PLACE_LINE]] += share;
	}
	for (size_t node = nodes->count - 1; node; node--)
		nodes->items[flame->nodes.items[node].parent] += nodes->items[node];
	nodes->items[FLAME_ROOT] = INFINITY;
}

int html_model_init(struct html_model *model, struct flame_view *view, const struct time_bins *bins,
		    struct error *err)
{
	*model = (struct html_model){ view, view->measures.items[0].profile,
				      .places.width = view->measures.count,
				      .smaller = flame_label(&view->flame, NAME_SMALLER) };
	vec_extend(&model->totals, view->measures.count);
	sums_row(&model->lines, 0, 0, 0);
	sums_row(&model->places, FLAME_ROOT, 0, 0);
	if (add_side(model, SIDE_NEW, model->profile, err) < 0 ||
	    (view->matching &&
	     add_side(model, SIDE_BASE, view->matching->profiles[SIDE_BASE], err) < 0))
		return error_result(err);
	/* A narrower selection may leave counts at a place that has none in the whole. */
	for (size_t entry = 0; bins && entry < bins->entries.count; entry++) {
		html_binned_place(model, bins, entry);
		if (flame_adder_check(&model->adders[SIDE_NEW], err) < 0)
			return error_result(err);
	}
	flame_finish(&view->flame);
	find_shares(model);
	return 0;
}

void html_model_fini(struct html_model *model)
{
	for (size_t side = 0; side < SIDE_COUNT; side++)
		flame_adder_fini(&model->adders[side]);
	sums_fini(&model->places);
	sums_fini(&model->lines);
	vec_fini(&model->frame_of_line);
	vec_fini(&model->line_of_frame);
	vec_fini(&model->totals);
	vec_fini(&model->node_shares);
	vec_fini(&model->function_shares);
	vec_fini(&model->line_shares);
	sums_fini(&model->kept_places);
	vec_fini(&model->place_numbers);
	vec_fini(&model->node_numbers);
	numbering_fini(&model->functions);
	numbering_fini(&model->kept_lines);
	numbering_fini(&model->files);
}

/* 1, 2, 5, 10: the page quotes it. */
double html_next_share(double share)
{
	double digit = share / pow(10, floor(log10(share * 1.1)));

	return !share ? FIRST_SHARE : share * (lround(digit) == 2 ? 2.5 : 2);
}
