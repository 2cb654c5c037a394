/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_INPUT_H
#define IMPORT_INPUT_H

/*
 * Opens the files that a reader command was given, finds their format from their first bytes, and
 * has that format send its events to a sink. A format is a struct source_format: our own recording
 * is in store/, and each other tool's has a folder here, whose main header shows how its parts fit:
 * aspt/rows.h, perf/file.h, xctrace/tables.h and xentrace/records.h.
 */

#include "model/source.h"

struct input {
	const struct source_format *format;
	vec_of(struct stream) streams;
	text_vec made_paths; /* paths inside folders, which the streams borrow */
};

/* @paths must outlive @input. Close it whether or not this fails. */
int input_open(struct input *input, const char *const *paths, size_t count, struct error *err);
void input_close(struct input *input);

/* A second reader of @of, whose streams must be seekable, and must outlive it. */
void input_open_view(struct input *view, const struct input *of);

/* Send every event to @sink, inside runs. */
int input_read(struct input *input, const struct source_options *options, struct catalog *catalog,
	       struct sink *sink, struct error *err);

/* Whether the folder @path is a single input: one that perf made, or an Instruments bundle. */
bool input_is_one_folder(const char *path);

#endif
