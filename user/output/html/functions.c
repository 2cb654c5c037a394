// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/data.h"

#include <math.h>

#include "analyse/compare/diff_table.h"
#include "analyse/views/bottleneck.h"
#include "util/alloc.h"
#include "util/scope.h"

#define MOST_BYTES 1500000
#define HOT_LINES 8
#define ROW_BYTES sizeof("{'name':,'module':,'purity':0.99,'rough':false,'values':[],'lines':[]},")
#define LINE_BYTES sizeof("{'file':,'line':1000000,'rough':false,'values':[]},")
#define METRIC_BYTES (2 * sizeof("1.23456789012345e+100"))
#define CHANGE_BYTES (4 * sizeof("1.23456789012345e+100"))

static const struct grouping by_function = { { KEY_FUNCTION }, .key_count = 1 };
static const struct grouping by_line = { { KEY_LINE }, .key_count = 1 };

struct hot_lines {
	const struct row *rows[HOT_LINES];
	size_t count;
};

struct function_list {
	struct json *json;
	const struct flame_view *view;
	size_t column_count; /* a measure of time is the flame graph's alone */
	metric_vec metrics;
	size_t size;
	size_t omitted; /* functions that did not fit */
};

static double largest_share(const struct rows *rows, const struct row *row, const void *argument)
{
	const struct function_list *list = argument;
	double share = 0;

	for (size_t i = 0; i < list->column_count; i++) {
		int counter = list->view->measures.items[i].counter;

		share = fmax(share, row_value(rows, row, counter) /
					    row_value(rows, &rows->total, counter));
	}
	return share;
}

static void write_text(struct function_list *list, const char *key, const char *text)
{
	html_text(list->json, key, text);
	list->size += html_text_size(text);
}

static void write_values(struct function_list *list, const struct rows *rows, const struct row *row)
{
	bool is_rough = vec_any(metric, &list->metrics, metric_is_unreliable(metric, rows, row));

	json_bool(list->json, "rough", is_rough);
	json_begin_array(list->json, "values");
	for (size_t i = 0; i < list->column_count; i++) {
		double value = row_value(rows, row, list->view->measures.items[i].counter);

		json_real(list->json, NULL, value);
		list->size += html_number_size(value);
	}
	json_end_array(list->json);
}

/* The values of the recorded metrics, their margins, and top-down's verdict. */
static void write_metrics(struct function_list *list, const struct rows *rows,
			  const struct row *row)
{
	struct topdown_split split = topdown_split_of(&list->metrics, rows, row);
	auto_free char *verdict = topdown_verdict(&split);

	if (!vec_any(metric, &list->metrics, metric->is_recorded))
		return;
	json_begin_array(list->json, "metrics");
	vec_for_each(metric, &list->metrics) {
		if (!metric->is_recorded)
			continue;
		json_begin_array(list->json, NULL);
		json_real(list->json, NULL, metric_of_row(metric, rows, row));
		if (metric_is_estimated(metric, rows->profile))
			json_real(list->json, NULL, metric_margin(metric, rows, row));
		json_end_array(list->json);
		list->size += METRIC_BYTES;
	}
	json_end_array(list->json);
	write_text(list, "verdict", verdict);
}

static void describe_metrics(struct function_list *list, const struct rows *rows)
{
	json_begin_object(list->json, "whole");
	write_metrics(list, rows, &rows->total);
	json_end_object(list->json);
	json_begin_array(list->json, "metrics");
	vec_for_each(metric, &list->metrics) {
		if (!metric->is_recorded)
			continue;
		json_begin_object(list->json, NULL);
		write_text(list, "name", metric->name);
		write_text(list, "title", metric->title);
		json_end_object(list->json);
	}
	json_end_array(list->json);
}

static void write_lines(struct function_list *list, const struct rows *lines,
			const struct hot_lines *hot)
{
	json_begin_array(list->json, "lines");
	for (size_t i = 0; i < hot->count; i++) {
		const struct row_place *place = &hot->rows[i]->place;

		json_begin_object(list->json, NULL);
		write_text(list, "file", catalog_text(lines->profile->catalog, place->file));
		json_u64(list->json, "line", place->line);
		write_values(list, lines, hot->rows[i]);
		json_end_object(list->json);
		list->size += LINE_BYTES;
	}
	json_end_array(list->json);
}

