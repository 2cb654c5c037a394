// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/terminal/browser.h"

#include "output/terminal/chrome.h"
#include "output/terminal/screens.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/scope.h"

#define SHIFT_STEP 20
#define MAX_PROMPT_BYTES 4096
#define SLOW_NS (300 * NS_PER_MS) /* a read that takes longer may have printed its progress */

/* A refresh that took some time is not repeated for this many times as long. */
#define REFRESH_REST_FACTOR 4

struct browser {
	struct browsing *browsing;
	struct chrome chrome;
	vec_of(struct screen *) screens;
	bool is_comparing;
	bool is_done;
	bool has_news; /* the source has received more than is shown */
	uint64_t refresh_due_ns;
};

static struct screen *top_screen(const struct browser *browser)
{
	return *vec_last(&browser->screens);
}

static void keep_screens(struct browser *browser, size_t count)
{
	while (browser->screens.count > count)
		screen_free(browser->screens.items[--browser->screens.count]);
	browser->chrome.shift = 0;
}

static void push_screen(struct browser *browser, struct screen *screen)
{
	vec_push(&browser->screens, screen);
	browser->chrome.shift = 0;
}

/* Bring the top screen up to date. One that fails is closed, unless it is the first. */
static void update_screens(struct browser *browser, bool says_so)
{
	struct browsing *browsing = browser->browsing;

	while (top_screen(browser)->version != browsing->version) {
		struct screen *screen = top_screen(browser);
		uint64_t start_ns = clock_monotonic_ns();
		struct error err;

		if (says_so)
			chrome_show_line(&browser->chrome, "Working...", false);
		screen->version = browsing->version;
		screen->is_ready = !screen->kind->update || screen->kind->update(screen, &err) == 0;
		if (says_so && clock_monotonic_ns() - start_ns > SLOW_NS)
			display_forget(browser->chrome.display);
		if (screen->is_ready)
			continue;
		browsing_say(browsing, "%s", err.message);
		if (browser->screens.count > 1)
			keep_screens(browser, browser->screens.count - 1);
	}
}

/* Show the latest data if it is time to. Returns how long to wait for that; or -1. */
static int refresh_if_due(struct browser *browser)
{
	struct browser_source *source = browser->browsing->source;
	const struct screen *screen = top_screen(browser);
	uint64_t start_ns = clock_monotonic_ns(), end_ns;

	if (!browser->has_news || browser->chrome.is_frozen || !screen->kind->follows_source)
		return -1;
	/* The screen is about to say that this is the end, so it must show the end. */
	if (start_ns < browser->refresh_due_ns && !source->has_ended)
		return (int)((browser->refresh_due_ns - start_ns) / NS_PER_MS) + 1;
	if (!screen->is_ready)
		free(take_pointer(&browser->browsing->message));
	source->advance(source, false);
	browser->has_news = false;
	browsing_forget(browser->browsing);
	update_screens(browser, false);
	end_ns = clock_monotonic_ns();
	browser->refresh_due_ns = end_ns + REFRESH_REST_FACTOR * (end_ns - start_ns);
	return -1;
}

/* @prompt is for the last line; or NULL. */
static int draw_and_wait(struct browser *browser, const char *prompt)
{
	struct browser_source *source = browser->browsing->source;
	int key, timeout_ms;
	bool is_news;

	update_screens(browser, true);
	timeout_ms = refresh_if_due(browser);
	chrome_draw(&browser->chrome, top_screen(browser));
	if (prompt)
		chrome_show_line(&browser->chrome, prompt, true);
	/* A command's output, which may never pause, is no reason to draw. */
	do {
		key = display_key(browser->chrome.display, source->fds, timeout_ms);
		is_news = source->receive && source->receive(source);
	} while (key == PRESS_DATA && !is_news && timeout_ms < 0);
	browser->has_news |= is_news;
	browser->is_done |= key == PRESS_STOP;
	return key;
}

