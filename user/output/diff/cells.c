// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/diff/cells.h"

#include <math.h>

#include "util/file.h"
#include "util/scope.h"

const char *diff_row_presence(const struct diff_row *row)
{
	return !row->present[SIDE_BASE] ? "new" : !row->present[SIDE_NEW] ? "gone" : NULL;
}

static bool names_function(const struct grouping *grouping)
{
	return grouping_has(grouping, KEY_FUNCTION) || grouping_has(grouping, KEY_LINE);
}

static bool names_scope(enum row_key key)
{
	return key != KEY_FUNCTION && key != KEY_LINE && key != KEY_MODULE;
}

void diff_key_columns(struct table *table, const struct grouping *grouping)
{
	bool by_line = grouping_has(grouping, KEY_LINE);

	for (size_t i = 0; i < grouping->key_count; i++) {
		enum row_key key = grouping->keys[i];
		bool is_comm = key == KEY_THREAD ||
			       (key == KEY_PROCESS && !grouping_has(grouping, KEY_THREAD));

		if (names_scope(key))
			table_column(table, is_comm ? "comm" : row_key_names[key],
				     row_key_names[key], key == KEY_CPU ? 0 : COLUMN_NAME);
	}
	if (names_function(grouping)) {
		table_column(table, "function", "function", COLUMN_NAME);
		table_column(table, "file", NULL, 0);
	}
	if (by_line)
		table_column(table, "line", "line", COLUMN_NAME);
	if (grouping_needs_samples(grouping))
		table_column(table, "module", "module",
			     COLUMN_NAME | (names_function(grouping) ? COLUMN_OPTIONAL : 0));
}

static void scope_cell(struct table *table, enum row_key key, const struct diff_row *row)
{
	const char *const texts[KEY_COUNT] = {
		[KEY_THREAD] = row->thread,	  [KEY_PROCESS] = row->process,
		[KEY_DOMAIN] = row->domain,	  [KEY_REGION] = row->region,
		[KEY_CORE_TYPE] = row->core_type, [KEY_CONTEXT] = row->context,
		[KEY_REASON] = row->reason,
	};

	if (key == KEY_CPU)
		table_signed(table, row->cpu, CPU_UNKNOWN);
	else
		table_text(table, texts[key]);
}

void diff_key_cells(struct table *table, const struct grouping *grouping,
		    const struct diff_row *row)
{
	const struct diff_row nameless = { .cpu = CPU_UNKNOWN };

	row = row ? row : &nameless;
	for (size_t i = 0; i < grouping->key_count; i++) {
		if (names_scope(grouping->keys[i]))
			scope_cell(table, grouping->keys[i], row);
	}
	if (names_function(grouping)) {
		auto_free char *label = diff_row_label(row);

		table_text(table, row->function);
		table_show_as(table, "%s", label);
		table_text(table, row->file);
	}
	if (row->line && row->file) {
		table_count(table, row->line);
		if (row->base_line && row->base_line != row->line)
			table_show_as(table, "%s:%u (was %u)", file_base_name(row->file), row->line,
				      row->base_line);
		else
			table_show_as(table, "%s:%u", file_base_name(row->file), row->line);
	} else if (grouping_has(grouping, KEY_LINE)) {
		table_unknown(table);
	}
	if (grouping_needs_samples(grouping))
		table_text(table, row->module);
}

double estimate_mean(const struct estimate *estimate)
{
	return estimate->runs ? estimate->mean : NAN;
}

static void mean_cell(struct table *table, const struct estimate *estimate, enum amount_unit unit)
{
	double mean = estimate_mean(estimate);

	table_real(table, mean);
	if (unit == UNIT_BYTES && mean > 0 && mean < 1e18)
		table_show_as(table, "%s", text_size((uint64_t)mean).text);
	else if (unit == UNIT_NANOSECONDS && mean >= 1000)
		table_show_as(table, "%s", text_duration(mean).text);
	else if (unit == UNIT_NANOSECONDS && mean > 0)
		table_show_as(table, "%s ns", text_real(mean).text);
	else if (mean < 1000 && mean == floor(mean))
		table_show_as(table, "%.0f", mean);
}

void t_test_change_cell(struct table *table, const struct t_test *test, const char *presence)
{
	if (isnan(test->change)) {
		table_unknown(table);
		return;
	}
	table_text(table, presence && !test->moved ?
				  presence :
				  text_change(t_test_percent(test, test->change)).text);
	if (test->significant)
		table_style(table, test->change > 0 ? STYLE_RED : STYLE_GREEN);
}

bool t_test_is_borderline(const struct t_test *test)
{
	double interval[2];

	return !t_test_significant_alone(test) && t_test_interval_percent(test, interval) &&
	       (interval[0] > 0 || interval[1] < 0);
}

void t_test_columns(struct table *table)
{
	table_column(table, NULL, "base", COLUMN_LAST_TO_GO);
	table_column(table, NULL, "new", COLUMN_LAST_TO_GO);
	table_column(table, NULL, "change", 0);
	table_column(table, NULL, "95% interval", COLUMN_LAST_TO_GO);
	table_column(table, NULL, "significant", COLUMN_LEFT);
}

void t_test_cells(struct table *table, const struct t_test *test, enum amount_unit unit,
		  const char *presence)
{
	double interval[2];

	mean_cell(table, &test->base, unit);
	mean_cell(table, &test->new, unit);
	t_test_change_cell(table, test, presence);
	table_unknown(table);
	if ((!presence || test->moved) && t_test_interval_percent(test, interval))
		table_show_as(table, "%s to %s", text_change(interval[0]).text,
			      text_change(interval[1]).text);
	if (isnan(test->p_value))
		table_unknown(table);
	else
		table_bool(table, test->significant);
	if (t_test_is_lost_among_many(test))
		table_show_as(table, "no (1)");
	else if (t_test_is_borderline(test))
		table_show_as(table, "no (2)");
	table_style(table, test->significant ? STYLE_BOLD : STYLE_DIM);
}

bool diff_table_has_entries(const struct diff_table *changes)
{
	return grouping_has(&changes->grouping, KEY_CONTEXT) &&
	       !grouping_needs_samples(&changes->grouping);
}

void t_test_csv_columns(struct table *table)
{
	static const char *const keys[] = { "base",
					    "new",
					    "change_percent",
					    "interval_low_percent",
					    "interval_high_percent",
					    "significant" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		table_column(table, keys[i], NULL, 0);
}

void t_test_csv_cells(struct table *table, const struct t_test *test)
{
	double interval[2];

	if (!t_test_interval_percent(test, interval))
		interval[0] = interval[1] = NAN;
	table_real(table, estimate_mean(&test->base));
	table_real(table, estimate_mean(&test->new));
	table_real(table, t_test_percent(test, test->change));
	table_real(table, interval[0]);
	table_real(table, interval[1]);
	if (isnan(test->p_value))
		table_unknown(table);
	else
		table_bool(table, test->significant);
}
