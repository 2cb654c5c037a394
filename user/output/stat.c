// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/stat.h"

#include <math.h>

#include "output/meters.h"
#include "output/topdown.h"
#include "util/alloc.h"
#include "util/scope.h"

#define MAX_OUTLIERS_SHOWN 5

static struct short_text amount(const struct series *series, double value)
{
	if (series->nanoseconds)
		return text_duration(value);
	return value >= 0 && value == floor(value) ? text_count((uint64_t)value) : text_real(value);
}

static void add_amount(struct table *table, const struct series *series, double value)
{
	if (isnan(value)) {
		table_unknown(table);
		table_show_as(table, series->invalid ? "invalid" : "not counted");
		return;
	}
	if (value == floor(value))
		table_count(table, (uint64_t)value);
	else
		table_real(table, value);
	table_show_as(table, "%s%s",
		      series->lower_bound ? ">=" :
		      series->is_rotated  ? "~" :
					    "",
		      amount(series, value).text);
}

static bool rotates(const struct stat_view *view)
{
	return vec_any(series, view->series, series->is_rotated);
}

static void add_columns(const struct stat_view *view, struct table *table)
{
	const struct series *wall = vec_last(view->series);
	bool repeated = vec_any(series, view->series,
				series->summary.count > 1 && (series != wall || !view->passes));

	table_column(table, "name", "", COLUMN_LEFT | COLUMN_NAME);
	table_column(table, "mean", repeated ? "mean" : "value", 0);
	table_column(table, "per_operation", wall->per_operation.count ? "per op" : NULL, 0);
	table_column(table, "runs", NULL, 0);
	table_column(table, "spread_percent", repeated ? "spread" : NULL, 0);
	table_column(table, "interval_low", repeated ? "95% interval" : NULL, COLUMN_OPTIONAL);
	table_column(table, "interval_high", NULL, 0);
	if (rotates(view)) {
		table_column(table, "running_share", "counted", 0);
		table_column(table, "margin_percent", "scaled, 95%", 0);
	}
}

static void add_blank(struct table *table)
{
	table_unknown(table);
	table_show_as(table, "%s", "");
}

static void finish_row(struct table *table)
{
	while (table->cells.count % table->columns.count)
		add_blank(table);
}

static void add_series(struct table *table, const struct stat_view *view,
		       const struct series *series)
{
	const struct summary *headline = series_headline(series);
	double low = headline->mean - headline->margin, high = headline->mean + headline->margin;
	double spread = summary_spread_percent(headline);

	table_text(table, series->name);
	add_amount(table, series, series->summary.mean);
	if (series->per_operation.count)
		add_amount(table, series, series->per_operation.mean);
	else
		table_unknown(table);
	table_count(table, series->summary.count);
	table_real(table, spread);
	if (!isnan(spread))
		table_show_as(table, "+-%.*f%%", spread < 10 ? 2 : 0, spread);
	table_real(table, low);
	if (!isnan(low))
		table_show_as(table, "%s to %s", amount(series, MAX(low, 0)).text,
			      amount(series, high).text);
	table_real(table, high);
	if (series->is_rotated) {
		table_real(table, series->running_share);
		table_show_as(table, "%.0f%%", 100 * series->running_share);
		report_margin_cell(table, series->scaling_margin);
	} else if (rotates(view)) {
		add_blank(table);
		add_blank(table);
	}
}

/* A value that is derived from all runs at once has no statistics. */
static void add_derived_name(struct table *table, const char *key, const char *title)
{
	table_text(table, key);
	table_show_as(table, "%s", title);
}

static void write_totals(const struct stat_view *view, enum table_format format,
			 const struct terminal *terminal)
{
	const struct rows *rows = view->report.rows;
	auto_table struct table table = { 0 };

	add_columns(view, &table);
	meter_columns(rows->profile->catalog, &table);
	vec_for_each(series, view->series) {
		add_series(&table, view, series);
		meter_cells(rows->profile->catalog, series, &table);
	}
	add_derived_name(&table, "cpus_used", "CPUs used");
	table_real(&table, view->cpus_used);
	finish_row(&table);
	vec_for_each(metric, view->report.metrics) {
		add_derived_name(&table, metric->name, metric->title);
		report_metric_cell(&table, metric, rows, &rows->total);
		finish_row(&table);
	}
	table_write(&table, format, terminal);
}

static void write_heading(const struct stat_view *view, const struct terminal *terminal)
{
	const struct catalog *catalog = view->report.rows->profile->catalog;
	const char *subject = facts_subject(&catalog->facts);
	size_t runs = vec_last(view->series)->summary.count;
	bool only_failed = catalog->runs.items[0].failed;
	auto_free char *passes =
		view->passes ? alloc_printf(" in %zu passes", view->passes) : alloc_string("");

	text_paragraph(terminal, "%zu %srun%s%s: %.200s", runs, only_failed ? "failed " : "",
		       plural(runs), passes, subject);
	putc('\n', terminal->file);
}

