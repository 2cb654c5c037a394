// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/terminal/browser.h"

#include "output/terminal/chrome.h"
#include "output/terminal/screens.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/scope.h"

#define SHIFT_STEP 20
#define MAX_PROMPT_BYTES 4096
#define PROGRESS_MS 200

/* After a refresh, rest for this many times its CPU time, so as not to crowd out the target. */
#define REFRESH_REST_FACTOR 4

struct browser {
	struct browsing *browsing;
	struct chrome chrome;
	vec_of(struct screen *) screens;
	id_vec held_keys; /* typed while the top screen was waiting */
	bool tries_base, has_new_base; /* b was pressed, and has shown nothing yet */
	bool is_done;
	bool has_news; /* the source has received more than is shown */
	uint64_t refresh_start_ns; /* in our CPU time; 0 between two */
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
	/* It has to ask again, since a refresh puts the last question. */
	if (count && browser->browsing->source->receive)
		top_screen(browser)->version--;
}

static void push_screen(struct browser *browser, struct screen *screen)
{
	vec_push(&browser->screens, screen);
	browser->chrome.shift = 0;
}

static void start_afresh(struct browser *browser)
{
	keep_screens(browser, 0);
	push_screen(browser, browser->browsing->is_comparing ?
				     changes_screen_new(browser->browsing) :
				     rows_screen_new(browser->browsing, KEY_FUNCTION));
}

/* Leave the top screen, which has nothing to show. False if there is none to go back to. */
static bool retreat(struct browser *browser)
{
	browser->held_keys.count = 0;
	if (browser->screens.count > 1) {
		keep_screens(browser, browser->screens.count - 1);
		return true;
	}
	if (!browser->tries_base)
		return false;
	if (browser->has_new_base)
		free(take_pointer(&browser->browsing->base));
	browser->tries_base = browser->browsing->is_comparing = false;
	start_afresh(browser);
	return true;
}

/* Bring the top screen up to date, as far as what it needs has been read. */
static void update_screens(struct browser *browser)
{
	struct browsing *browsing = browser->browsing;
	struct screen *screen;

	while ((screen = top_screen(browser))->version != browsing->version || screen->is_waiting) {
		struct error err;
		int status = screen->kind->update ? screen->kind->update(screen, &err) : 0;

		/* It has said why it failed, and that may be over. */
		if (screen->has_failed)
			free(take_pointer(&browsing->message));
		screen->version = browsing->version;
		screen->is_ready = !status;
		screen->is_waiting = status == -EINPROGRESS;
		screen->has_failed = status && !screen->is_waiting;
		browser->tries_base &= status || browser->screens.count > 1;
		if (!screen->has_failed)
			return;
		browsing_say(browsing, "%s", err.message);
		retreat(browser);
	}
}

/* Start to read the latest data if it is time to. Returns how long to wait for that; or -1. */
static int refresh_if_due(struct browser *browser)
{
	struct browsing *browsing = browser->browsing;
	uint64_t now_ns = clock_monotonic_ns(), cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);

	if (browsing->running)
		return -1;
	if (browser->refresh_start_ns)
		browser->refresh_due_ns =
			now_ns + REFRESH_REST_FACTOR * (cpu_ns - browser->refresh_start_ns);
	browser->refresh_start_ns = 0;
	if (!browser->has_news || browser->chrome.is_frozen ||
	    !top_screen(browser)->kind->follows_source)
		return -1;
	if (now_ns < browser->refresh_due_ns && !browsing->source->has_ended)
		return (int)((browser->refresh_due_ns - now_ns) / NS_PER_MS) + 1;
	browser->has_news = false;
	browser->refresh_start_ns = cpu_ns;
	browsing_refresh(browsing);
	return -1;
}

/* Returns how long to wait for a key before this is to be called again; or -1. */
static int keep_reading(struct browser *browser)
{
	struct screen *screen = top_screen(browser);
	struct narrowing likely;
	bool has_likely = screen->is_ready && screen->kind->narrowing &&
			  screen->kind->narrowing(screen, &likely);

	browsing_work(browser->browsing, screen->is_waiting, has_likely ? &likely : NULL);
	return screen->is_waiting ? PROGRESS_MS : refresh_if_due(browser);
}

