// SPDX-License-Identifier: GPL-2.0-or-later
/* stat for scripts: the report's document, and the statistics of the runs. */
#include <math.h>

#include "output/stat.h"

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

		json_u64_if(json, series->name, !isnan(value), isnan(value) ? 0 : (uint64_t)value);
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
