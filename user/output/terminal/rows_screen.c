// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/report.h"
#include "output/terminal/screens.h"
#include "util/alloc.h"
#include "util/scope.h"

#define MOST_NOTE_LINES 3

struct rows_screen {
	struct screen screen;
	enum row_key key;
	struct rows *rows; /* the snapshot's */
	struct ranking ranking;
	id_vec items; /* the rows that the search and the module leave */
	char *module; /* the only one to show; or NULL */
};

#define rows_screen_of(pointer) container_of(pointer, struct rows_screen, screen)

static const struct row *row_at(const struct rows_screen *self, size_t item)
{
	return item < self->items.count ? &self->rows->all.items[self->items.items[item]] : NULL;
}

static bool has_ids(const struct rows_screen *self)
{
	return self->key == KEY_THREAD || self->key == KEY_PROCESS;
}

static const char *module_of(const struct rows_screen *self, const struct row *row)
{
	return catalog_text(self->rows->profile->catalog, row->place.module);
}

/* A row that is no function, as a filter. Its name is borrowed, and may be empty. */
static struct narrowing identify(const struct rows_screen *self, const struct row *row)
{
	const struct profile *profile = self->rows->profile;
	const struct row_scope *scope = &row->scope;
	const struct thread *thread =
		&profile->catalog->threads.items[scope->thread ?: scope->process];
	uint32_t name = self->key == KEY_FUNCTION ?
				profile->functions->all.items[row->place.function].name :
			scope->thread || scope->process ?
				thread->comm :
				scope->region | scope->context | scope->domain;

	return (struct narrowing){ self->key, scope->thread ? thread->tid : thread->pid,
				   (char *)catalog_text(profile->catalog, name) };
}

/* What stays the same from one snapshot to the next. To be freed. */
static char *label_of(const struct rows_screen *self, const struct row *row)
{
	struct narrowing identity = identify(self, row);

	return identity.id == PID_UNKNOWN ?
		       alloc_printf("%s %s", identity.name, module_of(self, row)) :
		       alloc_printf("%s %d", identity.name, identity.id);
}

static void choose_items(struct rows_screen *self, const char *selected)
{
	struct screen *screen = &self->screen;

	screen->cursor = 0;
	vec_for_each(row, &self->rows->all) {
		auto_free char *label = screen->pattern || selected ? label_of(self, row) : NULL;

		if (!screen_matches(screen,
				    self->key == KEY_FUNCTION ? identify(self, row).name : label) ||
		    (self->module && strcmp(self->module, module_of(self, row)) != 0))
			continue;
		if (selected && !strcmp(selected, label)) {
			screen->cursor = self->items.count;
			selected = NULL;
		}
		vec_push(&self->items, row - self->rows->all.items);
	}
	screen->count = self->items.count;
}

static int update(struct screen *screen, struct error *err)
{
	struct rows_screen *self = rows_screen_of(screen);
	const struct row *row = row_at(self, screen->cursor);
	/* The cursor stays with its row, unless it is at the top. */
	auto_free char *selected = row && screen->cursor ? label_of(self, row) : NULL;
	struct grouping grouping = { .children = self->key == KEY_FUNCTION &&
						 screen->browsing->children };
	/* Only threads and processes change how a profile is made. */
	const struct question question = { has_ids(self) ? self->key : KEY_FUNCTION,
					   .needs_calls = grouping.children };

	grouping_add(&grouping, self->key);
	screen->count = self->items.count = 0;
	if (!screen_take_snapshot(screen, browsing_ask(screen->browsing, question, err)) ||
	    !(self->rows = snapshot_rows(screen->snapshot, &grouping, err)))
		return error_result(err);
	self->ranking = browsing_ranking(screen->browsing, screen->snapshot);
	ranking_sort(&self->ranking, self->rows);
	choose_items(self, selected);
	return 0;
}

/* The titles, the rows that fit in @room, the total and report's notes. Returns how many rows. */
static size_t print_rows(struct rows_screen *self, size_t room, size_t width, struct printout *out)
{
	struct screen *screen = &self->screen;
	struct rows visible = *self->rows;
	struct report report = { .rows = &visible,
				 .metrics = &screen->snapshot->metrics,
				 .shown = screen_scroll(screen, room),
				 .lead_counter = MAX(self->ranking.counter, 0),
				 .lead_metric = self->ranking.metric,
				 .without_heading = true,
				 .without_spreads = screen->snapshot->is_faded };

	visible.all = (__typeof__(visible.all)){ 0 };
	for (size_t i = 0; i < report.shown; i++)
		vec_push(&visible.all, *row_at(self, screen->first + i));
	report_write_table(&report, FORMAT_TABLE, printout_begin(out, width));
	printout_end(out);
	vec_fini(&visible.all);
	return report.shown;
}

