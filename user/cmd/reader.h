/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_READER_H
#define CMD_READER_H

/*
 * What every reader command does: open the input, and send its events, unwound and tagged, to an
 * analysis. A command goes:
 *
 *	auto_reader struct reader reader = { 0 };
 *
 *	options_parse(..., { own options, READER_OPTION_GROUPS(&reader.options) }, ...);
 *	reader_open(&reader, err);
 *	reader_profile(...) or reader_run(...);
 *	destination_open(&destination, reader.options.output, ...);
 */

#include "analyse/views/cautions.h"
#include "cmd/destination.h"
#include "cmd/progress_line.h"
#include "cmd/reader_options.h"

struct reader {
	struct reader_options options;
	struct input input;
	struct catalog catalog;
	struct filter filter;
	struct elf_files *files;
	struct symbolizer *symbolizer;
	struct functions functions;
	bool is_quiet; /* no warnings, for a first look at what will be read again */
	bool keeps_warnings; /* in the catalog, until it closes: for an output that repeats them */
	bool no_progress; /* for a command that writes while it reads */
	struct progress_line progress;
};

/*
 * Open what ->options names, and detect its format, unless ->input is open already. Refuses an output
 * that is also an input.
 */
int reader_open(struct reader *reader, struct error *err);

/* Prints any warnings that are left, and frees the options too. */
void reader_close(struct reader *reader);

#define auto_reader __attribute__((cleanup(reader_close)))

/*
 * Send all events to @consumer; those that the filters keep have tags.selected. Prints the input's
 * warnings, and which filter left nothing selected. A filter on what the input lacks is a failure.
 */
int reader_run(struct reader *reader, struct sink *consumer, struct error *err);

/* The same, for a @consumer that applies @code_filter. reader_run() refuses those options. */
int reader_run_stacks(struct reader *reader, struct sink *consumer,
		      const struct code_filter *code_filter, struct error *err);

/* Fails if there is a --module, --function or --no-kernel, which do not apply to @what. */
int reader_refuse_code_filters(const struct reader *reader, const char *what, struct error *err);

/*
 * Read the input into a new profile, which the caller frees. An input with no samples and no
 * counters is a failure. Returns NULL with @err set.
 */
struct profile *reader_profile(struct reader *reader, const struct profile_options *options,
			       struct error *err);

/* Read the input, and add to @out each binary with a frame in a selected stack, by path. */
int reader_binaries(struct reader *reader, id_vec *out, struct error *err);

/* The first input's name, for messages. */
const char *reader_name(const struct reader *reader);

#endif
