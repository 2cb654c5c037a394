// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/annotation.h"
#include "output/terminal/screens.h"
#include "util/alloc.h"
#include "util/scope.h"

struct code_screen {
	struct screen screen;
	uint32_t function;
	struct annotation *annotation; /* the snapshot's */
	bool shows_source;
	int counter;
	struct table table; /* a column for each counter, then the samples, then the code */
	struct printout printout;
};

#define code_screen_of(pointer) container_of(pointer, struct code_screen, screen)

static uint64_t value_at(const struct code_screen *self, size_t row)
{
	size_t column = self->counter == MEASURE_SAMPLES ?
				self->annotation->profile->catalog->counters.count :
				(size_t)self->counter;
	const struct table_cell *cell =
		&self->table.cells.items[row * self->table.columns.count + column];

	return cell->kind == CELL_COUNT ? cell->count : 0;
}

static int compare_rows(const void *left, const void *right, void *self)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return ORDER(value_at(self, b), value_at(self, a)) ?: ORDER(a, b);
}

/* Go @step places along the rows that have counts, hottest first; with 0, to the hottest. */
static void go_to_hot_row(struct code_screen *self, int step)
{
	struct screen *screen = &self->screen;
	auto_vec id_vec hot = { 0 };
	size_t at = 0;

	for (size_t row = 0; row < screen->count; row++) {
		if (value_at(self, row))
			vec_push(&hot, row);
	}
	if (!hot.count)
		return;
	qsort_r(hot.items, hot.count, sizeof(*hot.items), compare_rows, self);
	while (at < hot.count && hot.items[at] != screen->cursor)
		at++;
	screen->cursor =
		hot.items[step && at < hot.count ? (at + hot.count + step) % hot.count : 0];
	screen->first = screen->cursor - MIN(screen->cursor, MAX(screen->page / 2, 8));
}

static void make_table(struct code_screen *self)
{
	int count = (int)self->annotation->profile->catalog->counters.count;

	table_fini(&self->table);
	printout_fini(&self->printout);
	if (self->shows_source)
		annotation_lines_table(self->annotation, true, &self->table);
	else if (self->annotation->instructions.count)
		annotation_instructions_table(self->annotation, FORMAT_TABLE, true, &self->table);
	self->screen.count = self->table.cells.count / MAX(self->table.columns.count, 1);
	for (int i = 0; self->screen.count && i <= count; i++) {
		bool leads = i == (self->counter == MEASURE_SAMPLES ? count : self->counter);

		self->table.columns.items[i].flags = leads ? 0 : COLUMN_OPTIONAL;
	}
}

static int update(struct screen *screen, struct error *err)
{
	struct code_screen *self = code_screen_of(screen);
	struct snapshot *snapshot = screen_next_snapshot(screen, &self->function, true, err);
	struct annotation *annotation =
		snapshot ? snapshot_annotation(snapshot, self->function, err) : NULL;
	bool is_first = !self->annotation, keeps_cursor;
	int counter;

	if (!annotation)
		return error_result(err);
	counter = browsing_counter(screen->browsing, snapshot);
	keeps_cursor = !is_first && counter == self->counter;
	if (keeps_cursor && annotation == self->annotation)
		return 0;
	if (is_first)
		self->shows_source = vec_any(line, &annotation->lines, line->has_text);
	self->annotation = annotation;
	self->counter = counter;
	make_table(self);
	screen_take_snapshot(screen, snapshot);
	if (!keeps_cursor)
		go_to_hot_row(self, 0);
	return 0;
}

static void draw(struct screen *screen, struct pane *pane)
{
	struct code_screen *self = code_screen_of(screen);
	auto_printout struct printout heading = { 0 };
	const struct terminal *terminal = printout_begin(&heading, pane->width);
	size_t most = pane_room(pane, 0) / 3, shown;

	annotation_write_heading(self->annotation, self->counter, terminal);
	vec_for_each(note, &self->annotation->missing)
		text_paragraph(terminal, "%s", *note);
	printout_end(&heading);
	for (size_t i = 0; i < MIN(heading.lines.count, most); i++)
		pane_add(pane, heading.lines.items[i]);
	if (!screen->count) {
		pane_print(pane, EMPHASIS_NONE,
			   " It has no counts of its own. Enter shows its callees.");
		return;
	}
	if (!self->printout.lines.count || self->printout.terminal.width != pane->width)
		printout_of_table(&self->printout, &self->table, pane->width);
	pane_add(pane, self->printout.lines.items[0]);
	shown = screen_scroll(screen, pane_room(pane, 0));
	pane_add_items(pane, screen, self->printout.lines.items + 1 + screen->first, shown);
}

static enum key_outcome take_key(struct screen *screen, int key)
{
	struct code_screen *self = code_screen_of(screen);

	if (key == 'H' || key == PRESS_TAB || key == PRESS_BACK_TAB) {
		go_to_hot_row(self, (key == PRESS_TAB) - (key == PRESS_BACK_TAB));
	} else if (key == 's' && !self->annotation->lines.count) {
		browsing_say(screen->browsing, "There are no source lines.");
	} else if (key == 's') {
		self->shows_source = !self->shows_source;
		make_table(self);
		go_to_hot_row(self, 0);
	} else if (key != 'a') {
		return OUTCOME_IGNORED;
	}
	return OUTCOME_TAKEN;
}

/* The last cell of the row that has any text: the source, the instruction, or a file's name. */
static const char *row_text(const struct screen *screen, size_t row)
{
	const struct table *table = &code_screen_of(screen)->table;
	const struct table_cell *first = &table->cells.items[row * table->columns.count];
	const struct table_cell *cell = first + table->columns.count - 1;

	while (cell > first && !*cell->shown)
		cell--;
	return cell->shown;
}

static bool find(struct screen *screen, bool backwards)
{
	return screen_find_item(screen, backwards, row_text);
}

static uint32_t own_function(struct screen *screen)
{
	return code_screen_of(screen)->function;
}

static void fini(struct screen *screen)
{
	struct code_screen *self = code_screen_of(screen);

	printout_fini(&self->printout);
	table_fini(&self->table);
}

struct screen *code_screen_new(struct screen *parent, uint32_t function)
{
	static const struct screen_kind kind = {
		"s source or instructions  H hottest  Tab next hottest  Esc back",
		.follows_source = true,
		.update = update,
		.draw = draw,
		.take_key = take_key,
		.find = find,
		.function = own_function,
		.fini = fini,
	};
	struct code_screen *self =
		screen_new(sizeof(*self), &kind, parent->browsing, parent->snapshot);

	self->function = function;
	return &self->screen;
}
