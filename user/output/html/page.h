/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_HTML_PAGE_H
#define OUTPUT_HTML_PAGE_H

/*
 * The HTML report: a page, its style and its scripts, around one JSON object. Each of this folder's
 * other C files writes the members that one script draws, and leaves out its smallest details so
 * that the file stays under 10 MB.
 */

#include <stdio.h>

#include "analyse/sched/occupancy.h"
#include "output/flame_view.h"

/* Unless it is differential, the view's first measure must be samples, and one of time the last. */
int html_write(FILE *out, const struct flame_view *view, struct occupancy *occupancy,
	       struct error *err);

#endif
