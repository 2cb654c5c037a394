// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/report.h"

#include <math.h>

#include "output/meters.h"
#include "output/overhead.h"
#include "output/row_identity.h"
#include "output/topdown.h"
#include "util/alloc.h"
#include "util/scope.h"

/* Which of the columns that come and go this report has. */
struct report_layout {
	const struct report *report;
	const struct rows *rows;
	bool children;
	bool spreads;
	bool samples;
	bool purity;
	bool entries;
	bool reasons;
	bool topdown;
	bool windows;
	bool has_marks;
};

static void counter_column(struct table *table, const char *name, const char *suffix,
			   const char *title, unsigned int flags)
{
	auto_free char *key = alloc_printf("%s%s", name, suffix);

	table_column(table, key, title, flags);
}

static void add_counter_columns(const struct report_layout *layout, size_t counter,
				struct table *table)
{
	const char *name = catalog_counter_name(layout->rows->profile->catalog, counter);
	bool leads = counter == layout->report->lead_counter;
	unsigned int extra = leads ? COLUMN_LAST_TO_GO : COLUMN_OPTIONAL;
	size_t first = table->columns.count;

	if (layout->children) {
		counter_column(table, name, "_inclusive_percent", name,
			       leads ? 0 : COLUMN_LAST_TO_GO);
		counter_column(table, name, "_inclusive",
			       layout->rows->per_operation ? NULL : "count", COLUMN_OPTIONAL);
		counter_column(table, name, "_percent", "self", leads ? 0 : COLUMN_OPTIONAL);
		counter_column(table, name, "", NULL, 0);
	} else {
		counter_column(table, name, "_percent", name, leads ? 0 : COLUMN_LAST_TO_GO);
		counter_column(table, name, "", layout->rows->per_operation ? NULL : "count",
			       grouping_needs_samples(&layout->rows->grouping) ? COLUMN_OPTIONAL :
										 extra);
	}
	if (layout->rows->per_operation)
		counter_column(table, name, "_per_operation", "per op", extra);
	if (layout->spreads)
		counter_column(table, name, "_spread_percent", "spread", extra);
	if (profile_ledger(layout->rows->profile, counter).is_rotated)
		counter_column(table, name, "_margin_percent", "95%", extra);
	/* People asked for the metric, and not for its many events. */
	while (layout->rows->profile->catalog->counters.items[counter].is_helper && !leads &&
	       first < table->columns.count)
		free(take_pointer(&table->columns.items[first++].title));
}

static void add_value_columns(const struct report_layout *layout, struct table *table)
{
	const struct report *report = layout->report;

	for (size_t i = 0; i < layout->rows->counter_count; i++)
		add_counter_columns(layout, i, table);
	vec_for_each(metric, report->metrics) {
		bool stays = !metric->is_builtin || metric == report->metrics->items;

		table_column(table, metric->name, metric->title,
			     metric == report->lead_metric ? 0 :
			     stays			   ? COLUMN_LAST_TO_GO :
							     COLUMN_OPTIONAL);
		if (metric_is_estimated(metric, layout->rows->profile))
			counter_column(table, metric->name, "_margin", NULL, 0);
	}
	if (layout->topdown)
		table_column(table, NULL, "slots", COLUMN_LEFT | COLUMN_LAST_TO_GO);
	if (layout->entries)
		table_column(table, "entries", "entries", COLUMN_LAST_TO_GO);
	if (layout->reasons)
		table_column(table, "reason", "reason", COLUMN_LEFT | COLUMN_LAST_TO_GO);
	if (layout->children)
		table_column(table, "inclusive_samples", "samples", COLUMN_OPTIONAL);
	table_column(table, "samples", layout->samples && !layout->children ? "samples" : NULL,
		     layout->rows->counter_count ? COLUMN_OPTIONAL : 0);
	if (layout->purity)
		table_column(table, "purity", layout->children || layout->windows ? NULL : "purity",
			     COLUMN_LAST_TO_GO);
	if (layout->windows)
		table_column(table, "windows", layout->children ? NULL : "windows",
			     COLUMN_LAST_TO_GO);
}

static bool row_is_estimated(const struct rows *rows, const struct row *row)
{
	/* A split by function goes without saying, but other rows are usually counted. */
	if (filter_selects_code(rows->profile->filter) &&
	    (row == &rows->total || !grouping_needs_samples(&rows->grouping)))
		return true;
	return profile_estimates_threads(rows->profile) &&
	       (row != &rows->total || profile_selects_threads(rows->profile));
}

