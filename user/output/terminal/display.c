// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/terminal/display.h"

#if HAVE_NCURSES

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <wchar.h>

#include "output/text.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/scope.h"

#define ESCAPE_DELAY_MS 40 /* for the rest of an arrow key's sequence */

enum colour_pair {
	PAIR_RED = 1,
	PAIR_GREEN,
	PAIR_YELLOW
};

struct display {
	SCREEN *screen;
	FILE *keyboard;
	bool has_colour;
	sigset_t caught;
};

/* What the signal handlers need. */
static struct {
	volatile sig_atomic_t is_open, is_waiting, stop_signal;
	struct termios modes;
	char farewell[256];
} rescue;

void display_rescue(void)
{
	if (!rescue.is_open)
		return;
	rescue.is_open = false;
	/* While we are suspended, the terminal is the shell's. */
	if (tcgetpgrp(STDOUT_FILENO) > 0 && tcgetpgrp(STDOUT_FILENO) != getpgrp())
		return;
	if (write(STDOUT_FILENO, rescue.farewell, strlen(rescue.farewell)) >= 0)
		tcsetattr(STDOUT_FILENO, TCSANOW, &rescue.modes);
}

/* Between keys there is time for an orderly end. In the middle of a long read there is not. */
static void on_signal(int number)
{
	if (rescue.is_waiting && (number == SIGINT || number == SIGTERM || number == SIGHUP)) {
		rescue.stop_signal = number;
		return;
	}
	display_rescue();
	signal(number, SIG_DFL);
	raise(number);
}

/* Every signal that would end us. ncurses takes SIGTSTP and SIGWINCH. */
static void catch_signals(struct display *display)
{
	static const int spared[] = {
		SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH
	};

	sigfillset(&display->caught);
	for (size_t i = 0; i < ARRAY_SIZE(spared); i++)
		sigdelset(&display->caught, spared[i]);
	for (int number = 1; number < NSIG; number++) {
		struct sigaction old;

		if (sigismember(&display->caught, number) <= 0 || sigaction(number, NULL, &old) ||
		    old.sa_handler != SIG_DFL || signal(number, on_signal) == SIG_ERR)
			sigdelset(&display->caught, number);
	}
}

/* What endwin(), which a handler may not call, would send. Delays such as "$<2>" are left out. */
static void compose_farewell(void)
{
	static const char *const names[] = { "sgr0", "clear", "cnorm", "rmkx", "rmcup" };
	size_t length = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		for (const char *at = tigetstr(names[i]); at && *at; at++) {
			if (!strncmp(at, "$<", 2) && strchr(at, '>'))
				at = strchr(at, '>');
			else if (length + 1 < sizeof(rescue.farewell))
				rescue.farewell[length++] = *at;
		}
	}
}

static void start_colour(struct display *display)
{
	const char *refusal = getenv("NO_COLOR");

	display->has_colour = !(refusal && *refusal) && has_colors() && start_color() == OK &&
			      use_default_colors() == OK;
	if (!display->has_colour)
		return;
	init_pair(PAIR_RED, COLOR_RED, -1);
	init_pair(PAIR_GREEN, COLOR_GREEN, -1);
	init_pair(PAIR_YELLOW, COLOR_YELLOW, -1);
}

int display_check(const char *instead, struct error *err)
{
	const char *name = getenv("TERM");

	if (!isatty(STDOUT_FILENO))
		return fail(err, ENOTTY, "standard output is not a terminal; use %s", instead);
	if (!name || !*name || !strcmp(name, "dumb"))
		return fail(err, ENOTTY,
			    "TERM names no terminal that can move its cursor; set it, or use %s",
			    instead);
	return 0;
}

struct display *display_open(struct error *err)
{
	struct display *display = alloc_one(struct display);

	setlocale(LC_CTYPE, "");
	/* The size is the terminal's own, whatever LINES and COLUMNS said at the start. */
	use_env(false);
	use_tioctl(true);
	display->keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	tcgetattr(STDOUT_FILENO, &rescue.modes);
	catch_signals(display);
	display->screen = display->keyboard ? newterm(NULL, stdout, display->keyboard) : NULL;
	if (!display->screen || !tigetstr("cup")) {
		if (display->keyboard)
			error_set(err, ENOTTY,
				  "cannot draw on a terminal of type '%s'; try TERM=xterm",
				  getenv("TERM"));
		else
			error_set(err, errno, "cannot read keys from /dev/tty: %m");
		display_close(display);
		return NULL;
	}
	compose_farewell();
	rescue.is_open = true;
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	start_colour(display);
	return display;
}

int display_close(struct display *display)
{
	if (display->screen) {
		endwin();
		rescue.is_open = false;
		delscreen(display->screen);
	}
	for (int number = 1; number < NSIG; number++) {
		if (sigismember(&display->caught, number) > 0)
			signal(number, SIG_DFL);
	}
	signal(SIGTSTP, SIG_DFL);
	if (display->keyboard && display->keyboard != stdin)
		fclose(display->keyboard);
	free(display);
	return rescue.stop_signal;
}

void display_begin(struct display *display maybe_unused, size_t *width, size_t *height)
{
	struct winsize size;

	/* A resize while we were suspended sent its signal to the shell. */
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col &&
	    is_term_resized(size.ws_row, size.ws_col))
		resizeterm(size.ws_row, size.ws_col);
	erase();
	*width = COLS;
	*height = LINES;
}

/* The attributes of the code that *@text starts with, which it then follows. */
static attr_t take_style(const struct display *display, const char **text)
{
	char *end;
	long code = strtol(*text + 2, &end, 10);

	*text = end + !!*end;
	if (code >= 31 && code <= 33)
		return display->has_colour ? COLOR_PAIR(PAIR_RED + code - 31) : A_BOLD;
	return code == 1 ? A_BOLD : code == 2 ? A_DIM : A_NORMAL;
}

