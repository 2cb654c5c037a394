// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/terminal/screens.h"
#include "util/alloc.h"

/* The items are the counters, the samples, and then the metrics. */
static const char *name_at(const struct screen *screen, size_t item)
{
	const struct catalog *catalog = screen->snapshot->profile->catalog;
	size_t counters = catalog->counters.count;

	return item < counters	? catalog_counter_name(catalog, item) :
	       item == counters ? "samples" :
				  screen->snapshot->metrics.items[item - counters - 1].name;
}

static void draw(struct screen *screen, struct pane *pane)
{
	size_t counters = screen->snapshot->profile->catalog->counters.count;
	size_t shown = screen_scroll(screen, pane_room(pane, 1));
	auto_printout struct printout out = { 0 };
	auto_table struct table table = { 0 };

	table_column(&table, NULL, "Rank by", COLUMN_NAME);
	table_column(&table, NULL, "", COLUMN_LEFT | COLUMN_OPTIONAL);
	for (size_t item = screen->first; item < screen->first + shown; item++) {
		table_text(&table, name_at(screen, item));
		table_text(&table, item > counters ? "a metric: only for tables" : "");
	}
	printout_of_table(&out, &table, pane->width);
	pane_add(pane, out.lines.items[0]);
	pane_add_items(pane, screen, out.lines.items + 1, shown);
}

static enum key_outcome take_key(struct screen *screen, int key)
{
	if (key == PRESS_TAB) {
		screen->cursor = (screen->cursor + 1) % screen->count;
		return OUTCOME_TAKEN;
	}
	if (key == PRESS_BACK_TAB) {
		screen->cursor = (screen->cursor + screen->count - 1) % screen->count;
		return OUTCOME_TAKEN;
	}
	if (key != PRESS_ENTER && key != PRESS_RIGHT)
		return OUTCOME_IGNORED;
	free(screen->browsing->measure);
	screen->browsing->measure = alloc_string(name_at(screen, screen->cursor));
	screen->browsing->version++;
	browsing_say(screen->browsing, "Ranked by %s.", screen->browsing->measure);
	return OUTCOME_DONE;
}

static bool find(struct screen *screen, bool backwards)
{
	return screen_find_item(screen, backwards, name_at);
}

struct screen *measures_screen_new(struct screen *parent)
{
	static const struct screen_kind kind = { "Enter choose  Esc back", .draw = draw,
						 .take_key = take_key, .find = find };
	const struct snapshot *snapshot = parent->snapshot;
	struct screen *screen =
		screen_new(sizeof(*screen), &kind, parent->browsing, parent->snapshot);
	struct ranking ranking = browsing_ranking(parent->browsing, snapshot);
	size_t counters = snapshot->profile->catalog->counters.count;

	screen->count = counters + 1 + snapshot->metrics.count;
	screen->cursor = ranking.metric ?
				 counters + 1 + (ranking.metric - snapshot->metrics.items) :
			 ranking.counter == MEASURE_SAMPLES ? counters :
							      (size_t)ranking.counter;
	return screen;
}
