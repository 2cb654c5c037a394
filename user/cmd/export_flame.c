// SPDX-License-Identifier: GPL-2.0-or-later
/* The exports that show a tree of stacks. */
#include "cmd/export.h"
#include "output/folded.h"
#include "output/html/html.h"
#include "output/svg.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

#define MOST_HTML_COLUMNS 17

struct drawing {
	struct flame_view view;
	vec_of(double *) divisors;
};

typedef void tree_writer(FILE *out, const struct flame_view *view, uint32_t top);

static void drawing_fini(struct drawing *drawing)
{
	flame_fini(&drawing->view.flame);
	free(drawing->view.selection);
	vec_fini(&drawing->view.measures);
	vec_for_each(divisors, &drawing->divisors)
		free(*divisors);
	vec_fini(&drawing->divisors);
}

static bool is_valid(const struct profile *profile, int counter)
{
	return counter == MEASURE_SAMPLES || !profile_ledger(profile, counter).invalid;
}

static void choose_columns(struct flame_view *view, const struct export *export, bool all)
{
	int count = all ? (int)export->reader.catalog.counters.count : MEASURE_SAMPLES;

	for (int counter = MEASURE_SAMPLES; counter < count; counter++) {
		bool is_shown = !export->flame.states && counter == export->measure.counter;

		if (is_shown)
			view->shown = view->measures.count;
		if (is_shown || (is_valid(export->profile, counter) &&
				 view->measures.count < MOST_HTML_COLUMNS))
			vec_push(&view->measures, measure_of(export->profile, counter));
	}
	if (!all || export->flame.states) {
		view->shown = view->measures.count;
		vec_push(&view->measures, export->measure);
	}
	view->count = view->measures.count;
}

/* Samples are no measure of a change, since their period may differ, so counters stand in. */
static int choose_paired_columns(struct drawing *drawing, const struct export *export, bool all,
				 struct error *err)
{
	const struct matching *matching = &export->matching;
	struct flame_view *view = &drawing->view;
	auto_vec vec_of(const struct matched_counter *) chosen = { 0 };
	int shown = 0;

	if (export->measure.counter != MEASURE_SAMPLES)
		shown = matching_find_counter(matching, export->measure.name, err);
	if (shown < 0)
		return shown;
	for (int i = 0; i < (int)matching->counter_count; i++) {
		const struct matched_counter *counter = &matching->counters.items[i];
		bool valid = is_valid(matching->profiles[SIDE_BASE], counter->index[SIDE_BASE]) &&
			     is_valid(matching->profiles[SIDE_NEW], counter->index[SIDE_NEW]);

		if (i == shown && !valid)
			return fail(err, EINVAL,
				    "%s is invalid on one side; choose another --event",
				    counter->name);
		if (i == shown)
			view->shown = chosen.count;
		if (i == shown || (all && valid && chosen.count < MOST_HTML_COLUMNS))
			vec_push(&chosen, counter);
	}
	for (int side = SIDE_NEW; side >= SIDE_BASE; side--) {
		vec_for_each(counter, &chosen) {
			vec_push(&drawing->divisors, matching_divisors(matching, side, *counter));
			vec_push(&view->measures,
				 measure_of(matching->profiles[side], (*counter)->index[side]));
			measure_average(vec_last(&view->measures), *vec_last(&drawing->divisors));
		}
	}
	view->count = chosen.count;
	view->matching = matching;
	return 0;
}

/* With @all the tree has every counter, and else only the one that was asked for. */
static int drawing_init(struct drawing *drawing, const struct export *export, bool all,
			struct error *err)
{
	const char *command = facts_get(&export->reader.catalog.facts, FACT_COMMAND);
	struct flame_options options = export->flame;
	struct flame_view *view = &drawing->view;

	if (!export->base)
		choose_columns(view, export, all);
	else if (choose_paired_columns(drawing, export, all, err) < 0)
		return error_result(err);
	view->title = command && *command ? command : reader_name(&export->reader);
	view->selection = filter_describe(&export->reader.filter);
	view->cautions = &export->cautions;
	options.differential = export->base;
	options.by_name |= options.differential;
	flame_init(&view->flame, &options, view->measures.count);
	for (size_t first = 0; first < view->measures.count; first += view->count)
		flame_add(&view->flame, &view->measures.items[first], view->count, first);
	flame_finish(&view->flame);
	return 0;
}

static int write_tree(const struct flame_view *view, uint32_t top, tree_writer *write,
		      const char *path, struct error *err)
{
	struct destination destination;

	if (destination_open(&destination, path, false, err) < 0)
		return error_result(err);
	write(destination.terminal.file, view, top);
	return destination_close(&destination, err);
}

static int export_tree(struct export *export, tree_writer *write, const char *suffix,
		       struct error *err)
{
	const char *output = export->reader.options.output;
	bool split = export->flame.threads == THREADS_SPLIT;
	scoped(drawing_fini) struct drawing drawing = { 0 };
	const struct flame *flame = &drawing.view.flame;

	if ((split && export_need_folder(export, "--threads split", err) < 0) ||
	    export_read(export, (struct profile_options){ 0 }, err) < 0 ||
	    drawing_init(&drawing, export, false, err) < 0)
		return error_result(err);
	if (!split)
		return write_tree(&drawing.view, FLAME_ROOT, write, output, err);
	if (file_make_folders(output, err) < 0)
		return error_result(err);
	for (uint32_t top = flame->nodes.items[FLAME_ROOT].first_child; top;
	     top = flame->nodes.items[top].next_sibling) {
		auto_free char *path =
			alloc_printf("%s/%s.%s", output, flame_name(flame, top), suffix);

		if (write_tree(&drawing.view, top, write, path, err) < 0)
			return error_result(err);
	}
	return 0;
}

static void write_folded(FILE *out, const struct flame_view *view, uint32_t top)
{
	folded_write(out, &view->flame, top);
}

int export_folded(struct export *export, struct error *err)
{
	export->flame.by_name = true;
	return export_tree(export, write_folded, "folded", err);
}

int export_svg(struct export *export, struct error *err)
{
	return export_tree(export, svg_write, "svg", err);
}

int export_html(struct export *export, struct error *err)
{
	scoped(drawing_fini) struct drawing drawing = { 0 };
	scoped(occupancy_fini) struct occupancy occupancy;
	struct destination destination;

	occupancy_init(&occupancy, &export->reader.catalog, &export->reader.filter);
	if (export_read(export, (struct profile_options){ .observer = &occupancy.sink }, err) < 0 ||
	    drawing_init(&drawing, export, true, err) < 0 ||
	    destination_open(&destination, export->reader.options.output, false, err) < 0)
		return error_result(err);
	html_write(destination.terminal.file, &drawing.view, &occupancy);
	return destination_close(&destination, err);
}
