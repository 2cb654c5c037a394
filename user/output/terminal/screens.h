/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TERMINAL_SCREENS_H
#define OUTPUT_TERMINAL_SCREENS_H

/* The kinds of screen. A new one does its work, and may fail, in its first update. */

#include "output/terminal/screen.h"

/* report's table. Choosing a row that is no function narrows everything to it. */
struct screen *rows_screen_new(struct browsing *browsing, enum row_key key);

/* diff's table. */
struct screen *changes_screen_new(struct browsing *browsing);

/* The name under its cursor, as annotate takes it, to be freed; NULL for another kind of screen. */
char *changes_screen_function(const struct screen *screen);

/* The callers and callees of @function; or if that is 0, the whole tree. */
struct screen *tree_screen_new(struct screen *parent, uint32_t function);

struct screen *flame_screen_new(struct screen *parent);

/* annotate's lines and instructions. */
struct screen *code_screen_new(struct screen *parent, uint32_t function);

/* A menu of the counters and metrics. */
struct screen *measures_screen_new(struct screen *parent);

/* Pages of text: annotate --base, the keys, and the warnings. */
struct screen *code_pair_screen_new(struct screen *parent, const char *function);
struct screen *help_screen_new(struct screen *parent);
struct screen *warnings_screen_new(struct screen *parent);

#endif