static void show_progress(struct browser *browser)
{
	const struct reading *running = browser->browsing->running;
	size_t keys = browser->held_keys.count;
	auto_free char *held = alloc_printf(" %zu key%s will follow.", keys, plural(keys));
	auto_free char *line = alloc_printf(
		"Reading: %s so far. Esc cancels.%s",
		text_size(running->is_cancelled ? 0 : running->bytes).text, keys ? held : "");

	chrome_show_line(&browser->chrome, line, false);
}

/* A key, or PRESS_NONE once there may be something new to draw. */
static int wait_for_key(struct browser *browser, int timeout_ms)
{
	struct browsing *browsing = browser->browsing;
	struct browser_source *source = browsing->source;
	bool is_news = false;
	int key = PRESS_DATA;

	/* A command's output, which may never pause, is no reason to draw. */
	while (key == PRESS_DATA && !is_news && !browsing_collect(browsing)) {
		const int fds[] = { source->fds[0], source->fds[1],
				    browsing->running ? browsing->running_fd : -1 };

		key = display_key(browser->chrome.display, fds, timeout_ms);
		is_news = source->receive && source->receive(source);
		if (key == PRESS_DATA && timeout_ms >= 0)
			key = PRESS_NONE;
	}
	browser->has_news |= is_news;
	browser->is_done |= key == PRESS_STOP;
	return key;
}

/* @prompt is for the last line; or NULL. */
static int draw_and_wait(struct browser *browser, const char *prompt)
{
	id_vec *held = &browser->held_keys;
	int key, timeout_ms;

	browsing_collect(browser->browsing);
	update_screens(browser);
	if (held->count && (prompt || !top_screen(browser)->is_waiting)) {
		/* Some keys need the layout that drawing finds. */
		chrome_draw(&browser->chrome, top_screen(browser));
		key = (int)held->items[0];
		memmove(held->items, held->items + 1, --held->count * sizeof(*held->items));
		return key;
	}
	timeout_ms = keep_reading(browser);
	chrome_draw(&browser->chrome, top_screen(browser));
	if (prompt)
		chrome_show_line(&browser->chrome, prompt, true);
	else if (top_screen(browser)->is_waiting)
		show_progress(browser);
	return wait_for_key(browser, timeout_ms);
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
	update_screens(browser);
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

static void toggle_comparison(struct browser *browser)
{
	struct browsing *browsing = browser->browsing;

	browser->has_new_base = !browsing->base;
	if (!browsing->base && !(browsing->base = ask(browser, "Base recording: ")))
		return;
	browser->tries_base = browsing->is_comparing = !browsing->is_comparing;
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

	if (key == PRESS_ENTER || key == PRESS_RIGHT || key == '+' || key == 'e' || key == 'a')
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
	else if (key == 'b' && !browser->browsing->source->receive)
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

/* Keys that leave a waiting screen act at once. The others are meant for what it will show. */
static void take_key_while_waiting(struct browser *browser, int key)
{
	bool leaves = key == 'q' || key == 'Q' || key == '?' || key == PRESS_LEFT;

	if (key == PRESS_ESCAPE) {
		if (!retreat(browser) && browser->browsing->narrowings.count)
			browsing_widen(browser->browsing);
	} else if (leaves && !browser->held_keys.count) {
		take_common_key(browser, key);
	} else {
		vec_push(&browser->held_keys, key);
	}
}

int browser_run(struct browsing *browsing, struct error *err)
{
	struct browser browser = { browsing, .chrome.display = display_open(err) };

	if (!browser.chrome.display)
		return error_result(err);
	start_afresh(&browser);
	while (!browser.is_done && !browsing->source->has_failed) {
		int key = draw_and_wait(&browser, NULL);

		if (key < 0 || key == PRESS_STOP)
			continue;
		if (!top_screen(&browser)->has_failed)
			free(take_pointer(&browsing->message));
		if (top_screen(&browser)->is_waiting)
			take_key_while_waiting(&browser, key);
		else
			take_key(&browser, key);
	}
	vec_fini(&browser.held_keys);
	keep_screens(&browser, 0);
	vec_fini(&browser.screens);
	return display_close(browser.chrome.display);
}
