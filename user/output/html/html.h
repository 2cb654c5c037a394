/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_HTML_HTML_H
#define OUTPUT_HTML_HTML_H

#include <stdio.h>

#include "analyse/sched/occupancy.h"
#include "output/flame_view.h"

/*
 * The report as one file of bounded size. Unless it is differential, the view's first measure must
 * be samples, and one of time must come last.
 */
void html_write(FILE *out, const struct flame_view *view, struct occupancy *occupancy);

#endif
