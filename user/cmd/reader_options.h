/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_READER_OPTIONS_H
#define CMD_READER_OPTIONS_H

/* The options that every reader command takes. */

#include "analyse/ledger/filter.h"
#include "analyse/views/grouping.h"
#include "cmd/options.h"
#include "elf/symbols/files.h"
#include "model/source.h"
#include "unwind/unwinder.h"

#define DEFAULT_RECORDING "pmc.data"
#define DEFAULT_TOP 25

/* A zeroed one reads the default recording, whole. */
struct reader_options {
	text_vec inputs;
	const char *output;
	struct source_options source;
	struct filter_options filter;
	struct lookup_options lookup;
	const struct unwinder *unwinder; /* NULL for the default */
	bool trusts_frame_pointers;
	bool is_copy; /* its filters and lookups are borrowed */
};

void reader_options_fini(struct reader_options *options);

/* The same filters and lookups, for another input. @options must outlive @out. */
void reader_options_copy(const struct reader_options *options, const char *input,
			 struct reader_options *out);

/* All three take a struct reader_options as their target. */
extern const struct option_spec reader_input_specs[];
extern const struct option_spec reader_filter_specs[];
extern const struct option_spec reader_lookup_specs[];

/* For the end of a command's array of option groups. */
#define READER_OPTION_GROUPS(options)                                                              \
	(struct option_group){ "Input and output", reader_input_specs, options },                  \
		(struct option_group){ "Filters", reader_filter_specs, options },                  \
		(struct option_group)                                                              \
	{                                                                                          \
		"Finding binaries", reader_lookup_specs, options                                   \
	}

/* --by KEY[,KEY...] into a struct grouping. It replaces the keys that were there. */
option_setter option_grouping;

/* --unwinder NAME into a const struct unwinder *, which is NULL for the default. */
option_setter option_unwinder;

/* --call-graph MODE into a bool: whether frame pointers are to be trusted. */
option_setter option_call_graph;

#endif
