// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/series.h"

#include <math.h>

#include "util/alloc.h"
#include "util/scope.h"

bool all_runs_failed(const struct catalog *catalog)
{
	return !vec_any(run, &catalog->runs, !run->failed);
}

/* NAN for a run that statistics leave out. */
static double usable_value(const struct catalog *catalog, const struct series *series, size_t run,
			   bool per_operation)
{
	double divisor = per_operation ? catalog->runs.items[run].operations : 1;
	bool is_used = series->uses_failed || !catalog->runs.items[run].failed;

	return is_used && divisor > 0 ? series->values.items[run] / divisor : NAN;
}

static struct summary summarise(const struct catalog *catalog, const struct series *series,
				bool per_operation)
{
	auto_free double *values = alloc_zeroed(catalog->runs.count, sizeof(*values));
	size_t count = 0;

	for (size_t run = 0; run < catalog->runs.count; run++) {
		values[count] = usable_value(catalog, series, run, per_operation);
		count += !isnan(values[count]);
	}
	return summary_of(values, count);
}

static void finish_series(const struct catalog *catalog, struct series *series)
{
	series->uses_failed = all_runs_failed(catalog);
	series->summary = summarise(catalog, series, false);
	series->per_operation = summarise(catalog, series, true);
	for (size_t run = 0; run < catalog->runs.count; run++) {
		double value = usable_value(catalog, series, run, series->per_operation.count);

		if (!isnan(value) && summary_is_outlier(series_headline(series), value))
			vec_push(&series->outliers, run);
	}
}

static void add_counter(series_vec *all, const struct rows *rows, size_t counter)
{
	const struct catalog *catalog = rows->profile->catalog;
	auto_free struct tally *tallies = alloc_zeroed(catalog->runs.count, sizeof(*tallies));
	struct ledger ledger = profile_ledger(rows->profile, counter);
	struct series *series = vec_add(all);

	series->name = catalog_counter_name(catalog, counter);
	series->nanoseconds = catalog->counters.items[counter].nanoseconds;
	series->invalid = ledger.invalid;
	series->lower_bound = ledger_is_short(&ledger);
	series->is_rotated = ledger.is_rotated;
	series->running_share = ledger_running_share(&ledger);
	series->scaling_margin = ledger.invalid ?
					 NAN :
					 row_margin(rows, &rows->total, counter) /
						 row_value(rows, &rows->total, (int)counter);
	row_add_by_run(rows, &rows->total, counter, tallies);
	for (size_t run = 0; run < catalog->runs.count; run++) {
		bool counted = !ledger.invalid && run_slot(&catalog->runs.items[run], counter) >= 0;

		vec_push(&series->values, counted ? (double)tallies[run].value : NAN);
	}
	finish_series(catalog, series);
}

void series_add_meters(series_vec *all, const struct catalog *catalog)
{
	vec_for_each(meter, &catalog->meters) {
		struct series *series = vec_add(all);

		*series = (struct series){ meter->name, meter, .invalid = meter->invalid };
		for (size_t run = 0; run < catalog->runs.count; run++)
			vec_push(&series->values, meter_value(meter, run));
		finish_series(catalog, series);
	}
}

double series_per_second(const struct series *series, const struct catalog *catalog)
{
	double sum = 0, measured_ns = 0;

	for (size_t run = 0; run < catalog->runs.count; run++) {
		if (isnan(usable_value(catalog, series, run, false)))
			continue;
		sum += series->values.items[run];
		measured_ns += (double)series->meter->totals.items[run].measured_ns;
	}
	return measured_ns > 0 ? sum * NS_PER_SECOND / measured_ns : NAN;
}

void series_init(series_vec *out, const struct rows *rows)
{
	const struct catalog *catalog = rows->profile->catalog;
	struct series *wall;

	for (size_t counter = 0; counter < catalog->counters.count; counter++)
		add_counter(out, rows, counter);
	series_add_meters(out, catalog);
	wall = vec_add(out);
	wall->name = WALL_COUNTER;
	wall->nanoseconds = true;
	vec_for_each(run, &catalog->runs)
		vec_push(&wall->values,
			 run->elapsed_ns == TIME_UNKNOWN ? NAN : (double)run->elapsed_ns);
	finish_series(catalog, wall);
}

void series_fini(series_vec *all)
{
	vec_for_each(series, all) {
		vec_fini(&series->values);
		vec_fini(&series->outliers);
	}
	vec_fini(all);
}
