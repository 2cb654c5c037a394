// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/terminal/screens.h"
#include "util/alloc.h"
#include "util/scope.h"

struct changes_screen {
	struct screen screen;
	id_vec items; /* the rows that the search leaves */
};

#define changes_screen_of(pointer) container_of(pointer, struct changes_screen, screen)

static const struct diff_row *row_at(const struct screen *screen, size_t item)
{
	return &screen->snapshot->changes->rows.items[changes_screen_of(screen)->items.items[item]];
}

static int update(struct screen *screen, struct error *err)
{
	id_vec *items = &changes_screen_of(screen)->items;
	const char *measure = screen->browsing->measure;
	const struct question question = { KEY_FUNCTION, .compares = true };
	struct diff_table *changes;
	int counter;

	screen->count = screen->cursor = items->count = 0;
	if (!screen_take_snapshot(screen, browsing_ask(screen->browsing, question, err)))
		return error_result(err);
	changes = screen->snapshot->changes;
	counter = measure ? matching_find_counter(changes->matching, measure, err) : 0;
	/* Only counters are compared by row. The heading names the one that is shown. */
	if (counter < 0 || counter >= (int)changes->matching->counter_count)
		counter = 0;
	screen->snapshot->view->counter = counter;
	diff_table_sort(changes, counter);
	vec_for_each(row, &changes->rows) {
		if (screen_matches(screen, row->function))
			vec_push(items, row - changes->rows.items);
	}
	screen->count = items->count;
	return 0;
}

static void draw(struct screen *screen, struct pane *pane)
{
	struct diff_view view = *screen->snapshot->view;
	struct diff_table visible = *view.changes;
	const struct t_test *total = &visible.totals.items[view.counter];
	auto_printout struct printout out = { 0 };
	auto_table struct table table = { 0 };

	pane_print(pane, EMPHASIS_NONE, " Changes in %s, %zu of %zu rows.%s Notes: w",
		   visible.matching->counters.items[view.counter].name, screen->count,
		   visible.rows.count, t_test_knows_noise(total) ? "" : " Noise is unknown.");
	view.changes = &visible;
	view.row_count = screen_scroll(screen, pane_room(pane, 2));
	visible.rows = (__typeof__(visible.rows)){ 0 };
	for (size_t i = 0; i < view.row_count; i++)
		vec_push(&visible.rows, *row_at(screen, screen->first + i));
	vec_push(&visible.rows, (struct diff_row){ .function = "total",
						   .module = "",
						   .present = { true, true },
						   .tests = visible.totals.items });
	view.row_count++;
	diff_rows_table(&view, &table);
	vec_fini(&visible.rows);
	printout_of_table(&out, &table, pane->width);
	pane_add(pane, out.lines.items[0]);
	pane_add_items(pane, screen, out.lines.items + 1, MIN(view.row_count - 1, screen->count));
	pane_add(pane, *vec_last(&out.lines));
}

static char *selected_name(const struct screen *screen)
{
	const struct diff_row *row = screen->count ? row_at(screen, screen->cursor) : NULL;

	if (!row || !row->function)
		return NULL;
	return row->module && !row->file ? alloc_printf("%s@%s", row->function, row->module) :
					   diff_row_label(row);
}

static uint32_t selected_function(struct screen *screen)
{
	auto_free char *name = selected_name(screen);
	struct error err;
	int function = name ? functions_find(screen->snapshot->profile->functions, name, &err) : 0;

	if (function < 0)
		browsing_say(screen->browsing, "In the new recording, %s", err.message);
	return MAX(function, 0);
}

static void fini(struct screen *screen)
{
	vec_fini(&changes_screen_of(screen)->items);
}

static const struct screen_kind kind = {
	"a annotate both  Enter calls  / search  m measure  b new alone",
	.shows_base = true,
	.follows_source = true,
	.update = update,
	.draw = draw,
	.function = selected_function,
	.fini = fini,
};

char *changes_screen_function(const struct screen *screen)
{
	return screen->kind == &kind ? selected_name(screen) : NULL;
}

struct screen *changes_screen_new(struct browsing *browsing)
{
	return screen_new(sizeof(struct changes_screen), &kind, browsing, NULL);
}
