// SPDX-License-Identifier: GPL-2.0-or-later
#include "history/output.h"

#include <math.h>

#include "history/wording.h"
#include "output/diff/page.h"
#include "util/alloc.h"
#include "util/scope.h"

static void add_identity_columns(struct table *table)
{
	table_column(table, "benchmark", "benchmark", COLUMN_LEFT | COLUMN_NAME);
	table_column(table, "counter", "counter", COLUMN_LEFT | COLUMN_NAME);
	table_column(table, "per_operation", NULL, 0);
	table_column(table, "estimated", NULL, 0);
}

static void add_identity(struct table *table, const struct trend *trend)
{
	auto_free char *title = trend_title(trend);

	table_text(table, trend->benchmark);
	table_text(table, trend->counter->name);
	table_show_as(table, "%s", title);
	table_bool(table, trend->per_operation);
	table_bool(table, trend->is_estimated);
}

static void add_amount(struct table *table, const struct trend *trend, double value)
{
	table_real(table, value);
	table_show_as(table, "%s", trend_amount(trend, value).text);
}

/* JSON has the functions as an array, and not as this table's text. */
static void add_change_columns(struct table *table, enum table_format format)
{
	add_identity_columns(table);
	table_column(table, "kind", "kind", COLUMN_LEFT);
	table_column(table, "label", "commit", COLUMN_LEFT | COLUMN_NAME);
	table_column(table, "first_label", NULL, 0);
	table_column(table, "last_label", NULL, 0);
	table_column(table, "previous_label", NULL, 0);
	table_column(table, "before", "before", COLUMN_OPTIONAL);
	table_column(table, "after", "after", COLUMN_OPTIONAL);
	table_column(table, "change_percent", "change", 0);
	table_column(table, format == FORMAT_JSON ? NULL : "functions", "functions",
		     COLUMN_LEFT | COLUMN_NAME);
}

static void add_change(struct table *table, const struct trend *trend,
		       const struct trend_change *change)
{
	const struct shift *shift = change->shift;
	auto_free char *place = change_place(trend, change), *functions = change_functions(change);

	add_identity(table, trend);
	table_text(table, shift_kind_names[shift->kind]);
	table_text(table, trend_label(trend, shift->at));
	table_show_as(table, "%s", place);
	table_text(table, trend_label(trend, shift->first));
	table_text(table, trend_label(trend, shift->last));
	table_text(table, trend_label(trend, shift->at - 1));
	add_amount(table, trend, shift->before);
	add_amount(table, trend, shift->after);
	table_real(table, shift->before ? shift_percent(shift) : NAN);
	table_show_as(table, "%s", text_change(shift_percent(shift)).text);
	table_style(table, shift->after > shift->before ? STYLE_RED : STYLE_GREEN);
	table_text(table, functions);
}

static void add_trends(struct table *table, const struct trends *trends)
{
	add_identity_columns(table);
	table_column(table, "results", "results", 0);
	table_column(table, "latest_label", "latest", COLUMN_LEFT | COLUMN_NAME);
	table_column(table, "latest", "value", 0);
	table_column(table, "judged", NULL, 0);
	table_column(table, "noise_percent", "noise", 0);
	table_column(table, "outliers", "outliers", COLUMN_OPTIONAL);
	vec_for_each(trend, &trends->all) {
		size_t outliers = 0;

		for (size_t i = 0; i < trend->points.count; i++)
			outliers += trend->fit.is_outlier[i];
		add_identity(table, trend);
		table_count(table, trend->points.count);
		table_text(table, trend_label(trend, trend->points.count - 1));
		add_amount(table, trend, point_counter(vec_last(&trend->points))->mean);
		table_bool(table, trend->fit.is_judged);
		table_real(table, trend->fit.is_judged ? trend->fit.noise_percent : NAN);
		if (trend->fit.is_judged)
			table_show_as(table, "%s%%", text_real(trend->fit.noise_percent).text);
		table_count(table, outliers);
	}
}

