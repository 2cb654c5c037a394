// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/diff_data.h"

#include <math.h>

#include "util/scope.h"

/* Every row's entries start with the counter that the rows are sorted by. */
static size_t nth_counter(const struct diff_view *view, size_t n)
{
	return !n ? view->counter : n - (n <= view->counter);
}

static double mean_of(const struct estimate *estimate)
{
	return estimate->runs ? estimate->mean : NAN;
}

static void add_csv_entry(struct table *table, const struct diff_view *view,
			  const struct diff_row *row, size_t counter)
{
	const struct diff_table *changes = view->changes;
	const struct t_test *test = row ? &row->tests[counter] : &changes->totals.items[counter];
	double interval[2];

	if (!t_test_interval_percent(test, interval))
		interval[0] = interval[1] = NAN;
	table_text(table, row ? "row" : "total");
	diff_key_cells(table, &changes->grouping, row);
	table_text(table, changes->matching->counters.items[counter].name);
	table_real(table, mean_of(&test->base));
	table_real(table, mean_of(&test->new));
	table_real(table, t_test_percent(test, test->change));
	table_real(table, interval[0]);
	table_real(table, interval[1]);
	if (isnan(test->p_value))
		table_unknown(table);
	else
		table_bool(table, test->significant);
	table_text(table, row ? diff_presence(row) : NULL);
}

void diff_write_csv(const struct diff_view *view, const struct terminal *terminal)
{
	static const char *const keys[] = { "counter",
					    "base",
					    "new",
					    "change_percent",
					    "interval_low_percent",
					    "interval_high_percent",
					    "significant",
					    "presence" };
	const struct diff_table *changes = view->changes;
	auto_table struct table table = { 0 };

	table_column(&table, "kind", NULL, 0);
	diff_key_columns(&table, &changes->grouping);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		table_column(&table, keys[i], NULL, 0);
	for (size_t i = 0; i < changes->totals.count; i++)
		add_csv_entry(&table, view, NULL, i);
	for (size_t at = 0; at < view->row_count; at++) {
		for (size_t i = 0; i < changes->matching->counter_count; i++)
			add_csv_entry(&table, view, &changes->rows.items[at], nth_counter(view, i));
	}
	table_write(&table, FORMAT_CSV, terminal);
}

static void write_change(struct json *json, const char *counter, const struct t_test *test)
{
	double interval[2];

	json_string(json, "counter", counter);
	json_real(json, "base", mean_of(&test->base));
	json_real(json, "new", mean_of(&test->new));
	json_real(json, "change_percent", t_test_percent(test, test->change));
	if (t_test_interval_percent(test, interval)) {
		json_begin_array(json, "interval_percent");
		json_real(json, NULL, interval[0]);
		json_real(json, NULL, interval[1]);
		json_end_array(json);
	} else {
		json_null(json, "interval_percent");
	}
	if (isnan(test->p_value))
		json_null(json, "significant");
	else
		json_bool(json, "significant", test->significant);
}

static void write_row(struct json *json, const struct diff_view *view, const struct diff_row *row)
{
	const struct matching *matching = view->changes->matching;
	auto_table struct table names = { 0 };

	diff_key_columns(&names, &view->changes->grouping);
	diff_key_cells(&names, &view->changes->grouping, row);
	for (size_t i = 0; i < matching->counter_count; i++) {
		size_t counter = nth_counter(view, i);

		json_begin_object(json, NULL);
		table_write_json_members(&names, 0, json);
		write_change(json, matching->counters.items[counter].name, &row->tests[counter]);
		json_string(json, "presence", diff_presence(row));
		json_end_object(json);
	}
}

static void write_gate(struct json *json, const struct gate *gate, const struct matching *matching)
{
	auto_free char *verdict = diff_verdict(gate, matching);

	json_begin_object(json, NULL);
	json_string(json, "counter", matching->counters.items[gate->counter].name);
	json_real(json, "limit_percent", gate->limit_percent);
	json_bool(json, "failed", gate->failed);
	json_bool(json, "too_noisy", gate->too_noisy);
	json_u64_if(json, "runs_needed", gate->runs_needed, gate->runs_needed);
	json_begin_array(json, "functions");
	for (size_t i = 0; i < gate->culprit_count; i++)
		json_string(json, NULL, gate->culprits[i].row.function);
	json_end_array(json);
	json_string(json, "message", verdict);
	json_end_object(json);
}

void diff_write_json(const struct diff_view *view, FILE *out)
{
	const struct diff_table *changes = view->changes;
	const struct t_test *lead = &changes->totals.items[view->counter];
	struct json json = json_begin_document(out);
	bool failed = false;

	vec_for_each(gate, view->gates)
		failed |= gate->failed;
	json_bool(&json, "failed", failed);
	json_u64(&json, "base_runs", lead->base.runs);
	json_u64(&json, "new_runs", lead->new.runs);
	json_bool(&json, "noise_known", t_test_knows_noise(lead));
	json_bool(&json, "per_operation", changes->matching->per_operation);
	json_begin_array(&json, "warnings");
	vec_for_each(caution, view->cautions)
		json_string(&json, NULL, *caution);
	json_end_array(&json);
	json_begin_array(&json, "gates");
	vec_for_each(gate, view->gates)
		write_gate(&json, gate, changes->matching);
	json_end_array(&json);
	json_begin_array(&json, "totals");
	for (size_t i = 0; i < changes->totals.count; i++) {
		json_begin_object(&json, NULL);
		write_change(&json, changes->matching->counters.items[i].name,
			     &changes->totals.items[i]);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_begin_array(&json, "rows");
	for (size_t i = 0; i < view->row_count; i++)
		write_row(&json, view, &changes->rows.items[i]);
	json_end_array(&json);
	json_end_object(&json);
}
