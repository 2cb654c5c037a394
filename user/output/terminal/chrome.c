// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/terminal/chrome.h"

#include "output/report.h"
#include "util/alloc.h"
#include "util/scope.h"

#define LEAST_WIDTH 10 /* to lay text out in */

static struct pane pane_of(const struct chrome *chrome, size_t row, size_t end)
{
	return (struct pane){ chrome->display,
			      row,
			      end,
			      chrome->width,
			      MAX(chrome->width, LEAST_WIDTH) - 1 + chrome->shift,
			      .shift = chrome->shift };
}

static void draw_title(const struct screen *screen, struct pane *pane)
{
	const struct snapshot *snapshot = screen->snapshot;
	auto_printout struct printout heading = { 0 };

	if (!snapshot || (snapshot->title && (!snapshot->changes || screen->kind->shows_base))) {
		pane_print(pane, EMPHASIS_REVERSE, "%s", snapshot ? snapshot->title : "pmccollect");
		return;
	}
	report_write_heading(snapshot->profile, printout_begin(&heading, 0));
	printout_end(&heading);
	pane_print(pane, EMPHASIS_REVERSE, "%s%s", snapshot->changes ? "The new side: " : "",
		   heading.lines.items[0]);
}

static void draw_status(const struct chrome *chrome, const struct screen *screen, struct pane *pane)
{
	if (!screen->snapshot || !screen->snapshot->status)
		return;
	pane_print(pane, EMPHASIS_NONE, "%s %s",
		   chrome->is_frozen				    ? "Frozen." :
		   !screen->kind->follows_source || screen->is_held ? "Held." :
		   screen->browsing->shows_end			    ? "Ended." :
								      "Live.",
		   screen->snapshot->status);
}

static void draw_selection(const struct snapshot *snapshot, const narrowing_vec *narrowings,
			   struct pane *pane)
{
	auto_free char *filters = snapshot ? filter_describe(snapshot->profile->filter) : NULL;
	const struct narrowing *last = narrowings->count ? vec_last(narrowings) : NULL;
	bool has_id = last && (last->key == KEY_THREAD || last->key == KEY_PROCESS);

	if (filters)
		pane_print(pane, EMPHASIS_BOLD, "Only %s%s%s%s", filters, has_id ? " (" : "",
			   has_id ? last->name : "", has_id ? ")" : "");
}

/* From the bottom up: the message or the hints, and then a warning. */
static void draw_foot(const struct chrome *chrome, const struct screen *screen, struct pane *pane)
{
	const warning_vec *warnings = screen->snapshot ? &screen->snapshot->warnings : NULL;
	const char *message = screen->browsing->message;
	auto_printout struct printout out = { 0 };
	struct pane foot;
	size_t count;

	text_paragraph(printout_begin(&out, MAX(chrome->width, LEAST_WIDTH)), "%s", message ?: "-");
	printout_end(&out);
	count = MIN(out.lines.count, chrome->height / 2) + (warnings && warnings->count);
	pane->end -= MIN(pane->end, count);
	foot = pane_of(chrome, pane->end, chrome->height);
	if (warnings && warnings->count)
		pane_print(&foot, EMPHASIS_BOLD, "w: %zu warning%s: %s", warnings->count,
			   plural(warnings->count), warnings->items[0]);
	for (size_t i = 0; message && i < out.lines.count; i++)
		pane_print(&foot, EMPHASIS_REVERSE, "%s", out.lines.items[i]);
	pane_print(&foot, EMPHASIS_REVERSE, "? keys  %s", screen->kind->hints);
}

void chrome_draw(struct chrome *chrome, struct screen *screen)
{
	struct pane pane;

	display_begin(chrome->display, &chrome->width, &chrome->height);
	pane = pane_of(chrome, 0, chrome->height);
	if (screen->snapshot)
		snapshot_gather_warnings(screen->snapshot);
	draw_foot(chrome, screen, &pane);
	draw_title(screen, &pane);
	draw_status(chrome, screen, &pane);
	draw_selection(screen->snapshot, &screen->browsing->narrowings, &pane);
	if (screen->is_ready)
		screen->kind->draw(screen, &pane);
	chrome->may_scroll = pane.widest > chrome->width / 2;
	display_end(chrome->display, chrome->height - 1, 0, false);
}

void chrome_show_line(struct chrome *chrome, const char *text, bool is_prompt)
{
	struct pane pane = pane_of(chrome, chrome->height - 1, chrome->height);

	pane_print(&pane, EMPHASIS_NONE, "%s", text);
	display_end(chrome->display, chrome->height - 1,
		    is_prompt ? MIN(text_width(text), chrome->width - 1) : 0, is_prompt);
}
