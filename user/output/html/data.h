/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_HTML_DATA_H
#define OUTPUT_HTML_DATA_H

/* The page's JSON object: a writer for the members of each script, and what they share. */

#include "analyse/sched/occupancy.h"
#include "output/flame_view.h"
#include "output/json.h"

/* The data of summary.js: the machine, warnings, totals, ratios and the ledger. */
void html_summary(struct json *json, const struct flame_view *view);

/* The data of flame.js: the widest nodes, in preorder, and their frames. */
void html_tree(struct json *json, const struct flame_view *view);

/* The data of functions.js: the costliest functions with their hot lines, or those that changed. */
int html_functions(struct json *json, const struct flame_view *view, struct error *err);

/* The data of contexts.js, if the input has contexts. */
int html_contexts(struct json *json, const struct flame_view *view, struct error *err);

/* In a differential view: the matching's index for the counter of @column. */
size_t html_matched_index(const struct flame_view *view, size_t column);

/* The data of timeline.js: for each CPU, spans of bins that look alike. */
void html_timeline(struct json *json, const struct catalog *catalog, struct occupancy *occupancy);

/* A string with its control characters spelled out, and cut if it is very long. NULL gives null. */
void html_text(struct json *json, const char *key, const char *text);

/* At least the bytes that html_text() writes. */
size_t html_text_size(const char *text);

/* The most bytes that json_real() writes for @value, with a comma. */
size_t html_number_size(double value);

#endif