/* What the user types, to be freed; NULL if that is nothing, or was cancelled. */
static char *ask(struct browser *browser, const char *question)
{
	char answer[MAX_PROMPT_BYTES] = "";
	size_t length = 0;

	while (!browser->is_done) {
		auto_free char *line = alloc_printf("%s%s", question, answer);
		int key = draw_and_wait(browser, line);

		if (key == PRESS_ENTER || key == PRESS_ESCAPE)
			return key == PRESS_ENTER && length ? alloc_string(answer) : NULL;
		if (key == PRESS_CONTROL('u'))
			length = 0;
		else if (key == PRESS_BACKSPACE)
			/* All the bytes of a character go together. */
			while (length && (answer[--length] & 0xc0) == 0x80)
				;
		else if (key >= ' ' && key <= UINT8_MAX && length + 1 < sizeof(answer))
			answer[length++] = (char)key;
		answer[length] = '\0';
	}
	return NULL;
}

static void find_match(struct browser *browser, bool backwards)
{
	struct screen *screen = top_screen(browser);

	if (screen->pattern && screen->is_ready && screen->kind->find &&
	    !screen->kind->find(screen, backwards))
		browsing_say(browser->browsing, "Nothing here matches '%s'.", screen->pattern);
}

/* Takes @pattern, which may be NULL. */
static void search(struct browser *browser, char *pattern)
{
	free(top_screen(browser)->pattern);
	top_screen(browser)->pattern = pattern;
	top_screen(browser)->version--;
	update_screens(browser, true);
	find_match(browser, false);
}

static void go_back(struct browser *browser, bool may_quit)
{
	if (top_screen(browser)->pattern && !may_quit)
		search(browser, NULL);
	else if (browser->screens.count > 1)
		keep_screens(browser, browser->screens.count - 1);
	else if (may_quit)
		browser->is_done = true;
	else if (browser->browsing->narrowings.count)
		browsing_widen(browser->browsing);
	else
		browsing_say(browser->browsing, "This is the first screen. q quits.");
}

static void start_afresh(struct browser *browser)
{
	keep_screens(browser, 0);
	push_screen(browser, browser->is_comparing ?
				     changes_screen_new(browser->browsing) :
				     rows_screen_new(browser->browsing, KEY_FUNCTION));
}

static void toggle_comparison(struct browser *browser)
{
	struct browsing *browsing = browser->browsing;
	bool is_new = !browsing->base;
	struct error err;

	if (is_new && !(browsing->base = ask(browser, "Base recording: ")))
		return;
	chrome_show_line(&browser->chrome, "Working...", false);
	display_forget(browser->chrome.display);
	if (!browser->is_comparing && !browsing_compare(browsing, &err)) {
		browsing_say(browsing, "%s", err.message);
		if (is_new)
			free(take_pointer(&browsing->base));
		return;
	}
	browser->is_comparing = !browser->is_comparing;
	start_afresh(browser);
}

static void open_function(struct browser *browser, bool annotates)
{
	struct screen *screen = top_screen(browser);
	auto_free char *compared = annotates ? changes_screen_function(screen) : NULL;
	uint32_t function =
		!compared && screen->kind->function ? screen->kind->function(screen) : 0;

	if (compared)
		push_screen(browser, code_pair_screen_new(screen, compared));
	else if (function)
		push_screen(browser,
			    (annotates ? code_screen_new : tree_screen_new)(screen, function));
}

/* As if the user had opened the menu, pressed @key there, and then Enter. */
static void step_measure(struct screen *screen, int key)
{
	struct screen *menu = measures_screen_new(screen);

	menu->kind->take_key(menu, key);
	menu->kind->take_key(menu, PRESS_ENTER);
	screen_free(menu);
}

/* Those that need the top screen's snapshot. */
static bool take_view_key(struct browser *browser, int key)
{
	struct screen *screen = top_screen(browser), *first = browser->screens.items[0];
	/* Only the first screen's snapshot is sure to have stacks. */
	struct screen *with_stacks = screen->snapshot->profile->options.stacks ? screen : first;

	if (key == PRESS_ENTER || key == PRESS_RIGHT || key == 'a')
		open_function(browser, key == 'a');
	else if (key == 'F' && with_stacks->snapshot)
		push_screen(browser, flame_screen_new(with_stacks));
	else if (key == 'T' && with_stacks->snapshot)
		push_screen(browser, tree_screen_new(with_stacks, 0));
	else if (key == 'm')
		push_screen(browser, measures_screen_new(screen));
	else if (key == PRESS_TAB || key == PRESS_BACK_TAB)
		step_measure(screen, key);
	else if (key == 'w')
		push_screen(browser, warnings_screen_new(screen));
	else
		return false;
	return true;
}

