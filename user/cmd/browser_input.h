/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_BROWSER_INPUT_H
#define CMD_BROWSER_INPUT_H

/* What browse and top share: their options, and reading an open input anew for each question. */

#include "cmd/reader.h"
#include "output/terminal/browser.h"

/* Zero it, and set ->source's members. */
struct browser_input {
	struct browser_source source;
	struct browsing browsing;
	struct reader_options options;
	text_vec definitions; /* of metrics */
	text_vec selected; /* lists of metrics */
	bool filters_callers; /* --module and --function look at those too, as under --children */
	struct input input; /* seekable */

	/* If set, it may change a new snapshot, before the metrics are added. */
	void (*adjust)(struct browser_input *input, struct snapshot *snapshot);
};

#define browser_input_of(pointer) container_of(pointer, struct browser_input, source)

void browser_input_fini(struct browser_input *input);

/* Its target is a struct browser_input. */
extern const struct option_spec browser_specs[];

/* A copy of the value, to be freed, into a char *. */
option_setter option_owned_text;

/* For ->source.read. */
struct snapshot *browser_input_read(struct browser_source *source, const narrowing_vec *narrowings,
				    enum row_key key, struct error *err);

/* For such a snapshot: load the debug information now, with progress on a terminal. */
void browser_input_find_names(struct snapshot *snapshot);

/* ->input beside @base, which is open and seekable too. NULL with @err set. */
struct snapshot *browser_input_compare(struct browser_input *input, const narrowing_vec *narrowings,
				       const struct input *base, struct error *err);

#endif
