/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_HTML_DATA_H
#define OUTPUT_HTML_DATA_H

/* The page's JSON object: a writer for each of its parts, and what they share. */

#include "analyse/sched/occupancy.h"
#include "output/html/model.h"

/* The machine, warnings, counters, ratios and the ledger. */
void html_summary(struct json *json, const struct html_model *model);

/* The nodes in preorder, their functions and lines, and the places: what fits in @most_bytes. */
int html_tree(struct json *json, struct html_model *model, size_t most_bytes, struct error *err);

/* After html_tree(): the counts and weights by thread and time that fit. It may widen @bins. */
void html_narrowing(struct json *json, struct html_model *model, struct time_bins *bins,
		    size_t most_bytes);

struct html_embedded {
	vec_of(char *) paths; /* of the files that were read; to be freed */
	size_t lines;
};

/* After html_tree(): the text around the costliest lines. */
void html_source(struct json *json, struct html_model *model, const struct lookup_options *lookup,
		 size_t most_bytes, struct html_embedded *out);

/* The table of contexts, if the input has any. */
int html_contexts(struct json *json, const struct flame_view *view, struct error *err);

/* For each CPU, spans of bins that look alike. */
void html_timeline(struct json *json, const struct catalog *catalog, struct occupancy *occupancy);

/* A string with its control characters spelled out, and cut if it is very long. NULL gives null. */
void html_text(struct json *json, const char *key, const char *text);

void html_texts(struct json *json, const char *key, const warning_vec *texts);

/* A JSON object that is written to memory, so that it can be dropped if it is too large. */
struct html_draft {
	struct json json;
	char *text;
	size_t size;
};

/* It must not move. */
void html_draft_init(struct html_draft *draft);
void html_draft_fini(struct html_draft *draft);
size_t html_draft_size(struct html_draft *draft);

/* End the object, and write it as @json's member @key. */
void html_draft_keep(struct html_draft *draft, struct json *json, const char *key);

#endif
