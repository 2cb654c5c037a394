/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TERMINAL_PRINTOUT_H
#define OUTPUT_TERMINAL_PRINTOUT_H

/* What a command would print, caught as lines. So a screen has the same cells as the command. */

#include "output/table.h"

/* A zeroed one is empty. */
struct printout {
	text_vec lines; /* escaped, and with the codes of their styles */
	struct terminal terminal;

	/* Private. */
	char *text;
	size_t size;
};

/* Drop the lines, and return where to write new ones. printout_end() must follow. */
const struct terminal *printout_begin(struct printout *printout, size_t width);
void printout_end(struct printout *printout);

/* Both at once: the titles of @table, and then a line for each row. */
void printout_of_table(struct printout *printout, const struct table *table, size_t width);

void printout_fini(struct printout *printout);

#define auto_printout __attribute__((cleanup(printout_fini)))

#endif