static void add_share_and_count(const struct report_layout *layout, const struct row *row,
				size_t counter, const struct tally *tallies, struct table *table)
{
	const struct profile *profile = layout->rows->profile;
	bool nanoseconds = profile->catalog->counters.items[counter].nanoseconds;
	uint64_t value = tallies[counter].value;
	struct ledger ledger = profile_ledger(profile, counter);

	if (!row_value_known(layout->rows, row, counter)) {
		table_unknown(table);
		table_show_as(table, ledger.invalid ? "invalid" : "not counted");
		table_unknown(table);
		return;
	}
	table_percent(table, value, profile_total(profile, counter).value);
	table_amount(table, value, nanoseconds, ledger_is_short(&ledger));
	if ((ledger.is_rotated || (row_is_estimated(layout->rows, row) && value)) &&
	    !ledger_is_short(&ledger))
		table_show_as(table, "~%s",
			      nanoseconds ? text_duration((double)value).text :
					    text_count(value).text);
}

void report_margin_cell(struct table *table, double share)
{
	table_real(table, isfinite(share) ? 100 * share : NAN);
	if (isfinite(share))
		table_show_as(table, "+-%.*f%%", share < 0.1 ? 1 : 0, 100 * share);
}

void report_metric_cell(struct table *table, struct metric *metric, const struct rows *rows,
			const struct row *row)
{
	double value = metric_of_row(metric, rows, row), margin;

	table_real(table, value);
	if (isnan(value) || !metric_is_estimated(metric, rows->profile))
		return;
	margin = metric_margin(metric, rows, row);
	table_show_as(table, "~%s+-%s", text_real(value).text,
		      !isfinite(margin) ? "?" : text_real(margin).text);
}

static void add_counter_cells(const struct report_layout *layout, const struct row *row,
			      size_t counter, struct table *table)
{
	const struct rows *rows = layout->rows;
	struct summary summary = { .mean = NAN, .deviation = NAN };

	if (layout->children)
		add_share_and_count(layout, row, counter, row_tallies(rows, row), table);
	add_share_and_count(layout, row, counter, row_self_tallies(rows, row), table);
	if (rows->per_operation || layout->spreads)
		summary = row_summary(rows, row, counter);
	if (rows->per_operation)
		table_real(table, summary.mean);
	if (layout->spreads) {
		double spread = summary_spread_percent(&summary);

		table_real(table, spread);
		if (!isnan(spread))
			table_show_as(table, "+-%.*f%%", spread < 10 ? 2 : 0, spread);
	}
	if (profile_ledger(rows->profile, counter).is_rotated)
		report_margin_cell(table, row_value_known(rows, row, counter) ?
						  row_margin(rows, row, counter) /
							  row_value(rows, row, (int)counter) :
						  NAN);
}

static bool shows_reasons(const struct rows *rows)
{
	return catalog_find_counter(rows->profile->catalog, OFF_CPU_COUNTER) >= 0 &&
	       !grouping_has(&rows->grouping, KEY_REASON);
}

/* The one that the row waited longest for; REASON_NONE if it did not wait. */
static enum wait_reason main_reason(const struct row *row, double *share)
{
	enum wait_reason longest = REASON_NONE;
	double total_ns = 0;

	for (enum wait_reason reason = 0; reason < REASON_COUNT; reason++) {
		total_ns += (double)row->wait_ns[reason];
		longest = row->wait_ns[reason] > row->wait_ns[longest] ? reason : longest;
	}
	*share = (double)row->wait_ns[longest] / total_ns;
	return longest;
}

static void add_reasons(const struct row *row, struct table *table)
{
	double share;
	const char *reason = wait_reason_name(main_reason(row, &share));

	table_text(table, reason);
	if (reason && share < 0.995)
		table_show_as(table, "%s %.0f%%", reason, 100 * share);
}

static void write_reasons(const struct row *row, struct json *json)
{
	double share;

	json_string(json, "reason", wait_reason_name(main_reason(row, &share)));
	json_begin_object(json, "reasons");
	for (enum wait_reason reason = 0; reason < REASON_COUNT; reason++) {
		if (row->wait_ns[reason])
			json_u64(json, wait_reason_name(reason), row->wait_ns[reason]);
	}
	json_end_object(json);
}

