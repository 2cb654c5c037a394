// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "output/diff/cells.h"
#include "output/diff/pair.h"

static void add_csv_entry(struct table *table, const struct diff_view *view,
			  const struct diff_row *row, size_t counter)
{
	const struct diff_table *changes = view->changes;
	const struct t_test *test = row ? &row->tests[counter] : &changes->totals.items[counter];
	bool is_meter = changes->matching->counters.items[counter].meters[SIDE_NEW];

	table_text(table, row ? "row" : is_meter ? "whole_machine" : "total");
	diff_key_cells(table, &changes->grouping, row);
	table_text(table, changes->matching->counters.items[counter].name);
	t_test_csv_cells(table, test);
	table_text(table, row ? diff_row_presence(row) : NULL);
	if (isnan(test->p_value))
		table_unknown(table);
	else
		table_bool(table, t_test_significant_alone(test));
	table_real(table, test->moved);
	if (grouping_has(&changes->grouping, KEY_LINE))
		table_signed(table, row ? row->base_line : 0, 0);
	for (int side = 0; diff_table_has_entries(changes) && side < SIDE_COUNT; side++)
		table_real(table, row ? row->entries[side] : NAN);
}

void diff_write_csv(const struct diff_view *view, const struct terminal *terminal)
{
	const struct diff_table *changes = view->changes;
	auto_table struct table table = { 0 };

	table_column(&table, "kind", NULL, 0);
	diff_key_columns(&table, &changes->grouping);
	table_column(&table, "counter", NULL, 0);
	t_test_csv_columns(&table);
	table_column(&table, "presence", NULL, 0);
	table_column(&table, "significant_alone", NULL, 0);
	table_column(&table, "moved", NULL, 0);
	if (grouping_has(&changes->grouping, KEY_LINE))
		table_column(&table, "base_line", NULL, 0);
	if (diff_table_has_entries(changes)) {
		table_column(&table, "base_entries", NULL, 0);
		table_column(&table, "new_entries", NULL, 0);
	}
	for (size_t i = 0; i < changes->totals.count; i++)
		add_csv_entry(&table, view, NULL, i);
	for (size_t at = 0; at < view->row_count; at++) {
		for (size_t i = 0; i < changes->matching->counter_count; i++)
			add_csv_entry(&table, view, &changes->rows.items[at],
				      diff_view_counter(view, i));
	}
	table_write(&table, FORMAT_CSV, terminal);
}
