// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/data.h"

#include "analyse/compare/diff_table.h"
#include "analyse/views/rows.h"
#include "output/overhead.h"
#include "util/scope.h"

#define MOST_CONTEXTS 2000

static const struct grouping by_context = { { KEY_CONTEXT }, .key_count = 1 };

static int list_costs(struct json *json, const struct flame_view *view, struct error *err)
{
	const struct profile *profile = view->measures.items[0].profile;
	scoped(rows_fini) struct rows rows = { 0 };

	if (rows_init(&rows, profile, &by_context, err) < 0)
		return error_result(err);
	json_u64(json, "context_count", rows.all.count);
	json_begin_array(json, "contexts");
	for (size_t at = 0; at < MIN(rows.all.count, MOST_CONTEXTS); at++) {
		const struct row *row = &rows.all.items[at];

		json_begin_object(json, NULL);
		html_text(json, "name",
			  catalog_name(profile->catalog, row->scope.context) ?: NAME_UNKNOWN);
		json_u64(json, "entries", row->entries);
		json_begin_array(json, "values");
		for (size_t i = 0; i < view->count - view->flame.options.states; i++)
			json_real(json, NULL,
				  row_value(&rows, row, view->measures.items[i].counter));
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
	return 0;
}

static void write_means(struct json *json, const char *key, const struct flame_view *view,
			const struct diff_row *row, enum side side)
{
	json_begin_array(json, key);
	for (size_t i = 0; i < view->count; i++) {
		const struct t_test *test = &row->tests[flame_view_matched(view, i)];

		json_real(json, NULL, side == SIDE_BASE ? test->base.mean : test->new.mean);
	}
	json_end_array(json);
}

static int list_changes(struct json *json, const struct flame_view *view, struct error *err)
{
	scoped(diff_table_fini) struct diff_table changes = { 0 };

	if (diff_table_init(&changes, view->matching, &by_context, err) < 0)
		return error_result(err);
	diff_table_sort(&changes, flame_view_matched(view, view->shown));
	json_u64(json, "context_count", changes.rows.count);
	json_begin_array(json, "contexts");
	for (size_t at = 0; at < MIN(changes.rows.count, MOST_CONTEXTS); at++) {
		const struct diff_row *row = &changes.rows.items[at];

		json_begin_object(json, NULL);
		html_text(json, "name", row->context ?: NAME_UNKNOWN);
		json_real(json, "entries", row->entries[SIDE_NEW]);
		json_real(json, "base_entries", row->entries[SIDE_BASE]);
		write_means(json, "values", view, row, SIDE_NEW);
		write_means(json, "base", view, row, SIDE_BASE);
		json_end_object(json);
	}
	json_end_array(json);
	return 0;
}

int html_contexts(struct json *json, const struct flame_view *view, struct error *err)
{
	const struct profile *profile = view->measures.items[0].profile;
	auto_free char *overhead = overhead_text(profile);

	if (!catalog_has_contexts(profile->catalog) ||
	    (view->matching && !catalog_has_contexts(view->matching->profiles[SIDE_BASE]->catalog)))
		return 0;
	html_text(json, "overhead", overhead);
	return view->matching ? list_changes(json, view, err) : list_costs(json, view, err);
}
