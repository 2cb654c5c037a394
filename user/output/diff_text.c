// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/diff_text.h"

#include <math.h>

#include "util/alloc.h"
#include "util/scope.h"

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

static void mean_cell(struct table *table, const struct estimate *estimate, bool nanoseconds)
{
	double mean = estimate->runs ? estimate->mean : NAN;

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
	table_text(table,
		   presence ? presence : diff_percent(t_test_percent(test, test->change)).text);
	if (test->significant)
		table_style(table, test->change > 0 ? STYLE_RED : STYLE_GREEN);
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
	if (!presence && t_test_interval_percent(test, interval))
		table_show_as(table, "%s to %s", diff_percent(interval[0]).text,
			      diff_percent(interval[1]).text);
	if (isnan(test->p_value))
		table_unknown(table);
	else
		table_bool(table, test->significant);
	table_style(table, test->significant ? STYLE_BOLD : STYLE_DIM);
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
		table_text(&table, matching->counters.items[i].name);
		t_test_cells(&table, &changes->totals.items[i],
			     matching->counters.items[i].nanoseconds, NULL);
	}
	write_prose(page, "", heading);
	separate(page);
	table_write(&table, page->format, page->terminal);
}

static void write_rows(struct page *page, const struct diff_view *view)
{
	const struct diff_table *changes = view->changes;
	const struct matched_counter *counters = changes->matching->counters.items;
	size_t counter_count = MIN(changes->matching->counter_count, 1 + MAX_OTHER_COUNTERS);
	auto_free char *heading = alloc_printf(
		"Largest changes in %s%s, %zu of %zu rows:", counters[view->counter].name,
		changes->grouping.children ? " with callees" : "", view->row_count,
		changes->rows.count);
	auto_table struct table table = { 0 };

	diff_key_columns(&table, &changes->grouping);
	t_test_columns(&table);
	for (size_t i = 0; i < counter_count; i++) {
		if (i != view->counter)
			table_column(&table, NULL, counters[i].name, COLUMN_OPTIONAL);
	}
	for (size_t at = 0; at < view->row_count; at++) {
		const struct diff_row *row = &changes->rows.items[at];

		diff_key_cells(&table, &changes->grouping, row);
		t_test_cells(&table, &row->tests[view->counter],
			     counters[view->counter].nanoseconds, diff_presence(row));
		for (size_t i = 0; i < counter_count; i++) {
			if (i != view->counter)
				change_cell(&table, &row->tests[i], diff_presence(row));
		}
	}
	write_prose(page, "", heading);
	separate(page);
	table_write(&table, page->format, page->terminal);
}

static void write_notes(struct page *page, const struct diff_view *view)
{
	const struct diff_table *changes = view->changes;
	const struct t_test *total = &changes->totals.items[view->counter];

	if (diff_table_lacks_samples(changes))
		write_prose(page, "",
			    "There are no rows by function, because a side has no samples.");
	if (!t_test_knows_noise(total))
		write_prose(
			page, "",
			"With one run a side, run-to-run noise is unknown: intervals cover sampling alone. Record with -r.");
	else if (total->base.runs == 1 || total->new.runs == 1)
		write_prose(
			page, "",
			"One side has one run, so its run-to-run noise is unknown, and taken to be the other's.");
	if (view->row_count)
		write_prose(
			page, "",
			"A row's significance allows for the number of rows tested; its interval does not.");
}

void diff_write_text(const struct diff_view *view, enum table_format format,
		     const struct terminal *terminal)
{
	struct page page = { .terminal = terminal, .format = format };

	if (format == FORMAT_MARKDOWN) {
		vec_for_each(gate, view->gates) {
			auto_free char *verdict = diff_verdict(gate, view->changes->matching);

			write_prose(&page, gate->failed ? "**Regression** - " : "", verdict);
		}
		vec_for_each(caution, view->cautions)
			write_prose(&page, "> **Warning:** ", *caution);
	}
	write_totals(&page, view->changes);
	if (view->row_count)
		write_rows(&page, view);
	write_notes(&page, view);
}