static void add_value_cells(struct report_layout *layout, const struct row *row,
			    struct table *table)
{
	const struct rows *rows = layout->rows;

	for (size_t i = 0; i < rows->counter_count; i++)
		add_counter_cells(layout, row, i, table);
	vec_for_each(metric, layout->report->metrics) {
		double value = metric_of_row(metric, rows, row);

		report_metric_cell(table, metric, rows, row);
		if (!isnan(value) && metric_is_unreliable(metric, rows, row)) {
			table_show_as(table, "~%s", text_real(value).text);
			table_style(table, STYLE_DIM);
			layout->has_marks = true;
		}
		if (metric_is_estimated(metric, rows->profile))
			table_real(table, metric_margin(metric, rows, row));
	}
	if (layout->topdown) {
		struct topdown_split split = topdown_split_of(layout->report->metrics, rows, row);

		table_text(table, topdown_bar_of(&split).text);
	}
	if (layout->entries)
		table_count(table, row->entries);
	if (layout->reasons)
		add_reasons(row, table);
	if (layout->children)
		table_count(table, row->samples);
	table_count(table, row->self_samples);
	if (layout->purity)
		table_fixed(table, row->purity, 2);
	if (layout->windows)
		table_count_if(
			table, row->place.function,
			scaling_strobe_windows(&rows->profile->scaling, row->place.function));
}

/* People read the numbers first, and long names last; a CSV row starts with its keys. */
static void add_row(struct report_layout *layout, const struct row *row, bool keys_first,
		    struct table *table)
{
	if (keys_first)
		row_identity_cells(layout->rows, row, table);
	add_value_cells(layout, row, table);
	if (!keys_first)
		row_identity_cells(layout->rows, row, table);
}

void report_write_heading(const struct profile *profile, const struct terminal *terminal)
{
	const struct catalog *catalog = profile->catalog;
	const char *command = facts_subject(&catalog->facts);
	uint64_t elapsed_ns = catalog_elapsed_ns(catalog);
	char runs[48] = "";

	if (catalog->runs.count > 1)
		snprintf(runs, sizeof(runs), " over %zu runs", catalog->runs.count);
	text_paragraph(terminal, "%s sample%s%s%s%s%s%.200s", text_count(profile->samples).text,
		       plural(profile->samples), elapsed_ns == TIME_UNKNOWN ? "" : " in ",
		       elapsed_ns == TIME_UNKNOWN ? "" : text_duration((double)elapsed_ns).text,
		       runs, command && *command ? ": " : "", command ? command : "");
	putc('\n', terminal->file);
}

void report_write_mixed_modes(const struct report *report, const struct terminal *terminal)
{
	const struct catalog *catalog = report->rows->profile->catalog;

	vec_for_each(metric, report->metrics) {
		if (metric->mixes_modes)
			text_paragraph(
				terminal, "%s is %s over %s, which count in different modes.",
				metric->title,
				catalog_counter_name(catalog, metric->expression.counters.items[0]),
				catalog_counter_name(catalog,
						     metric->expression.counters.items[1]));
	}
}

static void write_verdicts(const struct report *report, const struct terminal *terminal)
{
	const struct rows *rows = report->rows;
	struct topdown_split split = topdown_split_of(report->metrics, rows, &rows->total);
	const struct row *first = rows->all.items;

	text_paragraph(terminal, TOPDOWN_LEGEND);
	if (report->without_heading)
		return;
	topdown_write_verdict("In all", &split, terminal);
	if (!report->shown || !first->place.function ||
	    vec_any(metric, report->metrics,
		    metric->is_recorded && metric_is_unreliable(metric, rows, first)))
		return;
	split = topdown_split_of(report->metrics, rows, first);
	topdown_write_verdict(function_name(rows->profile->functions, first->place.function),
			      &split, terminal);
}

static void write_notes(const struct report_layout *layout, const struct terminal *terminal)
{
	const struct report *report = layout->report;
	size_t hidden = layout->rows->all.count - report->shown;

	if (hidden)
		text_paragraph(terminal, "The total includes %s more row%s; --top 0 shows all.",
			       text_count(hidden).text, plural(hidden));
	if (layout->has_marks)
		text_paragraph(terminal,
			       layout->windows ?
				       "~ marks a ratio from too few windows, and of low purity." :
				       "~ marks a ratio from too few samples, or of low purity.");
	report_write_mixed_modes(report, terminal);
	overhead_write(layout->rows->profile, terminal);
	if (layout->topdown)
		write_verdicts(report, terminal);
}

