// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/meters.h"

#include <math.h>

#include "util/alloc.h"
#include "util/scope.h"

void meter_columns(const struct catalog *catalog, struct table *table)
{
	if (!catalog->meters.count)
		return;
	table_column(table, "unit", NULL, 0);
	table_column(table, "per_second", "rate", COLUMN_OPTIONAL);
	table_column(table, "whole_machine", "", COLUMN_LEFT);
}

static void rate_cell(const struct catalog *catalog, const struct series *series,
		      struct table *table)
{
	double rate = series_per_second(series, catalog);
	const char *unit = series->meter->unit;

	table_real(table, rate);
	if (isfinite(rate) && !strcmp(unit, "Joules"))
		table_show_as(table, "%s W", text_real(rate).text);
	else if (isfinite(rate))
		table_show_as(table, "%s%s%s/s", text_real(rate).text, *unit ? " " : "", unit);
}

void meter_cells(const struct catalog *catalog, const struct series *series, struct table *table)
{
	const char *unit = series->meter && *series->meter->unit ? series->meter->unit : NULL;

	if (!catalog->meters.count)
		return;
	table_text(table, unit);
	if (series->meter) {
		rate_cell(catalog, series, table);
	} else {
		table_unknown(table);
		table_show_as(table, "%s", "");
	}
	table_bool(table, series->meter);
	table_show_as(table, "%s%s%s", unit ?: "", unit ? ", " : "",
		      series->meter ? "whole machine" : "");
}

char *meter_label(const struct meter *meter)
{
	return alloc_printf("%s (%s%swhole machine)", meter->name, meter->unit,
			    *meter->unit ? ", " : "");
}

static void fill_table(const struct catalog *catalog, struct table *table)
{
	scoped(series_fini) series_vec all = { 0 };
	bool repeated = catalog->runs.count > 1;

	series_add_meters(&all, catalog);
	table_column(table, "name", "", COLUMN_LEFT | COLUMN_NAME);
	table_column(table, "mean", repeated ? "mean of a run" : "value", 0);
	table_column(table, "per_operation",
		     vec_any(series, &all, series->per_operation.count) ? "per op" : NULL, 0);
	table_column(table, "spread_percent", repeated ? "spread" : NULL, 0);
	table_column(table, "runs", NULL, 0);
	table_column(table, "invalid", NULL, 0);
	meter_columns(catalog, table);
	vec_for_each(series, &all) {
		double spread = summary_spread_percent(series_headline(series));

		table_text(table, series->name);
		table_real(table, series->summary.mean);
		if (!series->summary.count)
			table_show_as(table, series->invalid ? "invalid" : "not counted");
		table_real(table, series->per_operation.mean);
		table_real(table, spread);
		if (!isnan(spread))
			table_show_as(table, "+-%.*f%%", spread < 10 ? 2 : 0, spread);
		table_count(table, series->summary.count);
		table_bool(table, series->invalid);
		meter_cells(catalog, series, table);
	}
}

void meters_write_table(const struct catalog *catalog, const struct terminal *terminal)
{
	auto_table struct table table = { 0 };

	if (!catalog->meters.count)
		return;
	fill_table(catalog, &table);
	putc('\n', terminal->file);
	table_write(&table, FORMAT_TABLE, terminal);
}

void meters_write_json(const struct catalog *catalog, struct json *json)
{
	auto_table struct table table = { 0 };

	if (!catalog->meters.count)
		return;
	fill_table(catalog, &table);
	/* The last column's key would only repeat the member's. */
	free(take_pointer(&vec_last(&table.columns)->key));
	table_write_json(&table, "whole_machine", json);
}
