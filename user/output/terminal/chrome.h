/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TERMINAL_CHROME_H
#define OUTPUT_TERMINAL_CHROME_H

/* What surrounds every screen: the title above it, and the warnings and the last line below. */

#include "output/terminal/screen.h"

struct chrome {
	struct display *display;
	size_t shift; /* the columns that are scrolled off to the left */
	bool is_frozen;
	bool may_scroll; /* further to the right, by the last drawing */

	/* Private. */
	size_t width, height;
};

void chrome_draw(struct chrome *chrome, struct screen *screen);

/* Put @text in the last line, and leave the rest as it is. A prompt has the cursor after it. */
void chrome_show_line(struct chrome *chrome, const char *text, bool is_prompt);

#endif