static bool shows_windows(const struct rows *rows)
{
	return grouping_has(&rows->grouping, KEY_FUNCTION) &&
	       rows->profile->catalog->census.events[EVENT_STROBE];
}

void report_write_table(const struct report *report, enum table_format format,
			const struct terminal *terminal)
{
	const struct rows *rows = report->rows;
	const struct grouping *grouping = &rows->grouping;
	const struct catalog *catalog = rows->profile->catalog;
	bool is_csv = format == FORMAT_CSV;
	struct report_layout layout = {
		.report = report,
		.rows = rows,
		.children = grouping->children,
		.spreads = catalog->runs.count > 1 && !report->without_spreads,
		.samples = catalog->census.events[EVENT_SAMPLE],
		.purity = grouping_has(grouping, KEY_FUNCTION),
		.topdown = metrics_have_topdown(report->metrics),
		.windows = shows_windows(rows),
		.entries = rows_have_entries(rows),
		.reasons = shows_reasons(rows),
	};
	auto_table struct table table = { 0 };

	if (is_csv)
		row_identity_columns(grouping, &table);
	add_value_columns(&layout, &table);
	if (!is_csv)
		row_identity_columns(grouping, &table);
	for (size_t i = 0; i < report->shown; i++)
		add_row(&layout, &rows->all.items[i], is_csv, &table);
	if (is_csv) {
		table_write(&table, format, terminal);
		return;
	}
	if (!report->without_heading)
		report_write_heading(rows->profile, terminal);
	if (rows->all.count) {
		size_t first = table.cells.count;

		add_row(&layout, &rows->total, false, &table);
		while (first < table.cells.count)
			table.cells.items[first++].style = STYLE_BOLD;
		table_write(&table, format, terminal);
	}
	write_notes(&layout, terminal);
	if (!report->without_heading)
		meters_write_table(catalog, terminal);
}

void report_write_json_totals(const struct profile *profile, const warning_vec *cautions,
			      struct json *json)
{
	const struct catalog *catalog = profile->catalog;
	uint64_t elapsed_ns = catalog_elapsed_ns(catalog);

	json_begin_array(json, "counters");
	for (size_t i = 0; i < catalog->counters.count; i++)
		json_string(json, NULL, catalog_counter_name(catalog, i));
	json_end_array(json);
	json_u64(json, "samples", profile->samples);
	json_begin_object(json, "total");
	for (size_t i = 0; i < catalog->counters.count; i++)
		json_u64_if(json, catalog_counter_name(catalog, i),
			    !profile_ledger(profile, i).invalid, profile_total(profile, i).value);
	json_end_object(json);
	json_begin_array(json, "lower_bounds");
	for (size_t i = 0; i < catalog->counters.count; i++) {
		struct ledger ledger = profile_ledger(profile, i);

		if (ledger_is_short(&ledger))
			json_string(json, NULL, catalog_counter_name(catalog, i));
	}
	json_end_array(json);
	json_string(json, "backend", catalog_backend(catalog));
	json_bool(json, "estimated_threads", profile_estimates_threads(profile));
	json_bool(json, "sampled_totals", filter_selects_code(profile->filter));
	json_u64(json, "runs", catalog->runs.count);
	json_u64_if(json, "wall", elapsed_ns != TIME_UNKNOWN, elapsed_ns);
	meters_write_json(catalog, json);
	overhead_write_json(profile, json);
	json_warnings(json, "warnings", cautions);
}

static void write_values(const struct rows *rows, const struct row *row, const char *key,
			 const struct tally *tallies, struct json *json)
{
	json_begin_object(json, key);
	for (size_t i = 0; i < rows->counter_count; i++)
		json_u64_if(json, catalog_counter_name(rows->profile->catalog, i),
			    row_value_known(rows, row, i), tallies[i].value);
	json_end_object(json);
}

static void write_statistic(const struct rows *rows, const struct row *row, bool is_spread,
			    struct json *json)
{
	const struct catalog *catalog = rows->profile->catalog;