/* Step over a character, and put it in the columns that tables allow for it. */
static size_t put_character(const struct spot *spot, size_t used, const char **text)
{
	const char *start = *text;
	wchar_t character = (wchar_t)utf8_next(text);
	char bytes[5] = "";
	size_t width = 1;
	bool is_shown = character >= ' ' && character <= '~';

	if (!is_shown && !utf8_is_control(character)) {
		memcpy(bytes, start, *text - start);
		width = text_width(bytes);
		is_shown = MB_CUR_MAX > 1 && wcwidth(character) == (int)width;
	}
	if (used < spot->skipped || used + width > spot->skipped + spot->width ||
	    (!width && used == spot->skipped))
		return width;
	move((int)spot->row, (int)(spot->column + used - spot->skipped));
	if (is_shown)
		addnwstr(&character, 1);
	else
		addnstr("??", (int)width);
	return width;
}

size_t display_put(struct display *display, struct spot spot, const char *text)
{
	attr_t base = spot.emphasis == EMPHASIS_REVERSE ? A_REVERSE :
		      spot.emphasis == EMPHASIS_BOLD	? A_BOLD :
							  A_NORMAL;
	size_t used = 0;

	if (spot.row >= (size_t)LINES || spot.column >= (size_t)COLS)
		return 0;
	spot.width = MIN(spot.width, COLS - spot.column);
	attrset(A_NORMAL);
	mvhline((int)spot.row, (int)spot.column, ' ' | base, (int)spot.width);
	attrset(base);
	while (*text && used < spot.skipped + spot.width) {
		if (!strncmp(text, "\033[", 2)) {
			attr_t style = take_style(display, &text);

			attrset(base == A_REVERSE ? base : base | style);
		} else {
			used += put_character(&spot, used, &text);
		}
	}
	return used - MIN(used, spot.skipped);
}

void display_end(struct display *display maybe_unused, size_t row, size_t column, bool is_prompt)
{
	curs_set(is_prompt);
	move((int)row, (int)column);
	refresh();
}

void display_forget(struct display *display maybe_unused)
{
	clearok(curscr, true);
}

static int translate(int key)
{
	static const int pairs[][2] = {
		{ ERR, PRESS_NONE },
		{ KEY_UP, PRESS_UP },
		{ KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },
		{ KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP },
		{ KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },
		{ KEY_END, PRESS_END },
		{ KEY_BTAB, PRESS_BACK_TAB },
		{ KEY_ENTER, PRESS_ENTER },
		{ '\r', PRESS_ENTER },
		{ KEY_BACKSPACE, PRESS_BACKSPACE },
		{ '\b', PRESS_BACKSPACE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		if (key == pairs[i][0])
			return pairs[i][1];
	}
	return key <= UINT8_MAX ? key : PRESS_NONE;
}

int display_key(struct display *display, const int fds[MAX_WATCHED_FDS], int timeout_ms)
{
	struct pollfd watched[1 + MAX_WATCHED_FDS] = { { fileno(display->keyboard), POLLIN, 0 } };
	struct timespec limit = { timeout_ms / 1000, timeout_ms % 1000 * (long)NS_PER_MS };
	sigset_t resizing, usual;
	int key, ready = 0;

	for (size_t i = 0; i < MAX_WATCHED_FDS; i++)
		watched[1 + i] = (struct pollfd){ fds[i], POLLIN, 0 };
	/* Otherwise a resize just before the wait would not end it. */
	sigemptyset(&resizing);
	sigaddset(&resizing, SIGWINCH);
	sigprocmask(SIG_BLOCK, &resizing, &usual);
	key = getch();
	if (key == ERR) {
		sigset_t all;

		sigfillset(&all);
		sigprocmask(SIG_BLOCK, &all, NULL);
		rescue.is_waiting = true;
		ready = ppoll(watched, ARRAY_SIZE(watched), timeout_ms < 0 ? NULL : &limit, &usual);
		rescue.is_waiting = false;
	}
	sigprocmask(SIG_SETMASK, &usual, NULL);
	if (watched[0].revents & (POLLHUP | POLLERR | POLLNVAL) && !rescue.stop_signal)
		rescue.stop_signal = SIGHUP;
	if (rescue.stop_signal)
		return PRESS_STOP;
	key = key == ERR ? getch() : key;
	return key == ERR && ready > 0 ? PRESS_DATA : translate(key);
}

#else

int display_check(const char *instead maybe_unused, struct error *err)
{
	return fail(
		err, ENOTSUP,
		"this build has no ncurses, which browse and top need; install libncurses-dev and build again");
}

struct display *display_open(struct error *err)
{
	display_check("", err);
	return NULL;
}

void display_rescue(void)
{
}

/* With no display to pass, the rest is never called. */

int display_close(struct display *display maybe_unused)
{
	return 0;
}

void display_begin(struct display *display maybe_unused, size_t *width, size_t *height)
{
	*width = *height = 0;
}

size_t display_put(struct display *display maybe_unused, struct spot spot maybe_unused,
		   const char *text maybe_unused)
{
	return 0;
}

void display_end(struct display *display maybe_unused, size_t row maybe_unused,
		 size_t column maybe_unused, bool is_prompt maybe_unused)
{
}

void display_forget(struct display *display maybe_unused)
{
}

int display_key(struct display *display maybe_unused, const int fds[MAX_WATCHED_FDS] maybe_unused,
		int timeout_ms maybe_unused)
{
	return PRESS_STOP;
}

#endif
