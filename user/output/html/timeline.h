/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_HTML_TIMELINE_H
#define OUTPUT_HTML_TIMELINE_H

#include "analyse/sched/occupancy.h"
#include "output/html/values.h"

/* The data of timeline.js: for each CPU, spans of bins that look alike. */
void html_timeline(struct json *json, const struct catalog *catalog, struct occupancy *occupancy);

#endif