static bool take_live_key(struct browser *browser, int key)
{
	struct browsing *browsing = browser->browsing;
	struct browser_source *source = browsing->source;
	struct error err;

	if (key == 'f') {
		browser->chrome.is_frozen = !browser->chrome.is_frozen;
	} else if (key == 'z' && !source->has_ended) {
		source->advance(source, true);
		browser->chrome.is_frozen = false;
		browsing_forget(browsing);
		keep_screens(browser, 1);
	} else if (key == 'S') {
		auto_free char *report = source->save(source, &err);

		browsing_say(browsing, "%s", report ?: err.message);
	} else {
		return false;
	}
	return true;
}

static bool take_list_key(struct browser *browser, int key)
{
	static const struct {
		char letter;
		enum row_key key;
	} lists[] = { { 't', KEY_THREAD },
		      { 'p', KEY_PROCESS },
		      { 'r', KEY_REGION },
		      { 'x', KEY_CONTEXT },
		      { 'g', KEY_DOMAIN } };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		if (key == lists[i].letter) {
			push_screen(browser, rows_screen_new(browser->browsing, lists[i].key));
			return true;
		}
	}
	return false;
}

static void take_common_key(struct browser *browser, int key)
{
	struct chrome *chrome = &browser->chrome;

	if (key == PRESS_ESCAPE || key == PRESS_LEFT || key == 'q')
		go_back(browser, key == 'q');
	else if (key == 'Q')
		browser->is_done = true;
	else if (key == '?' || key == 'h')
		push_screen(browser, help_screen_new(top_screen(browser)));
	else if (key == '/')
		search(browser, ask(browser, "Search: "));
	else if (key == 'n' || key == 'N')
		find_match(browser, key == 'N');
	else if (key == 'b' && browser->browsing->source->compare)
		toggle_comparison(browser);
	else if (key == '>')
		chrome->shift += chrome->may_scroll ? SHIFT_STEP : 0;
	else if (key == '<')
		chrome->shift -= MIN(chrome->shift, SHIFT_STEP);
	else if (key == PRESS_CONTROL('l'))
		display_forget(chrome->display);
	else
		browsing_say(browser->browsing, "That key does nothing here. ? lists the keys.");
}

static void take_key(struct browser *browser, int key)
{
	struct screen *screen = top_screen(browser);
	enum key_outcome outcome = screen->is_ready && screen->kind->take_key ?
					   screen->kind->take_key(screen, key) :
					   OUTCOME_IGNORED;

	if (outcome == OUTCOME_DONE)
		keep_screens(browser, browser->screens.count - 1);
	else if (outcome == OUTCOME_NARROWED)
		keep_screens(browser, 1);
	if (outcome != OUTCOME_IGNORED || screen_move(screen, key) ||
	    (screen->is_ready && screen->snapshot && take_view_key(browser, key)) ||
	    (browser->browsing->source->receive && take_live_key(browser, key)))
		return;
	if (!take_list_key(browser, key))
		take_common_key(browser, key);
}

int browser_run(struct browsing *browsing, struct error *err)
{
	struct browser browser = { browsing, .chrome.display = display_open(err),
				   .is_comparing = browsing->base };

	if (!browser.chrome.display)
		return error_result(err);
	start_afresh(&browser);
	chrome_draw(&browser.chrome, top_screen(&browser));
	while (!browser.is_done && !browsing->source->has_failed) {
		int key = draw_and_wait(&browser, NULL);

		if (key < 0 || key == PRESS_STOP)
			continue;
		if (top_screen(&browser)->is_ready)
			free(take_pointer(&browsing->message));
		take_key(&browser, key);
	}
	keep_screens(&browser, 0);
	vec_fini(&browser.screens);
	return display_close(browser.chrome.display);
}
