/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HISTORY_FOLDER_H
#define HISTORY_FOLDER_H

/*
 * A history on disk: a folder for each benchmark, and in it a file for each result. A file appears
 * whole under a name of its own, and never changes. So writers need no lock, and git no merging.
 */

#include "history/result.h"
#include "model/warnings.h"
#include "util/error.h"

/* A zeroed one is empty. */
struct history {
	struct strings texts;
	vec_of(struct result) results; /* in no order */
	warning_vec warnings;
};

void history_fini(struct history *history);

/* Read the results in @path. A bad file is left out with a warning. Fails if none is left. */
int history_load(struct history *history, const char *path, struct error *err);

/*
 * Store @result in @path, which is created if need be, and set its ->added_ns. Returns 1 if it
 * supersedes a result with the same label, else 0; or a failure.
 */
int history_store(const char *path, struct result *result, struct error *err);

#endif
