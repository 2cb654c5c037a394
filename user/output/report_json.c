// SPDX-License-Identifier: GPL-2.0-or-later
/* The report for scripts. */
#include <math.h>

#include "output/report.h"
#include "output/row_identity.h"

void report_write_json_totals(const struct profile *profile, const text_vec *cautions,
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
	json_u64(json, "runs", catalog->runs.count);
	json_u64_if(json, "wall", elapsed_ns != TIME_UNKNOWN, elapsed_ns);
	json_begin_array(json, "warnings");
	vec_for_each(caution, cautions)
		json_string(json, NULL, *caution);
	json_end_array(json);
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

static double summary_mean(const struct summary *summary)
{
	return summary->mean;
}

static void write_statistic(const struct rows *rows, const struct row *row, const char *key,
			    double (*statistic)(const struct summary *), struct json *json)
{
	const struct catalog *catalog = rows->profile->catalog;
	bool per_operation = runs_have_operations(catalog);

	json_begin_object(json, key);
	for (size_t i = 0; i < rows->counter_count; i++) {
		struct summary summary = row_summary(rows, row, i, per_operation);

		json_real(json, catalog_counter_name(catalog, i),
			  row_value_known(rows, row, i) ? statistic(&summary) : NAN);
	}
	json_end_object(json);
}

static void write_derived(const struct report *report, const struct row *row, struct json *json)
{
	const struct rows *rows = report->rows;

	if (runs_have_operations(rows->profile->catalog))
		write_statistic(rows, row, "per_operation", summary_mean, json);
	if (rows->profile->catalog->runs.count > 1)
		write_statistic(rows, row, "spread_percent", summary_spread_percent, json);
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
	if (grouping_has(&rows->grouping, KEY_REGION) && !grouping_needs_samples(&rows->grouping))
		json_u64(json, "entries", row->region_entries);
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
