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

#define browser_input_of(pointer)                                                                  \
	container_of((struct browser_source *)(pointer), struct browser_input, source)

void browser_input_fini(struct browser_input *input);

/* Its target is a struct browser_input. */
extern const struct option_spec browser_specs[];

/* A copy of the value, to be freed, into a char *. */
option_setter option_owned_text;

/* ->input, for ->source.read. NULL with @err set, as from the next. */
struct snapshot *browser_input_read(struct browser_input *input, struct reading *reading,
				    struct error *err);

/* ->input beside @base, which is open and seekable too. */
struct snapshot *browser_input_compare(struct browser_input *input, struct reading *reading,
				       const struct input *base, struct error *err);

#endif