static void write_outliers(const struct stat_view *view, const struct series *series,
			   const struct terminal *terminal)
{
	const struct catalog *catalog = view->report.rows->profile->catalog;
	size_t shown = MIN(series->outliers.count, MAX_OUTLIERS_SHOWN);
	bool per_operation = series->per_operation.count;
	auto_free char *list = alloc_string("");

	for (size_t i = 0; i < shown; i++) {
		uint32_t run = series->outliers.items[i];
		double divisor = per_operation ? catalog->runs.items[run].operations : 1;
		auto_free char *before = list;

		list = alloc_printf("%s%srun %u (%s)", before, i ? ", " : "", run + 1,
				    amount(series, series->values.items[run] / divisor).text);
	}
	if (shown)
		text_paragraph(terminal, "Outlier%s in %s: %s%s, against a median of %s.",
			       plural(shown), series->name, list,
			       shown < series->outliers.count ? " and more" : "",
			       amount(series, series_headline(series)->median).text);
}

static void write_rows(const struct report *rows, const struct terminal *terminal)
{
	struct report bare = *rows;
	size_t runs = rows->rows->profile->catalog->runs.count;

	bare.without_heading = true;
	putc('\n', terminal->file);
	if (runs > 1 && !rows->rows->per_operation)
		text_paragraph(terminal, "Sums over all %zu runs:", runs);
	report_write_table(&bare, FORMAT_TABLE, terminal);
}

static void write_topdown(const struct report *report, const struct terminal *terminal)
{
	struct topdown_split split =
		topdown_split_of(report->metrics, report->rows, &report->rows->total);

	if (split.bottleneck < 0)
		return;
	putc('\n', terminal->file);
	text_paragraph(terminal, "%s  " TOPDOWN_LEGEND, topdown_bar_of(&split).text);
	topdown_write_verdict("In all", &split, terminal);
}

void stat_write_table(const struct stat_view *view, enum table_format format,
		      const struct terminal *terminal)
{
	bool has_keys = view->report.rows->grouping.key_count;

	if (format == FORMAT_CSV) {
		if (has_keys)
			report_write_table(&view->report, format, terminal);
		else
			write_totals(view, format, terminal);
		return;
	}
	write_heading(view, terminal);
	write_totals(view, format, terminal);
	vec_for_each(series, view->series)
		write_outliers(view, series, terminal);
	if (metrics_have_topdown(view->report.metrics))
		write_topdown(&view->report, terminal);
	if (view->core_types)
		write_rows(view->core_types, terminal);
	if (has_keys)
		write_rows(&view->report, terminal);
	if (!view->core_types && !has_keys)
		report_write_mixed_modes(&view->report, terminal);
}

static void write_summary(const struct summary *summary, struct json *json)
{
	json_u64(json, "runs", summary->count);
	json_real(json, "mean", summary->mean);
	json_real(json, "deviation", summary->deviation);
	json_real(json, "spread_percent", summary_spread_percent(summary));
	if (isnan(summary->margin)) {
		json_null(json, "interval");
	} else {
		json_begin_array(json, "interval");
		json_real(json, NULL, summary->mean - summary->margin);
		json_real(json, NULL, summary->mean + summary->margin);
		json_end_array(json);
	}
	json_real(json, "median", summary->median);
	json_real(json, "min", summary->min);
	json_real(json, "max", summary->max);
}

static void write_statistics(const struct series *series, struct json *json)
{
	json_begin_object(json, series->name);
	write_summary(&series->summary, json);
	if (series->per_operation.count) {
		json_begin_object(json, "per_operation");
		write_summary(&series->per_operation, json);
		json_end_object(json);
	}
	json_begin_array(json, "outliers");
	vec_for_each(run, &series->outliers)
		json_u64(json, NULL, *run + 1);
	json_end_array(json);
	json_end_object(json);
}

static void write_run(const struct stat_view *view, size_t index, struct json *json)
{
	const struct run *run = &view->report.rows->profile->catalog->runs.items[index];

	json_begin_object(json, NULL);
	json_u64(json, "run", index + 1);
	json_bool(json, "failed", run->failed);
	json_u64_if(json, "exit_status", run->has_exit_status, run->exit_status);
	json_real(json, "operations", run->operations > 0 ? run->operations : NAN);
	json_begin_object(json, "values");
	vec_for_each(series, view->series) {
		double value = series->values.items[index];

		if (series->meter)
			json_real(json, series->name, value);
		else
			json_u64_if(json, series->name, !isnan(value),
				    isnan(value) ? 0 : (uint64_t)value);
	}
	json_end_object(json);
	json_end_object(json);
}

void stat_write_json(const struct stat_view *view, FILE *out)
{
	const struct profile *profile = view->report.rows->profile;
	struct json json = json_begin_document(out);

	report_write_json_members(&view->report, &json);
	if (view->core_types)
		report_write_json_rows(view->core_types, "core_types", &json);
	json_real(&json, "cpus_used", view->cpus_used);
	json_begin_object(&json, "statistics");
	vec_for_each(series, view->series)
		write_statistics(series, &json);
	json_end_object(&json);
	json_begin_array(&json, "each_run");
	for (size_t run = 0; run < profile->catalog->runs.count; run++)
		write_run(view, run, &json);
	json_end_array(&json);
	if (view->intervals)
		intervals_write_json(&(struct interval_view){ .intervals = view->intervals,
							      .profile = profile,
							      .metrics = view->report.metrics },
				     &json);
	json_end_object(&json);
}
