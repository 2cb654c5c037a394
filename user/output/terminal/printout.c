// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/terminal/printout.h"

#include "util/alloc.h"

const struct terminal *printout_begin(struct printout *printout, size_t width)
{
	printout_fini(printout);
	printout->terminal = (struct terminal){ alloc_stream(&printout->text, &printout->size),
						width, .colour = true };
	return &printout->terminal;
}

void printout_end(struct printout *printout)
{
	if (fclose(printout->terminal.file))
		memory_exhausted();
	for (char *rest = printout->text; rest && *rest;)
		vec_push(&printout->lines, strsep(&rest, "\n"));
}

void printout_of_table(struct printout *printout, const struct table *table, size_t width)
{
	table_write(table, FORMAT_TABLE, printout_begin(printout, width));
	printout_end(printout);
}

void printout_fini(struct printout *printout)
{
	vec_fini(&printout->lines);
	free(printout->text);
	printout->text = NULL;
}
