/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TERMINAL_DISPLAY_H
#define OUTPUT_TERMINAL_DISPLAY_H

/* The terminal as a grid of characters and a source of keys. Only display.c knows ncurses. */

#include "util/error.h"

/* A key is one of these, or a byte. */
enum key_press {
	PRESS_DATA = -2, /* only a descriptor that is watched has become readable */
	PRESS_NONE = -1, /* something else happened: draw again */
	PRESS_TAB = '\t',
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 27,
	PRESS_BACKSPACE = 127,
	PRESS_UP = 256,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_STOP /* a signal asks us to end, or the terminal has gone */
};

#define PRESS_CONTROL(letter) ((letter)&0x1f)

enum emphasis {
	EMPHASIS_NONE,
	EMPHASIS_BOLD,
	EMPHASIS_REVERSE
};

/* Where a text goes. It is cut or padded to fit. */
struct spot {
	size_t row, column, width;
	size_t skipped; /* columns of the text's start that are left out */
	enum emphasis emphasis;
};

#define MAX_WATCHED_FDS 3

struct display;

/* Fails, naming @instead as the command to use, unless a display could be opened. */
int display_check(const char *instead, struct error *err);

/* There is at most one. Until it is closed, a fatal signal first restores the terminal. */
struct display *display_open(struct error *err);

/* Returns the signal behind PRESS_STOP, or 0. */
int display_close(struct display *display);

/* Restore the terminal just before the program dies. Safe in a signal handler, and with no display. */
void display_rescue(void);

/* Start a blank frame, and get its size. */
void display_begin(struct display *display, size_t *width, size_t *height);

/*
 * @text may have text_set_style()'s codes, so any name in it must be escaped already. Returns the
 * columns of the spot that it fills.
 */
size_t display_put(struct display *display, struct spot spot, const char *text);

/* Show the frame. The cursor is visible only at a prompt. */
void display_end(struct display *display, size_t row, size_t column, bool is_prompt);

/* Something else has written to the terminal, so the next frame is to be sent whole. */
void display_forget(struct display *display);

/* The next key, or PRESS_NONE after @timeout_ms (-1: never). It watches @fds, of which -1 is none. */
int display_key(struct display *display, const int fds[MAX_WATCHED_FDS], int timeout_ms);

#endif
