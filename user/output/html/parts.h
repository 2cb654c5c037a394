/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_HTML_PARTS_H
#define OUTPUT_HTML_PARTS_H

/* The members of the JSON object that the page's scripts draw from. */

#include "output/html/html.h"
#include "output/json.h"

/* Each part leaves out its smallest details to keep the file under 10 MB. */
#define TREE_BUDGET_BYTES 4500000
#define FUNCTIONS_BUDGET_BYTES 1500000
#define TIMELINE_BUDGET_BINS 100000

void html_summary(struct json *json, const struct flame_view *view);
void html_tree(struct json *json, const struct flame_view *view);
void html_functions(struct json *json, const struct flame_view *view);
void html_timeline(struct json *json, const struct catalog *catalog, struct occupancy *occupancy);

/* A string with its control characters spelled out, and cut if it is very long. NULL gives null. */
void html_text(struct json *json, const char *key, const char *text);

/* At least the bytes that html_text() writes. */
size_t html_text_size(const char *text);

/* The most bytes that json_real() writes for @value, with a comma. */
size_t html_number_size(double value);

#endif
