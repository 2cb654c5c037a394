// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/stat.h"

#include <math.h>

#include "output/meters.h"
#include "output/row_identity.h"
#include "util/alloc.h"
#include "util/scope.h"

/* Rows are written as they come, so titles are padded to fix the widths in advance. */
#define COUNT_WIDTH 15
#define RATIO_WIDTH 9

/* An interval's row, in the terms that the report's helpers take. */
struct shown_row {
	struct rows rows;
	struct row row;
	const struct run *run;
	const struct interval_row *interval;
};

static struct shown_row show_row(const struct interval_view *view, const struct interval_row *row)
{
	return (struct shown_row){ .rows = { .profile = view->profile,
					     .grouping = *view->intervals->keys.grouping },
				   .row.scope = row->scope,
				   .run = &view->profile->catalog->runs.items[row->run],
				   .interval = row };
}

/* False when the counter is not counted in this run, or on this row's CPUs. */
static bool value_of(const struct shown_row *shown, size_t counter, uint64_t *value)
{
	int slot = run_slot(shown->run, counter);

	*value = (size_t)slot < shown->interval->values.count ?
			 shown->interval->values.items[slot] :
			 0;
	return slot >= 0 && !(shown->run->invalid_slots >> slot & 1) &&
	       row_value_known(&shown->rows, &shown->row, counter);
}

static double metric_of(const struct shown_row *shown, const struct metric *metric)
{
	auto_free double *values =
		alloc_zeroed(shown->rows.profile->catalog->counters.count, sizeof(*values));
	struct expression_inputs inputs = { .counters = values,
					    .entries = NAN,
					    .wall_ns = (double)shown->interval->length_ns,
					    .operations = NAN,
					    .meters = shown->interval->meters };
	uint64_t value;

	vec_for_each(counter, &metric->expression.counters)
		values[*counter] = value_of(shown, *counter, &value) ? (double)value : NAN;
	return expression_value(&metric->expression, &inputs);
}

static double cpus_used(const struct interval_row *row)
{
	return row->length_ns && row->busy_ns != TIME_UNKNOWN ?
		       (double)row->busy_ns / (double)row->length_ns :
		       NAN;
}

static void wide_column(struct table *table, const char *key, const char *title, int width)
{
	auto_free char *padded = alloc_printf("%*s", width, title);

	table_column(table, key, padded, 0);
}

/* A meter is no thread's or CPU's, so rows with keys have none. */
static size_t meters_shown(const struct interval_view *view)
{
	return view->intervals->keys.grouping->key_count ? 0 : view->profile->catalog->meters.count;
}

static void add_cells(const struct interval_view *view, const struct shown_row *shown,
		      struct table *table)
{
	double seconds = (double)shown->interval->end_ns / NS_PER_SECOND;
	uint64_t value;

	table_count(table, shown->interval->run + 1);
	table_real(table, seconds);
	table_show_as(table, "%.3f", seconds);
	for (size_t i = 0; i < view->profile->catalog->counters.count; i++) {
		if (value_of(shown, i, &value))
			table_amount(table, value,
				     view->profile->catalog->counters.items[i].nanoseconds,
				     shown->interval->is_short);
		else
			table_unknown(table);
	}
	for (size_t i = 0; i < meters_shown(view); i++)
		table_real(table, shown->interval->meters[i]);
	table_real(table, cpus_used(shown->interval));
	if (!isnan(cpus_used(shown->interval)))
		table_show_as(table, "%.2f", cpus_used(shown->interval));
	vec_for_each(metric, view->metrics)
		table_real(table, metric_of(shown, metric));
	row_identity_cells(&shown->rows, &shown->row, table);
}

void intervals_write_table(const struct interval_view *view, bool continues,
			   enum table_format format, const struct terminal *terminal)
{
	const struct catalog *catalog = view->profile->catalog;
	auto_table struct table table = { .continues = continues };
	struct terminal unbounded = { .file = terminal->file, .colour = terminal->colour };

	table_column(&table, "run", view->several_runs ? "run" : NULL, 0);
	wide_column(&table, "time", "seconds", RATIO_WIDTH);
	for (size_t i = 0; i < catalog->counters.count; i++)
		wide_column(&table, catalog_counter_name(catalog, i),
			    catalog_counter_name(catalog, i), COUNT_WIDTH);
	for (size_t i = 0; i < meters_shown(view); i++) {
		auto_free char *label = meter_label(&catalog->meters.items[i]);

		wide_column(&table, catalog->meters.items[i].name, label, COUNT_WIDTH);
	}
	wide_column(&table, "cpus_used", "CPUs used", RATIO_WIDTH);
	vec_for_each(metric, view->metrics)
		wide_column(&table, metric->name, metric->title, RATIO_WIDTH);
	row_identity_columns(view->intervals->keys.grouping, &table);
	vec_for_each(row, &view->intervals->rows) {
		struct shown_row shown = show_row(view, row);

		add_cells(view, &shown, &table);
	}
	table_write(&table, format, &unbounded);
}

void intervals_write_json(const struct interval_view *view, struct json *json)
{
	const struct catalog *catalog = view->profile->catalog;

	json_begin_array(json, "intervals");
	vec_for_each(row, &view->intervals->rows) {
		struct shown_row shown = show_row(view, row);

		json_begin_object(json, NULL);
		json_u64(json, "run", row->run + 1);
		json_real(json, "time", (double)row->end_ns / NS_PER_SECOND);
		row_identity_json(&shown.rows, &shown.row, json);
		json_real(json, "cpus_used", cpus_used(row));
		json_bool(json, "lower_bound", row->is_short);
		json_begin_object(json, "values");
		for (size_t i = 0; i < catalog->counters.count; i++) {
			uint64_t value;
			bool known = value_of(&shown, i, &value);

			json_u64_if(json, catalog_counter_name(catalog, i), known, value);
		}
		for (size_t i = 0; i < meters_shown(view); i++)
			json_real(json, catalog->meters.items[i].name, row->meters[i]);
		json_end_object(json);
		json_begin_object(json, "metrics");
		vec_for_each(metric, view->metrics)
			json_real(json, metric->name, metric_of(&shown, metric));
		json_end_object(json);
		json_end_object(json);
	}
	json_end_array(json);
}