static void write_json_change(struct json *json, const struct trend *trend,
			      const struct trend_change *change)
{
	scoped(warnings_fini) warning_vec notes = { 0 };
	auto_table struct table table = { 0 };

	add_change_columns(&table, FORMAT_JSON);
	add_change(&table, trend, change);
	change_notes(trend, change, &notes);
	json_begin_object(json, NULL);
	table_write_json_members(&table, 0, json);
	json_begin_array(json, "functions");
	for (size_t i = 0; i < change->blame.count; i++)
		json_string(json, NULL, change->blame.culprits[i].function);
	json_end_array(json);
	json_begin_array(json, "function_percents");
	for (size_t i = 0; i < change->blame.count; i++)
		json_real(json, NULL, change->blame.culprits[i].percent);
	json_end_array(json);
	json_warnings(json, "notes", &notes);
	json_end_object(json);
}

static void write_json_changes(struct json *json, const struct trends *trends, bool confirmed)
{
	json_begin_array(json, confirmed ? "changes" : "unconfirmed");
	vec_for_each(trend, &trends->all) {
		vec_for_each(change, &trend->changes) {
			if ((change->shift->kind != SHIFT_UNCONFIRMED) == confirmed)
				write_json_change(json, trend, change);
		}
	}
	json_end_array(json);
}

static void write_json(const struct trends *trends, const struct table *summary, FILE *out)
{
	struct json json = json_begin_document(out);

	write_json_changes(&json, trends, true);
	write_json_changes(&json, trends, false);
	json_warnings(&json, "warnings", trends->warnings);
	json_begin_array(&json, "series");
	vec_for_each(trend, &trends->all) {
		json_begin_object(&json, NULL);
		table_write_json_members(summary, trend - trends->all.items, &json);
		json_begin_array(&json, "labels");
		vec_for_each(point, &trend->points)
			json_string(&json, NULL, point->result->label);
		json_end_array(&json);
		json_begin_array(&json, "values");
		vec_for_each(point, &trend->points)
			json_real(&json, NULL, point_counter(point)->mean);
		json_end_array(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

/* Several counters of a benchmark often change at one commit, and have the same notes. */
static void gather_notes(const struct trend *trend, const struct trend_change *change,
			 warning_vec *out)
{
	scoped(warnings_fini) warning_vec notes = { 0 };

	change_notes(trend, change, &notes);
	vec_for_each(note, &notes)
		warnings_add(out, "%s at %s: %s.", trend->benchmark,
			     trend_label(trend, change->shift->at), *note);
}

void trends_write(const struct trends *trends, enum table_format format,
		  const struct terminal *terminal)
{
	auto_table struct table changes = { 0 }, summary = { 0 };
	scoped(warnings_fini) warning_vec notes = { 0 };
	auto_free char *headline = trends_headline(trends);
	struct page page = { .terminal = terminal, .format = format };

	add_trends(&summary, trends);
	if (format == FORMAT_JSON) {
		write_json(trends, &summary, terminal->file);
		return;
	}
	add_change_columns(&changes, format);
	vec_for_each(trend, &trends->all) {
		vec_for_each(change, &trend->changes) {
			add_change(&changes, trend, change);
			gather_notes(trend, change, &notes);
		}
	}
	if (format == FORMAT_CSV) {
		table_write(&changes, format, terminal);
		return;
	}
	page_prose(&page, "", headline);
	if (changes.cells.count)
		page_table(&page, &changes);
	/* Markdown is read far from standard error, which has the warnings. */
	for (size_t i = 0; format == FORMAT_MARKDOWN && i < trends->warnings->count; i++)
		warnings_add(&notes, "Warning: %s.", trends->warnings->items[i]);
	vec_for_each(note, &notes)
		page_prose(&page, "", *note);
	page_table(&page, &summary);
}
