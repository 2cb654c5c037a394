/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_HTML_PAGE_H
#define OUTPUT_HTML_PAGE_H

/*
 * The HTML report: a page, its style and its scripts, around one JSON object. model.h is what the
 * scripts derive their figures from. Each part of the object has a budget, and gives up its smallest
 * details to stay within it, so that the file is under 10 MB. If it cannot be, none is written.
 */

#include <stdio.h>

#include "output/html/data.h"

struct html_report {
	struct sink *sink; /* give it the input's tagged events */
	const struct lookup_options *source; /* where source text is found; NULL leaves it out */
	struct html_embedded embedded; /* set by html_write() */

	/* Private. */
	struct occupancy occupancy;
	struct time_bins bins;
};

/* Without @narrows the page cannot be narrowed. The pointers must outlive it, and it must not move. */
void html_report_init(struct html_report *report, struct functions *functions,
		      const struct filter *filter, const struct flame_options *options,
		      bool narrows);
void html_report_fini(struct html_report *report);

/* @view must have chosen all of its columns, and have an empty tree. */
int html_write(FILE *out, struct html_report *report, struct flame_view *view, struct error *err);

#endif
