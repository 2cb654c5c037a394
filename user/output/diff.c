// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/diff.h"

#include <math.h>

#include "output/meters.h"
#include "output/verdict.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

static const char *presence_of(const struct diff_row *row)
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

/* The columns that name a row. */
static void key_columns(struct table *table, const struct grouping *grouping)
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

/* A row's cells for them. A total has no @row. */
static void key_cells(struct table *table, const struct grouping *grouping,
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

#define MAX_OTHER_COUNTERS 7

struct page {
	const struct terminal *terminal;
	enum table_format format;
	bool started;
};

static void separate(struct page *page)
{
	if (page->started)
		fputs("\n", page->terminal->file);
	page->started = true;
}

/* @markup, such as "> ", is for Markdown alone. */
static void write_prose(struct page *page, const char *markup, const char *text)
{
	separate(page);
	if (page->format == FORMAT_TABLE) {
		text_paragraph(page->terminal, "%s", text);
		return;
	}
	fputs(markup, page->terminal->file);
	markdown_write(page->terminal->file, text);
	fputs("\n", page->terminal->file);
}

static double mean_of(const struct estimate *estimate)
{
	return estimate->runs ? estimate->mean : NAN;
}

static void mean_cell(struct table *table, const struct estimate *estimate, bool nanoseconds)
{
	double mean = mean_of(estimate);

	table_real(table, mean);
	if (nanoseconds && mean >= 1000)
		table_show_as(table, "%s", text_duration(mean).text);
	else if (nanoseconds && mean > 0)
		table_show_as(table, "%s ns", text_real(mean).text);
	else if (mean < 1000 && mean == floor(mean))
		table_show_as(table, "%.0f", mean);
}

static void change_cell(struct table *table, const struct t_test *test, const char *presence)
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

/* This and the next are the cases in which an interval excludes zero beside a "no". */
static bool is_lost_among_rows(const struct t_test *test)
{
	return !test->significant && t_test_significant_alone(test);
}

static bool is_borderline(const struct t_test *test)
{
	double interval[2];

	return !t_test_significant_alone(test) && t_test_interval_percent(test, interval) &&
	       (interval[0] > 0 || interval[1] < 0);
}

static bool has_moved(const struct t_test *test)
{
	return test->moved;
}

static bool is_significant(const struct t_test *test)
{
	return test->significant;
}

/* Whether any of the first @count rows has @property in the counter that they are sorted by. */
static bool any_row(const struct diff_view *view, size_t count,
		    bool (*property)(const struct t_test *test))
{
	for (size_t i = 0; i < count; i++) {
		if (property(&view->changes->rows.items[i].tests[view->counter]))
			return true;
	}
	return false;
}

static void moved_cell(struct table *table, double moved, bool nanoseconds)
{
	double size = fabs(moved);

	table_text(table, "");
	if (moved)
		table_show_as(table, "%s %s",
			      nanoseconds ? text_duration(size).text : text_real(size).text,
			      moved > 0 ? "in" : "out");
}

static void t_test_columns(struct table *table)
{
	table_column(table, NULL, "base", COLUMN_LAST_TO_GO);
	table_column(table, NULL, "new", COLUMN_LAST_TO_GO);
	table_column(table, NULL, "change", 0);
	table_column(table, NULL, "95% interval", COLUMN_LAST_TO_GO);
	table_column(table, NULL, "significant", COLUMN_LEFT);
}

static void t_test_cells(struct table *table, const struct t_test *test, bool nanoseconds,
			 const char *presence)
{
	double interval[2];

	mean_cell(table, &test->base, nanoseconds);
	mean_cell(table, &test->new, nanoseconds);
	change_cell(table, test, presence);
	table_unknown(table);
	if ((!presence || test->moved) && t_test_interval_percent(test, interval))
		table_show_as(table, "%s to %s", text_change(interval[0]).text,
			      text_change(interval[1]).text);
	if (isnan(test->p_value))
		table_unknown(table);
	else
		table_bool(table, test->significant);
	if (is_lost_among_rows(test))
		table_show_as(table, "no (1)");
	else if (is_borderline(test))
		table_show_as(table, "no (2)");
	table_style(table, test->significant ? STYLE_BOLD : STYLE_DIM);
}

static bool is_scaled(const struct matching *matching, size_t counter)
{
	const int *index = matching->counters.items[counter].index;

	return profile_ledger(matching->profiles[SIDE_BASE], index[SIDE_BASE]).is_rotated ||
	       profile_ledger(matching->profiles[SIDE_NEW], index[SIDE_NEW]).is_rotated;
}

static void write_totals(struct page *page, const struct diff_table *changes)
{
	const struct matching *matching = changes->matching;
	size_t base_runs = changes->totals.items[0].base.runs;
	size_t new_runs = changes->totals.items[0].new.runs;
	auto_free char *heading = alloc_printf(
		"Base: %s, %zu run%s. New: %s, %zu run%s.%s", matching->names[SIDE_BASE], base_runs,
		plural(base_runs), matching->names[SIDE_NEW], new_runs, plural(new_runs),
		matching->per_operation	 ? " Values are for each operation." :
		base_runs + new_runs > 2 ? " Values are means." :
					   "");
	auto_table struct table table = { 0 };

	table_column(&table, NULL, "total", COLUMN_NAME);
	t_test_columns(&table);
	for (size_t i = 0; i < matching->counters.count; i++) {
		const struct meter *meter = matching->counters.items[i].meters[SIDE_NEW];
		auto_free char *label = meter ? meter_label(meter) : NULL;

		table_text(&table, label ?: matching->counters.items[i].name);
		if (i < matching->counter_count && is_scaled(matching, i))
			table_show_as(&table, "%s (scaled)", matching->counters.items[i].name);
		t_test_cells(&table, &changes->totals.items[i],
			     matching->counters.items[i].nanoseconds, NULL);
	}
	write_prose(page, "", heading);
	separate(page);
	table_write(&table, page->format, page->terminal);
}

static bool has_entries(const struct diff_table *changes)
{
	return grouping_has(&changes->grouping, KEY_CONTEXT) &&
	       !grouping_needs_samples(&changes->grouping);
}

static struct short_text entries_text(double entries)
{
	return entries == floor(entries) ? text_count((uint64_t)entries) : text_real(entries);
}

static void write_rows(struct page *page, const struct diff_view *view)
{
	const struct diff_table *changes = view->changes;
	const struct matched_counter *counters = changes->matching->counters.items;
	size_t counter_count = MIN(changes->matching->counter_count, 1 + MAX_OTHER_COUNTERS);
	auto_free char *heading = alloc_printf(
		"Largest changes in %s%s, %zu of %zu rows%s:", counters[view->counter].name,
		changes->grouping.children ? " with callees" : "", view->row_count,
		changes->rows.count,
		any_row(view, changes->rows.count, is_significant) ? "" :
								     ", none of them significant");
	bool shows_moves = any_row(view, view->row_count, has_moved);
	auto_table struct table table = { 0 };

	key_columns(&table, &changes->grouping);
	t_test_columns(&table);
	if (shows_moves)
		table_column(&table, NULL, "moved", 0);
	if (has_entries(changes))
		table_column(&table, NULL, "entries", COLUMN_LAST_TO_GO);
	for (size_t i = 0; i < counter_count; i++) {
		if (i != view->counter)
			table_column(&table, NULL, counters[i].name, COLUMN_OPTIONAL);
	}
	for (size_t at = 0; at < view->row_count; at++) {
		const struct diff_row *row = &changes->rows.items[at];

		key_cells(&table, &changes->grouping, row);
		t_test_cells(&table, &row->tests[view->counter],
			     counters[view->counter].nanoseconds, presence_of(row));
		if (shows_moves)
			moved_cell(&table, row->tests[view->counter].moved,
				   counters[view->counter].nanoseconds);
		if (has_entries(changes)) {
			table_unknown(&table);
			table_show_as(&table, "%s to %s",
				      entries_text(row->entries[SIDE_BASE]).text,
				      entries_text(row->entries[SIDE_NEW]).text);
		}
		for (size_t i = 0; i < counter_count; i++) {
			if (i != view->counter)
				change_cell(&table, &row->tests[i], presence_of(row));
		}
	}
	write_prose(page, "", heading);
	separate(page);
	table_write(&table, page->format, page->terminal);
}

static void metric_cells(struct table *table, const struct diff_metrics *metrics,
			 const struct t_test *tests)
{
	vec_for_each(pair, &metrics->pairs) {
		double base = diff_metric_value(metrics, pair, SIDE_BASE, tests);
		double new = diff_metric_value(metrics, pair, SIDE_NEW, tests);

		table_unknown(table);
		table_show_as(table, "%s to %s", isnan(base) ? "-" : text_real(base).text,
			      isnan(new) ? "-" : text_real(new).text);
	}
}

static void write_metrics(struct page *page, const struct diff_view *view)
{
	const struct diff_table *changes = view->changes;
	auto_table struct table table = { 0 };
	size_t key_count;

	key_columns(&table, &changes->grouping);
	key_count = table.columns.count;
	vec_for_each(pair, &view->metrics->pairs)
		table_column(&table, NULL, pair->sides[SIDE_NEW]->title, COLUMN_LAST_TO_GO);
	for (size_t at = 0; at <= view->row_count; at++) {
		const struct diff_row *row = at ? &changes->rows.items[at - 1] : NULL;

		if (row)
			key_cells(&table, &changes->grouping, row);
		for (size_t i = 0; !row && i < key_count; i++)
			table_text(&table, i ? "" : "total");
		metric_cells(&table, view->metrics, row ? row->tests : changes->totals.items);
	}
	write_prose(
		page, "",
		"Metrics, from base to new. They are not tested against noise, and a row with few samples has rough ones:");
	separate(page);
	table_write(&table, page->format, page->terminal);
}

static void write_notes(struct page *page, const struct diff_view *view)
{
	const struct diff_table *changes = view->changes;
	const struct t_test *total = &changes->totals.items[view->counter];
	enum counter_split split = changes->matching->counters.items[view->counter].split;

	if (split != SPLIT_SAMPLED && changes->grouping.children) {
		write_prose(page, "", "This counter's callers are estimated from samples.");
		split = SPLIT_SAMPLED;
	}
	if (diff_table_lacks_samples(changes))
		write_prose(page, "",
			    "There are no rows by function, because a side has no samples.");
	if (!t_test_knows_noise(total) && split == SPLIT_REPEATABLE)
		write_prose(
			page, "",
			"With one run a side, every difference in this counter is taken as real. If the program is not deterministic, record with -r.");
	else if (!t_test_knows_noise(total) && split == SPLIT_COUNTED)
		write_prose(
			page, "",
			"This counter varies from run to run, so with one run a side no row can be judged. Record with -r.");
	else if (!t_test_knows_noise(total))
		write_prose(
			page, "",
			"With one run a side, run-to-run noise is unknown: intervals cover sampling alone. Record with -r.");
	else if (total->base.runs == 1 || total->new.runs == 1)
		write_prose(
			page, "",
			"One side has one run, so its run-to-run noise is unknown, and taken to be the other's.");
}

static void write_footnotes(struct page *page, const struct diff_view *view)
{
	if (any_row(view, view->row_count, is_lost_among_rows))
		write_prose(
			page, "",
			"(1) Taken alone, this row would be significant, and its interval is for it alone. But chance does that to one unchanged row in twenty, and among this many it does not stand out.");
	if (any_row(view, view->row_count, is_borderline) ||
	    vec_any(test, &view->changes->totals, is_borderline(test)))
		write_prose(
			page, "",
			"(2) The interval is for the ratio, and excludes zero. The test is of the difference, which is still within the noise. More runs would settle it.");
	if (any_row(view, view->row_count, has_moved))
		write_prose(
			page, "",
			"Cost that only moved between a caller and a callee, as by inlining or a tail call, is in base and new but is no change.");
}

static void write_text(const struct diff_view *view, enum table_format format,
		       const struct terminal *terminal)
{
	struct page page = { .terminal = terminal, .format = format };

	if (format == FORMAT_MARKDOWN) {
		vec_for_each(gate, view->gates) {
			auto_free char *verdict = verdict_text(gate, view->changes->matching);

			write_prose(&page, gate->failed ? "**Regression** - " : "", verdict);
		}
		vec_for_each(caution, view->cautions)
			write_prose(&page, "> **Warning:** ", *caution);
	}
	write_totals(&page, view->changes);
	if (view->row_count)
		write_rows(&page, view);
	if (view->metrics->pairs.count)
		write_metrics(&page, view);
	write_notes(&page, view);
	write_footnotes(&page, view);
}

/* Every row's entries start with the counter that the rows are sorted by. */
static size_t nth_counter(const struct diff_view *view, size_t n)
{
	return !n ? view->counter : n - (n <= view->counter);
}

static void add_csv_entry(struct table *table, const struct diff_view *view,
			  const struct diff_row *row, size_t counter)
{
	const struct diff_table *changes = view->changes;
	const struct t_test *test = row ? &row->tests[counter] : &changes->totals.items[counter];
	bool is_meter = changes->matching->counters.items[counter].meters[SIDE_NEW];
	double interval[2];

	if (!t_test_interval_percent(test, interval))
		interval[0] = interval[1] = NAN;
	table_text(table, row ? "row" : is_meter ? "whole_machine" : "total");
	key_cells(table, &changes->grouping, row);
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
	table_text(table, row ? presence_of(row) : NULL);
	if (isnan(test->p_value))
		table_unknown(table);
	else
		table_bool(table, t_test_significant_alone(test));
	table_real(table, test->moved);
	if (grouping_has(&changes->grouping, KEY_LINE))
		table_signed(table, row ? row->base_line : 0, 0);
	for (int side = 0; has_entries(changes) && side < SIDE_COUNT; side++)
		table_real(table, row ? row->entries[side] : NAN);
}

static void write_csv(const struct diff_view *view, const struct terminal *terminal)
{
	static const char *const keys[] = { "counter",
					    "base",
					    "new",
					    "change_percent",
					    "interval_low_percent",
					    "interval_high_percent",
					    "significant",
					    "presence",
					    "significant_alone",
					    "moved" };
	const struct diff_table *changes = view->changes;
	auto_table struct table table = { 0 };

	table_column(&table, "kind", NULL, 0);
	key_columns(&table, &changes->grouping);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		table_column(&table, keys[i], NULL, 0);
	if (grouping_has(&changes->grouping, KEY_LINE))
		table_column(&table, "base_line", NULL, 0);
	if (has_entries(changes)) {
		table_column(&table, "base_entries", NULL, 0);
		table_column(&table, "new_entries", NULL, 0);
	}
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

	key_columns(&names, &view->changes->grouping);
	key_cells(&names, &view->changes->grouping, row);
	for (size_t i = 0; i < matching->counter_count; i++) {
		size_t counter = nth_counter(view, i);

		json_begin_object(json, NULL);
		table_write_json_members(&names, 0, json);
		write_change(json, matching->counters.items[counter].name, &row->tests[counter]);
		json_string(json, "presence", presence_of(row));
		if (isnan(row->tests[counter].p_value))
			json_null(json, "significant_alone");
		else
			json_bool(json, "significant_alone",
				  t_test_significant_alone(&row->tests[counter]));
		json_real(json, "moved", row->tests[counter].moved);
		if (grouping_has(&view->changes->grouping, KEY_LINE))
			json_u64_if(json, "base_line", row->base_line, row->base_line);
		if (has_entries(view->changes)) {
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

	key_columns(&names, &view->changes->grouping);
	key_cells(&names, &view->changes->grouping, row);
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

static void write_json(const struct diff_view *view, FILE *out)
{
	const struct diff_table *changes = view->changes;
	const struct t_test *lead = &changes->totals.items[view->counter];
	struct json json = json_begin_document(out);

	json_bool(&json, "failed", vec_any(gate, view->gates, gate->failed));
	json_u64(&json, "base_runs", lead->base.runs);
	json_u64(&json, "new_runs", lead->new.runs);
	json_bool(&json, "noise_known", t_test_knows_noise(lead));
	json_bool(&json, "per_operation", changes->matching->per_operation);
	json_warnings(&json, "warnings", view->cautions);
	json_begin_array(&json, "gates");
	vec_for_each(gate, view->gates)
		write_gate(&json, gate, changes->matching);
	json_end_array(&json);
	json_begin_array(&json, "totals");
	for (size_t i = 0; i < changes->totals.count; i++) {
		const struct meter *meter = changes->matching->counters.items[i].meters[SIDE_NEW];

		json_begin_object(&json, NULL);
		write_change(&json, changes->matching->counters.items[i].name,
			     &changes->totals.items[i]);
		if (meter) {
			json_string(&json, "unit", *meter->unit ? meter->unit : NULL);
			json_bool(&json, "whole_machine", true);
		}
		json_end_object(&json);
	}
	json_end_array(&json);
	json_begin_array(&json, "rows");
	for (size_t i = 0; i < view->row_count; i++)
		write_row(&json, view, &changes->rows.items[i]);
	json_end_array(&json);
	json_begin_array(&json, "metrics");
	for (size_t i = 0; view->metrics->pairs.count && i <= view->row_count; i++)
		write_json_metrics(&json, view, i ? &changes->rows.items[i - 1] : NULL);
	json_end_array(&json);
	json_end_object(&json);
}

void diff_write(const struct diff_view *view, enum table_format format,
		const struct terminal *terminal)
{
	if (format == FORMAT_JSON)
		write_json(view, terminal->file);
	else if (format == FORMAT_CSV)
		write_csv(view, terminal);
	else
		write_text(view, format, terminal);
}