	json_begin_object(json, is_spread ? "spread_percent" : "per_operation");
	for (size_t i = 0; i < rows->counter_count; i++) {
		struct summary summary = row_summary(rows, row, i);

		json_real(json, catalog_counter_name(catalog, i),
			  is_spread ? summary_spread_percent(&summary) : summary.mean);
	}
	json_end_object(json);
}

static void write_interval(double value, double margin, struct json *json)
{
	if (!isfinite(value + margin)) {
		json_null(json, "interval");
		return;
	}
	json_begin_array(json, "interval");
	json_real(json, NULL, value - margin);
	json_real(json, NULL, value + margin);
	json_end_array(json);
}

static void write_estimates(const struct report *report, const struct row *row, struct json *json)
{
	const struct rows *rows = report->rows;

	json_begin_object(json, "estimated");
	for (size_t i = 0; i < rows->counter_count; i++) {
		struct ledger ledger = profile_ledger(rows->profile, i);

		if (!ledger.is_rotated)
			continue;
		json_begin_object(json, catalog_counter_name(rows->profile->catalog, i));
		json_real(json, "running_share", ledger_running_share(&ledger));
		write_interval(row_value_known(rows, row, i) ? row_value(rows, row, (int)i) : NAN,
			       row_margin(rows, row, i), json);
		json_end_object(json);
	}
	json_end_object(json);
	json_begin_object(json, "estimated_metrics");
	vec_for_each(metric, report->metrics) {
		if (!metric_is_estimated(metric, rows->profile))
			continue;
		json_begin_object(json, metric->name);
		write_interval(metric_of_row(metric, rows, row), metric_margin(metric, rows, row),
			       json);
		json_end_object(json);
	}
	json_end_object(json);
}

static void write_derived(const struct report *report, const struct row *row, struct json *json)
{
	const struct rows *rows = report->rows;

	if (rows->per_operation)
		write_statistic(rows, row, false, json);
	if (rows->profile->catalog->runs.count > 1)
		write_statistic(rows, row, true, json);
	if (rows->margins.count)
		write_estimates(report, row, json);
	if (metrics_have_topdown(report->metrics)) {
		struct topdown_split split = topdown_split_of(report->metrics, rows, row);

		topdown_write_json(&split, json);
	}
	if (!report->metrics->count)
		return;
	json_begin_object(json, "metrics");
	vec_for_each(metric, report->metrics)
		json_real(json, metric->name, metric_of_row(metric, rows, row));
	json_end_object(json);
	json_begin_array(json, "unreliable_metrics");
	vec_for_each(metric, report->metrics) {
		if (metric_is_unreliable(metric, rows, row))
			json_string(json, NULL, metric->name);
	}
	json_end_array(json);
}

static void write_row(const struct report *report, const struct row *row, struct json *json)
{
	const struct rows *rows = report->rows;

	json_begin_object(json, NULL);
	row_identity_json(rows, row, json);
	json_u64(json, "samples", row->self_samples);
	json_real(json, "purity", round(row->purity * 1e4) / 1e4);
	if (rows_have_entries(rows))
		json_u64(json, "entries", row->entries);
	if (rows_have_entries(rows) && grouping_has(&rows->grouping, KEY_CONTEXT))
		json_u64(json, "readings", row->borders);
	if (shows_reasons(rows))
		write_reasons(row, json);
	if (shows_windows(rows))
		json_u64(json, "windows",
			 scaling_strobe_windows(&rows->profile->scaling, row->place.function));
	write_values(rows, row, "values", row_self_tallies(rows, row), json);
	if (rows->grouping.children) {
		json_u64(json, "inclusive_samples", row->samples);
		write_values(rows, row, "inclusive", row_tallies(rows, row), json);
	}
	write_derived(report, row, json);
	json_end_object(json);
}

void report_write_json_rows(const struct report *report, const char *key, struct json *json)
{
	json_begin_array(json, key);
	for (size_t i = 0; i < report->shown; i++)
		write_row(report, &report->rows->all.items[i], json);
	json_end_array(json);
}

void report_write_json_members(const struct report *report, struct json *json)
{
	report_write_json_totals(report->rows->profile, report->cautions, json);
	write_derived(report, &report->rows->total, json);
	report_write_json_rows(report, "rows", json);
}

void report_write_json(const struct report *report, FILE *out)
{
	struct json json = json_begin_document(out);

	report_write_json_members(report, &json);
	json_end_object(&json);
}
