// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/functions.h"

#include <math.h>

#include "analyse/views/bottleneck.h"
#include "util/alloc.h"
#include "util/scope.h"

static const struct grouping by_function = { { KEY_FUNCTION }, .key_count = 1 };

int function_facts_init(struct function_facts *facts, const struct html_model *model,
			struct error *err)
{
	const struct matching *matching = model->view->matching;
	const struct profile *profile = model->profile;
	const struct code *code = &profile->catalog->code;

	*facts = (struct function_facts){ .model = model };
	if (matching ? diff_table_init(&facts->changes, matching, &by_function, err) < 0 :
		       rows_init(&facts->rows, profile, &by_function, err) < 0 ||
			       metrics_init(&facts->metrics, profile->catalog, NULL, err) < 0)
		return error_result(err);
	for (size_t i = 0; i < facts->changes.rows.count; i++)
		*vec_slot(&facts->row_of, facts->changes.rows.items[i].function_id) = i + 1;
	for (size_t i = 0; i < facts->rows.all.count; i++)
		*vec_slot(&facts->row_of, facts->rows.all.items[i].place.function) = i + 1;
	for (uint32_t id = 1; id < (matching ? matching->function_ids[SIDE_NEW].count :
					       profile->functions->all.count);
	     id++)
		*vec_slot(&facts->own_id,
			  matching ? matching->function_ids[SIDE_NEW].items[id] : id) = id;
	for (uint32_t frame = 1; frame < code->frames.count; frame++) {
		if (code->symbols.items[code->frames.items[frame].symbol].synthetic)
			*vec_slot(&facts->unnamed_frames, code->frames.items[frame].binary) = frame;
	}
	return 0;
}

void function_facts_fini(struct function_facts *facts)
{
	rows_fini(&facts->rows);
	diff_table_fini(&facts->changes);
	metrics_fini(&facts->metrics);
	vec_fini(&facts->row_of);
	vec_fini(&facts->own_id);
	vec_fini(&facts->unnamed_frames);
}

/* The values of the recorded metrics, their margins, and top-down's verdict. */
static void write_metrics(struct json *json, struct function_facts *facts, const struct row *row)
{
	const struct rows *rows = &facts->rows;
	auto_free char *verdict = NULL;
	struct topdown_split split;

	if (!vec_any(metric, &facts->metrics, metric->is_recorded))
		return;
	split = topdown_split_of(&facts->metrics, rows, row);
	verdict = topdown_verdict(&split);
	json_begin_array(json, "metrics");
	vec_for_each(metric, &facts->metrics) {
		if (!metric->is_recorded)
			continue;
		json_begin_array(json, NULL);
		json_real(json, NULL, metric_of_row(metric, rows, row));
		if (metric_is_estimated(metric, rows->profile))
			json_real(json, NULL, metric_margin(metric, rows, row));
		json_end_array(json);
	}
	json_end_array(json);
	html_text(json, "verdict", verdict);
}

static void describe_metrics(struct json *json, struct function_facts *facts)
{
	json_begin_object(json, "whole");
	write_metrics(json, facts, &facts->rows.total);
	json_end_object(json);
	json_begin_array(json, "metrics");
	vec_for_each(metric, &facts->metrics) {
		if (!metric->is_recorded)
			continue;
		json_begin_object(json, NULL);
		html_text(json, "name", metric->name);
		html_text(json, "title", metric->title);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_row(struct json *json, struct function_facts *facts, const struct row *row)
{
	if (!isnan(row->purity))
		json_real(json, "purity", round(row->purity * 100) / 100);
	if (vec_any(metric, &facts->metrics, metric_is_unreliable(metric, &facts->rows, row)))
		json_bool(json, "rough", true);
	write_metrics(json, facts, row);
}

static void write_change(struct json *json, const struct flame_view *view,
			 const struct diff_row *row)
{
	json_begin_array(json, "moved");
	for (size_t i = 0; i < view->count; i++)
		json_real(json, NULL, row->tests[flame_view_matched(view, i)].moved);
	json_end_array(json);
	json_begin_array(json, "significant");
	for (size_t i = 0; i < view->count; i++)
		json_bool(json, NULL, row->tests[flame_view_matched(view, i)].significant);
	json_end_array(json);
}

/* Why some code of @binary has no name, and the remedy; to be freed. */
static char *explain_unnamed(struct function_facts *facts, uint32_t binary)
{
	const struct functions *functions = facts->model->profile->functions;
	const struct code *code = &functions->catalog->code;
	uint32_t frame = *vec_slot(&facts->unnamed_frames, binary);
	struct machine_code unused;
	struct error why;

	if (!binary || !frame)
		return alloc_string("the input has no file for these addresses");
	if (code->binaries.items[binary].kind == BINARY_KERNEL)
		return alloc_string(
			"the kernel's symbols do not cover it; record as root, or give --vmlinux");
	if (code->binaries.items[binary].kind == BINARY_ANONYMOUS)
		return alloc_string(
			"it was generated at run time; have the runtime write a perf map or a jitdump");
	if (!symbolizer_code(functions->symbolizer, frame, &unused, &why))
		return alloc_string(why.message);
	return alloc_string(
		"it is stripped of their symbols; install its debug package, or give its debug file with --debug-dir");
}

/* Adds its binary to @unnamed if it has no name of its own. */
static void write_function(struct json *json, struct function_facts *facts,
			   const struct flame_frame *frame, struct numbering *unnamed)
{
	const struct flame_view *view = facts->model->view;
	const struct functions *functions = facts->model->profile->functions;
	const struct function *own =
		&functions->all.items[*vec_slot(&facts->own_id, frame->function)];
	uint32_t row = frame->function ? *vec_slot(&facts->row_of, frame->function) : 0;

	json_begin_object(json, NULL);
	html_text(json, "name", strings_text(&view->flame.strings, frame->name));
	if (frame->module)
		html_text(json, "module", strings_text(&view->flame.strings, frame->module));
	if (!frame->function)
		json_bool(json, "label", true);
	if (own->has_namesake && own->file)
		html_text(json, "file", catalog_text(functions->catalog, own->file));
	if (functions->catalog->code.symbols.items[own->symbol].synthetic)
		json_u64(json, "unnamed",
			 numbering_add(unnamed,
				       functions->catalog->code.symbols.items[own->symbol].binary));
	if (row && view->matching)
		write_change(json, view, &facts->changes.rows.items[row - 1]);
	else if (row)
		write_row(json, facts, &facts->rows.all.items[row - 1]);
	json_end_object(json);
}

void function_facts_write(struct function_facts *facts, struct html_draft *draft, size_t most_bytes)
{
	const struct html_model *model = facts->model;
	scoped(numbering_fini) struct numbering unnamed = { 0 };
	struct json *json = &draft->json;

	describe_metrics(json, facts);
	json_begin_array(json, "functions");
	for (size_t i = 0; i < model->functions.ids.count && html_draft_size(draft) <= most_bytes;
	     i++)
		write_function(json, facts,
			       &model->view->flame.frames.items[model->functions.ids.items[i]],
			       &unnamed);
	json_end_array(json);
	json_begin_array(json, "unnamed");
	vec_for_each(binary, &unnamed.ids) {
		auto_free char *reason = explain_unnamed(facts, *binary);

		json_begin_object(json, NULL);
		html_text(json, "module",
			  code_module_name(&model->profile->catalog->code, *binary));
		html_text(json, "reason", reason);
		json_end_object(json);
	}
	json_end_array(json);
}