static void draw(struct screen *screen, struct pane *pane)
{
	struct rows_screen *self = rows_screen_of(screen);
	auto_printout struct printout out = { 0 };
	size_t shown, notes;

	if (self->module || screen->pattern)
		pane_print(pane, EMPHASIS_NONE, " %zu of %zu rows%s%s%s%s; shares are of the total",
			   screen->count, self->rows->all.count, screen->pattern ? " with " : "",
			   screen->pattern ?: "", self->module ? " in " : "", self->module ?: "");
	if (!screen->count) {
		pane_print(pane, EMPHASIS_NONE, " No rows.");
		return;
	}
	shown = print_rows(self, pane_room(pane, 2), pane->width, &out);
	notes = MIN(out.lines.count - shown - 2, MOST_NOTE_LINES);
	if (notes)
		shown = print_rows(self, pane_room(pane, 2 + notes), pane->width, &out);
	pane_add(pane, out.lines.items[0]);
	pane_add_items(pane, screen, out.lines.items + 1, shown);
	for (size_t i = 1 + shown; i < out.lines.count; i++)
		pane_add(pane, out.lines.items[i]);
}

static enum key_outcome take_function_key(struct screen *screen, int key)
{
	struct rows_screen *self = rows_screen_of(screen);
	const struct row *row = row_at(self, screen->cursor);
	bool goes_back = (key == PRESS_ESCAPE || key == PRESS_LEFT) && !screen->pattern;

	if (key == 'c') {
		screen->browsing->children = !screen->browsing->children;
	} else if (self->module && (key == 'd' || key == 'k' || goes_back)) {
		free(take_pointer(&self->module));
	} else if (key == 'k' || (key == 'd' && row)) {
		self->module = alloc_string(key == 'k' ? NAME_KERNEL : module_of(self, row));
	} else {
		return OUTCOME_IGNORED;
	}
	screen->browsing->version++;
	return OUTCOME_TAKEN;
}

static bool selected_scope(struct screen *screen, struct narrowing *out)
{
	struct rows_screen *self = rows_screen_of(screen);
	const struct row *row = row_at(self, screen->cursor);

	if (!row)
		return false;
	*out = identify(self, row);
	return has_ids(self) ? out->id >= 0 : *out->name;
}

static enum key_outcome take_scope_key(struct screen *screen, int key)
{
	struct narrowing chosen;

	if ((key != PRESS_ENTER && key != PRESS_RIGHT) || !screen->count)
		return OUTCOME_IGNORED;
	if (!selected_scope(screen, &chosen)) {
		browsing_say(screen->browsing,
			     "This row is what no %s has, so no filter selects it.",
			     row_key_names[rows_screen_of(screen)->key]);
		return OUTCOME_TAKEN;
	}
	browsing_narrow(screen->browsing, &chosen);
	return OUTCOME_NARROWED;
}

static uint32_t selected_function(struct screen *screen)
{
	const struct row *row = row_at(rows_screen_of(screen), screen->cursor);

	return row ? row->place.function : 0;
}

static void fini(struct screen *screen)
{
	vec_fini(&rows_screen_of(screen)->items);
	free(rows_screen_of(screen)->module);
}

#define ROWS_KIND .follows_source = true, .update = update, .draw = draw, .fini = fini

struct screen *rows_screen_new(struct browsing *browsing, enum row_key key)
{
	static const struct screen_kind functions = {
		"Enter calls  a annotate  F flame  / search  m measure  t threads",
		ROWS_KIND,
		.take_key = take_function_key,
		.function = selected_function,
	};
	static const struct screen_kind scopes = {
		"Enter narrow to this row  / search  m measure  Esc back",
		ROWS_KIND,
		.take_key = take_scope_key,
		.narrowing = selected_scope,
	};
	struct rows_screen *self = screen_new(
		sizeof(*self), key == KEY_FUNCTION ? &functions : &scopes, browsing, NULL);

	self->key = key;
	return &self->screen;
}
