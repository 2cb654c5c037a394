// SPDX-License-Identifier: GPL-2.0-or-later
/* One comparison for people: on a terminal, or as Markdown. */
#include <math.h>

#include "output/diff/cells.h"
#include "output/diff/page.h"
#include "output/diff/pair.h"
#include "output/meters.h"
#include "output/verdict.h"
#include "util/alloc.h"
#include "util/scope.h"

#define MAX_OTHER_COUNTERS 7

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
		if (matching->counters.items[i].is_memory && matching->per_operation)
			table_show_as(&table, PEAK_MEMORY_COUNTER " (a run)");
		t_test_cells(&table, &changes->totals.items[i],
			     matched_counter_unit(&matching->counters.items[i]), NULL);
	}
	page_prose(page, "", heading);
	page_table(page, &table);
}

static struct short_text entries_text(double entries)
{
	return entries == floor(entries) ? text_count((uint64_t)entries) : text_real(entries);
}

void diff_rows_table(const struct diff_view *view, struct table *table)
{
	const struct diff_table *changes = view->changes;
	const struct matched_counter *counters = changes->matching->counters.items;
	size_t counter_count = MIN(changes->matching->counter_count, 1 + MAX_OTHER_COUNTERS);
	bool shows_moves = any_row(view, view->row_count, has_moved);

	diff_key_columns(table, &changes->grouping);
	t_test_columns(table);
	if (shows_moves)
		table_column(table, NULL, "moved", 0);
	if (diff_table_has_entries(changes))
		table_column(table, NULL, "entries", COLUMN_LAST_TO_GO);
	for (size_t i = 0; i < counter_count; i++) {
		if (i != view->counter)
			table_column(table, NULL, counters[i].name, COLUMN_OPTIONAL);
	}
	for (size_t at = 0; at < view->row_count; at++) {
		const struct diff_row *row = &changes->rows.items[at];

		diff_key_cells(table, &changes->grouping, row);
		t_test_cells(table, &row->tests[view->counter],
			     matched_counter_unit(&counters[view->counter]),
			     diff_row_presence(row));
		if (shows_moves)
			moved_cell(table, row->tests[view->counter].moved,
				   counters[view->counter].nanoseconds);
		if (diff_table_has_entries(changes)) {
			table_unknown(table);
			table_show_as(table, "%s to %s", entries_text(row->entries[SIDE_BASE]).text,
				      entries_text(row->entries[SIDE_NEW]).text);
		}
		for (size_t i = 0; i < counter_count; i++) {
			if (i != view->counter)
				t_test_change_cell(table, &row->tests[i], diff_row_presence(row));
		}
	}
}

static void write_rows(struct page *page, const struct diff_view *view)
{
	const struct diff_table *changes = view->changes;
	const struct matched_counter *counters = changes->matching->counters.items;
	auto_free char *heading = alloc_printf(
		"Largest changes in %s%s, %zu of %zu rows%s:", counters[view->counter].name,
		changes->grouping.children ? " with callees" : "", view->row_count,
		changes->rows.count,
		any_row(view, changes->rows.count, is_significant) ? "" :
								     ", none of them significant");
	auto_table struct table table = { 0 };

	diff_rows_table(view, &table);
	page_prose(page, "", heading);
	page_table(page, &table);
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

	diff_key_columns(&table, &changes->grouping);
	key_count = table.columns.count;
	vec_for_each(pair, &view->metrics->pairs)
		table_column(&table, NULL, pair->sides[SIDE_NEW]->title, COLUMN_LAST_TO_GO);
	for (size_t at = 0; at <= view->row_count; at++) {
		const struct diff_row *row = at ? &changes->rows.items[at - 1] : NULL;

		if (row)
			diff_key_cells(&table, &changes->grouping, row);
		for (size_t i = 0; !row && i < key_count; i++)
			table_text(&table, i ? "" : "total");
		metric_cells(&table, view->metrics, row ? row->tests : changes->totals.items);
	}
	page_prose(
		page, "",
		"Metrics, from base to new. They are not tested against noise, and a row with few samples has rough ones:");
	page_table(page, &table);
}

static void write_notes(struct page *page, const struct diff_view *view)
{
	const struct diff_table *changes = view->changes;
	const struct t_test *total = &changes->totals.items[view->counter];
	enum counter_split split = changes->matching->counters.items[view->counter].split;

	if (split != SPLIT_SAMPLED && changes->grouping.children) {
		page_prose(page, "", "This counter's callers are estimated from samples.");
		split = SPLIT_SAMPLED;
	}
	if (diff_table_lacks_samples(changes))
		page_prose(page, "",
			   "There are no rows by function, because a side has no samples.");
	if (!t_test_knows_noise(total) && split == SPLIT_REPEATABLE)
		page_prose(
			page, "",
			"With one run a side, every difference in this counter is taken as real. If the program is not deterministic, record with -r.");
	else if (!t_test_knows_noise(total) && split == SPLIT_COUNTED)
		page_prose(
			page, "",
			"This counter varies from run to run, so with one run a side no row can be judged. Record with -r.");
	else if (!t_test_knows_noise(total))
		page_prose(
			page, "",
			"With one run a side, run-to-run noise is unknown: intervals cover sampling alone. Record with -r.");
	else if (total->base.runs == 1 || total->new.runs == 1)
		page_prose(
			page, "",
			"One side has one run, so its run-to-run noise is unknown, and taken to be the other's.");
}

static void write_footnotes(struct page *page, const struct diff_view *view)
{
	if (any_row(view, view->row_count, t_test_is_lost_among_many) ||
	    vec_any(test, &view->changes->totals, t_test_is_lost_among_many(test)))
		page_prose(
			page, "",
			"(1) Taken alone, this row would be significant, and its interval is for it alone. But chance does that to one unchanged row in twenty, and among this many it does not stand out.");
	if (any_row(view, view->row_count, t_test_is_borderline) ||
	    vec_any(test, &view->changes->totals, t_test_is_borderline(test)))
		page_prose(page, "", FOOTNOTE_BORDERLINE);
	if (any_row(view, view->row_count, has_moved))
		page_prose(
			page, "",
			"Cost that only moved between a caller and a callee, as by inlining or a tail call, is in base and new but is no change.");
}

void diff_write_page(const struct diff_view *view, enum table_format format,
		     const struct terminal *terminal)
{
	struct page page = { .terminal = terminal, .format = format };

	if (format == FORMAT_MARKDOWN && !view->in_suite) {
		vec_for_each(gate, view->gates) {
			auto_free char *verdict = verdict_text(gate, view->changes->matching);

			page_prose(&page, gate->failed ? "**Regression** - " : "", verdict);
		}
		vec_for_each(caution, view->cautions)
			page_prose(&page, "> **Warning:** ", *caution);
	}
	write_totals(&page, view->changes);
	if (view->row_count)
		write_rows(&page, view);
	if (view->metrics->pairs.count)
		write_metrics(&page, view);
	write_notes(&page, view);
	write_footnotes(&page, view);
}
