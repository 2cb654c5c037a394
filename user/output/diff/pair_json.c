// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "output/diff/cells.h"
#include "output/diff/pair.h"
#include "output/verdict.h"
#include "util/scope.h"

static void write_change(struct json *json, const char *counter, const struct t_test *test)
{
	double interval[2];

	json_string(json, "counter", counter);
	json_real(json, "base", estimate_mean(&test->base));
	json_real(json, "new", estimate_mean(&test->new));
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
		size_t counter = diff_view_counter(view, i);

		json_begin_object(json, NULL);
		table_write_json_members(&names, 0, json);
		write_change(json, matching->counters.items[counter].name, &row->tests[counter]);
		json_string(json, "presence", diff_row_presence(row));
		if (isnan(row->tests[counter].p_value))
			json_null(json, "significant_alone");
		else
			json_bool(json, "significant_alone",
				  t_test_significant_alone(&row->tests[counter]));
		json_real(json, "moved", row->tests[counter].moved);
		if (grouping_has(&view->changes->grouping, KEY_LINE))
			json_u64_if(json, "base_line", row->base_line, row->base_line);
		if (diff_table_has_entries(view->changes)) {
			json_real(json, "base_entries", row->entries[SIDE_BASE]);
			json_real(json, "new_entries", row->entries[SIDE_NEW]);
		}
		json_end_object(json);
	}
}

/* Those of the totals, if @row is NULL. */
static void write_json_metrics(struct json *json, const struct diff_view *view,
			       const struct diff_row *row)
{
	const struct t_test *tests = row ? row->tests : view->changes->totals.items;
	auto_table struct table names = { 0 };

	diff_key_columns(&names, &view->changes->grouping);
	diff_key_cells(&names, &view->changes->grouping, row);
	vec_for_each(pair, &view->metrics->pairs) {
		json_begin_object(json, NULL);
		json_string(json, "kind", row ? "row" : "total");
		table_write_json_members(&names, 0, json);
		json_string(json, "metric", pair->sides[SIDE_NEW]->name);
		json_real(json, "base", diff_metric_value(view->metrics, pair, SIDE_BASE, tests));
		json_real(json, "new", diff_metric_value(view->metrics, pair, SIDE_NEW, tests));
		json_end_object(json);
	}
}

static void write_gate(struct json *json, const struct gate *gate, const struct matching *matching)
{
	auto_free char *verdict = verdict_text(gate, matching);

	json_begin_object(json, NULL);
	json_string(json, "counter", matching->counters.items[gate->counter].name);
	json_real(json, "limit_percent", gate->limit_percent);
	json_bool(json, "failed", gate->failed);
	json_bool(json, "too_noisy", gate->too_noisy);
	json_u64_if(json, "runs_needed", gate->runs_needed, gate->runs_needed);
	json_begin_array(json, "functions");
	for (size_t i = 0; i < gate->blame.culprit_count; i++)
		json_string(json, NULL, gate->blame.culprits[i].row.function);
	json_end_array(json);
	json_begin_array(json, "contexts");
	for (size_t i = 0; i < gate->contexts.culprit_count; i++)
		json_string(json, NULL, gate->contexts.culprits[i].row.context);
	json_end_array(json);
	json_string(json, "message", verdict);
	json_end_object(json);
}

void diff_write_json(const struct diff_view *view, struct json *json)
{
	const struct diff_table *changes = view->changes;
	const struct t_test *lead = &changes->totals.items[view->counter];

	json_bool(json, "failed", vec_any(gate, view->gates, gate->failed));
	json_u64(json, "base_runs", lead->base.runs);
	json_u64(json, "new_runs", lead->new.runs);
	json_bool(json, "noise_known", t_test_knows_noise(lead));
	json_bool(json, "per_operation", changes->matching->per_operation);
	json_warnings(json, "warnings", view->cautions);
	json_begin_array(json, "gates");
	vec_for_each(gate, view->gates)
		write_gate(json, gate, changes->matching);
	json_end_array(json);
	json_begin_array(json, "totals");
	for (size_t i = 0; i < changes->totals.count; i++) {
		const struct meter *meter = changes->matching->counters.items[i].meters[SIDE_NEW];

		json_begin_object(json, NULL);
		write_change(json, changes->matching->counters.items[i].name,
			     &changes->totals.items[i]);
		if (meter) {
			json_string(json, "unit", *meter->unit ? meter->unit : NULL);
			json_bool(json, "whole_machine", true);
		}
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "rows");
	for (size_t i = 0; i < view->row_count; i++)
		write_row(json, view, &changes->rows.items[i]);
	json_end_array(json);
	json_begin_array(json, "metrics");
	for (size_t i = 0; view->metrics->pairs.count && i <= view->row_count; i++)
		write_json_metrics(json, view, i ? &changes->rows.items[i - 1] : NULL);
	json_end_array(json);
}
