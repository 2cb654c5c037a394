// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/terminal/screen.h"

#include "util/alloc.h"
#include "util/scope.h"

void *screen_new(size_t size, const struct screen_kind *kind, struct browsing *browsing,
		 struct snapshot *snapshot)
{
	struct screen *screen = alloc_zeroed(1, size);

	*screen = (struct screen){ kind, browsing, snapshot_hold(snapshot),
				   .version = browsing->version - 1 };
	return screen;
}

void screen_free(struct screen *screen)
{
	if (screen->kind->fini)
		screen->kind->fini(screen);
	snapshot_release(screen->snapshot);
	free(screen->pattern);
	free(screen);
}

bool screen_take_snapshot(struct screen *screen, struct snapshot *snapshot)
{
	snapshot_hold(snapshot);
	snapshot_release(screen->snapshot);
	screen->snapshot = snapshot;
	return snapshot;
}

struct snapshot *screen_next_snapshot(struct screen *screen, uint32_t *function, bool annotates,
				      struct error *err)
{
	struct question question = { KEY_FUNCTION, .needs_calls = true };
	struct snapshot *latest;
	uint64_t identity;
	uint32_t found;

	if (!screen->browsing->source->receive)
		return screen->snapshot;
	identity = function_identity(screen->snapshot->profile->functions, *function);
	question.annotated = annotates ? identity : 0;
	latest = browsing_ask(screen->browsing, question, err);
	if (!latest || !*function)
		return latest;
	found = snapshot_find_function(latest, identity);
	screen->is_held = !found;
	*function = found ?: *function;
	return found ? latest : screen->snapshot;
}

size_t screen_scroll(struct screen *screen, size_t room)
{
	room = MAX(room, 1);
	screen->page = room;
	screen->cursor = MIN(screen->cursor, screen->count - !!screen->count);
	/* After a jump, show what is around the cursor too. */
	if (screen->cursor + room / 2 < screen->first ||
	    screen->cursor >= screen->first + room + room / 2)
		screen->first = screen->cursor - MIN(screen->cursor, room / 2);
	screen->first = MIN(screen->first, screen->cursor);
	screen->first = MAX(screen->first + room, screen->cursor + 1) - room;
	screen->first = MIN(screen->first, screen->count - MIN(screen->count, room));
	return MIN(room, screen->count - screen->first);
}

bool screen_move(struct screen *screen, int key)
{
	size_t last = screen->count - !!screen->count;

	if (key == PRESS_UP) {
		screen->cursor -= !!screen->cursor;
	} else if (key == PRESS_DOWN) {
		screen->cursor += screen->cursor < last;
	} else if (key == PRESS_PAGE_UP) {
		screen->cursor -= MIN(screen->cursor, screen->page);
		screen->first -= MIN(screen->first, screen->page);
	} else if (key == PRESS_PAGE_DOWN || key == ' ') {
		screen->cursor = MIN(screen->cursor + screen->page, last);
		screen->first = MIN(screen->first + screen->page, last);
	} else if (key == PRESS_HOME || key == PRESS_END) {
		screen->cursor = key == PRESS_HOME ? 0 : last;
	} else {
		return false;
	}
	return true;
}

bool screen_matches(const struct screen *screen, const char *text)
{
	return !screen->pattern || (text && strcasestr(text, screen->pattern));
}

bool *screen_matching_functions(const struct screen *screen)
{
	const struct functions *functions = screen->snapshot->profile->functions;
	bool *matches = alloc_zeroed(functions->all.count + 1, sizeof(*matches));

	for (uint32_t id = 1; id < functions->all.count; id++)
		matches[id] = screen_matches(screen, function_name(functions, id));
	return matches;
}

bool screen_find_item(struct screen *screen, bool backwards,
		      const char *(*text_of)(const struct screen *screen, size_t item))
{
	for (size_t step = 1; step <= screen->count; step++) {
		size_t item = (screen->cursor + (backwards ? screen->count - step : step)) %
			      screen->count;

		if (screen_matches(screen, text_of(screen, item))) {
			screen->cursor = item;
			return true;
		}
	}
	return false;
}

static void add_line(struct pane *pane, bool is_selected, const char *line)
{
	enum emphasis emphasis = is_selected ? EMPHASIS_REVERSE : EMPHASIS_NONE;
	size_t used;

	if (pane->row >= pane->end)
		return;
	/* The mark is for terminals, and readers, that cannot tell reverse video. */
	display_put(pane->display, (struct spot){ pane->row, 0, 1, 0, emphasis },
		    is_selected ? "*" : "");
	used = display_put(
		pane->display,
		(struct spot){ pane->row++, 1, pane->visible_width, pane->shift, emphasis }, line);
	pane->widest = MAX(pane->widest, used);
}

void pane_add(struct pane *pane, const char *line)
{
	add_line(pane, false, line);
}

void pane_add_items(struct pane *pane, const struct screen *screen, const char *const *lines,
		    size_t count)
{
	for (size_t i = 0; i < count; i++)
		add_line(pane, screen->first + i == screen->cursor, lines[i]);
}

void pane_print(struct pane *pane, enum emphasis emphasis, const char *format, ...)
{
	auto_printout struct printout cut = { 0 };
	auto_free char *text = NULL;
	va_list args;

	if (pane->row >= pane->end)
		return;
	va_start(args, format);
	text = alloc_vprintf(format, args);
	va_end(args);
	text_write_within(printout_begin(&cut, 0)->file, text, pane->visible_width);
	printout_end(&cut);
	display_put(pane->display,
		    (struct spot){ pane->row++, 0, pane->visible_width, 0, emphasis },
		    cut.lines.count ? cut.lines.items[0] : "");
}