static int list_costs(struct function_list *list, const struct profile *profile, struct error *err)
{
	scoped(rows_fini) struct rows rows = { 0 };
	scoped(rows_fini) struct rows lines = { 0 };
	auto_free struct hot_lines *hot = NULL;
	size_t at = 0;

	if (rows_init(&rows, profile, &by_function, err) < 0 ||
	    rows_init(&lines, profile, &by_line, err) < 0 ||
	    metrics_init(&list->metrics, profile->catalog, NULL, err) < 0)
		return error_result(err);
	rows_sort(&rows, largest_share, list);
	rows_sort(&lines, largest_share, list);
	hot = alloc_zeroed(profile->functions->all.count, sizeof(*hot));
	vec_for_each(line, &lines.all) {
		struct hot_lines *own = &hot[line->place.function];

		if (line->place.line && own->count < HOT_LINES)
			own->rows[own->count++] = line;
	}
	describe_metrics(list, &rows);
	json_begin_array(list->json, "functions");
	for (; at < rows.all.count && list->size < MOST_BYTES; at++) {
		const struct row *row = &rows.all.items[at];

		json_begin_object(list->json, NULL);
		write_text(list, "name", function_name(profile->functions, row->place.function));
		write_text(list, "module",
			   function_module(profile->functions, row->place.function));
		json_real(list->json, "purity", round(row->purity * 100) / 100);
		write_values(list, &rows, row);
		write_metrics(list, &rows, row);
		write_lines(list, &lines, &hot[row->place.function]);
		json_end_object(list->json);
		list->size += ROW_BYTES;
	}
	json_end_array(list->json);
	metrics_fini(&list->metrics);
	list->omitted = rows.all.count - at;
	return 0;
}

static void write_change(struct function_list *list, const struct diff_row *row)
{
	const struct flame_view *view = list->view;
	struct json *json = list->json;

	json_begin_object(json, NULL);
	write_text(list, "name", row->function);
	write_text(list, "module", row->module);
	json_begin_array(json, "values");
	for (size_t i = 0; i < view->count; i++)
		json_real(json, NULL, row->tests[html_matched_index(view, i)].new.mean);
	json_end_array(json);
	json_begin_array(json, "base");
	for (size_t i = 0; i < view->count; i++)
		json_real(json, NULL, row->tests[html_matched_index(view, i)].base.mean);
	json_end_array(json);
	json_begin_array(json, "moved");
	for (size_t i = 0; i < view->count; i++)
		json_real(json, NULL, row->tests[html_matched_index(view, i)].moved);
	json_end_array(json);
	json_begin_array(json, "significant");
	for (size_t i = 0; i < view->count; i++)
		json_bool(json, NULL, row->tests[html_matched_index(view, i)].significant);
	json_end_array(json);
	json_end_object(json);
	list->size += ROW_BYTES + view->count * CHANGE_BYTES;
}

static int list_changes(struct function_list *list, struct error *err)
{
	scoped(diff_table_fini) struct diff_table changes = { 0 };
	size_t at = 0;

	if (diff_table_init(&changes, list->view->matching, &by_function, err) < 0)
		return error_result(err);
	diff_table_sort(&changes, html_matched_index(list->view, list->view->shown));
	json_begin_array(list->json, "functions");
	for (; at < changes.rows.count && list->size < MOST_BYTES; at++)
		write_change(list, &changes.rows.items[at]);
	json_end_array(list->json);
	list->omitted = changes.rows.count - at;
	return 0;
}

int html_functions(struct json *json, const struct flame_view *view, struct error *err)
{
	struct function_list list = { json, view,
				      .column_count = view->count - view->flame.options.states };
	int status;

	json_u64(json, "table_counters", list.column_count);
	status = view->matching ? list_changes(&list, err) :
				  list_costs(&list, view->measures.items[0].profile, err);
	json_u64(json, "functions_omitted", list.omitted);
	return status;
}
