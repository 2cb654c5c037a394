// SPDX-License-Identifier: GPL-2.0-or-later
/* Pages that are only read. */
#include "output/annotation_pair.h"
#include "output/meters.h"
#include "output/terminal/screens.h"
#include "util/alloc.h"

struct text_screen {
	struct screen screen;
	void (*write)(const struct text_screen *self, const struct terminal *terminal);
	struct printout printout;

	/* Only for annotate --base. */
	char *function;
	struct annotation_pair pair;
};

#define text_screen_of(pointer) container_of(pointer, struct text_screen, screen)

static int update(struct screen *screen, struct error *err)
{
	struct text_screen *self = text_screen_of(screen);
	const struct matching *matching;

	if (!self->function || screen->is_ready)
		return 0;
	matching = screen->snapshot->changes->matching;
	memcpy(self->pair.matching.profiles, matching->profiles, sizeof(matching->profiles));
	memcpy(self->pair.matching.names, matching->names, sizeof(matching->names));
	return annotation_pair_init(&self->pair, screen->snapshot->lookup, self->function, err);
}

static void draw(struct screen *screen, struct pane *pane)
{
	struct text_screen *self = text_screen_of(screen);
	size_t shown;

	if (self->printout.terminal.width != pane->width) {
		self->write(self, printout_begin(&self->printout, pane->width));
		printout_end(&self->printout);
		screen->count = self->printout.lines.count;
	}
	shown = screen_scroll(screen, pane_room(pane, 0));
	pane_add_items(pane, screen, self->printout.lines.items + screen->first, shown);
}

static const char *line_at(const struct screen *screen, size_t line)
{
	return text_screen_of(screen)->printout.lines.items[line];
}

static bool find(struct screen *screen, bool backwards)
{
	return screen_find_item(screen, backwards, line_at);
}

static void fini(struct screen *screen)
{
	struct text_screen *self = text_screen_of(screen);

	printout_fini(&self->printout);
	annotation_pair_fini(&self->pair);
	free(self->function);
}

static struct screen *text_screen_new(struct screen *parent,
				      void (*write)(const struct text_screen *self,
						    const struct terminal *terminal))
{
	static const struct screen_kind kind = { "Space next page  / search  Esc back",
						 .shows_base = true,
						 .update = update,
						 .draw = draw,
						 .find = find,
						 .fini = fini };
	struct text_screen *self =
		screen_new(sizeof(*self), &kind, parent->browsing, parent->snapshot);

	self->write = write;
	return &self->screen;
}

static void write_pair(const struct text_screen *self, const struct terminal *terminal)
{
	vec_for_each(note, &self->pair.missing)
		text_paragraph(terminal, "%s", *note);
	annotation_pair_write(&self->pair, FORMAT_TABLE, false, terminal);
}

struct screen *code_pair_screen_new(struct screen *parent, const char *function)
{
	struct screen *screen = text_screen_new(parent, write_pair);

	text_screen_of(screen)->function = alloc_string(function);
	return screen;
}

static void write_help(const struct text_screen *self, const struct terminal *terminal)
{
	fputs("Arrows PgUp PgDn Space Home End   move           < >   scroll sideways\n"
	      "Esc Left    back; cancel a reading; clear a search; widen again\n"
	      "q           back, or quit at the first screen    Q     quit\n"
	      "Enter       callers and callees of the function  a     annotate it\n"
	      "F           flame graph                          T     whole call tree\n"
	      "/ n N       search, next match, previous match   w     warnings and notes\n"
	      "m           choose a counter or metric           Tab   the next one\n"
	      "t p r x g   list threads, processes, regions, contexts or cgroups;\n"
	      "            Enter there narrows every screen to one\n",
	      terminal->file);
	fputs(!self->screen.browsing->source->receive ?
		      "b           compare with a base, or stop comparing\n" :
		      "f           freeze, or go on                     z     forget what is past\n"
		      "S           save the seconds that are shown as a recording\n",
	      terminal->file);
	fputs("\n"
	      "Table       c   add what each function calls, or stop\n"
	      "            d   only this row's module           k     only the kernel\n"
	      "Trees       + Right   open or close              e     open all below\n"
	      "            E C       open all, close all\n"
	      "Annotation  s   source or instructions           H     the hottest row\n"
	      "            Tab Shift-Tab   the next or previous hottest\n"
	      "Flame graph Enter   zoom in; again for callers and callees\n"
	      "            Esc Home   zoom out\n",
	      terminal->file);
}

struct screen *help_screen_new(struct screen *parent)
{
	return text_screen_new(parent, write_help);
}

static void write_warnings(const struct text_screen *self, const struct terminal *terminal)
{
	const struct snapshot *snapshot = self->screen.snapshot;

	if (!snapshot->warnings.count)
		text_paragraph(terminal, "There are no warnings.");
	vec_for_each(warning, &snapshot->warnings)
		text_paragraph(terminal, "warning: %s", *warning);
	putc('\n', terminal->file);
	if (snapshot->view)
		diff_write_page(snapshot->view, FORMAT_TABLE, terminal);
	else
		meters_write_table(snapshot->profile->catalog, terminal);
}

struct screen *warnings_screen_new(struct screen *parent)
{
	return text_screen_new(parent, write_warnings);
}
