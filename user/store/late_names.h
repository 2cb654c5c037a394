/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_LATE_NAMES_H
#define STORE_LATE_NAMES_H

/*
 * A JIT compiler may list its code only as it exits, so a recording has those names at the end of the
 * run. Filters, timelines and dumps need them from the first sample, so the reader looks ahead.
 */

#include "store/table_reader.h"
#include "util/stream.h"

/* A zeroed one has not looked yet. */
struct late_names {
	struct map frames; /* the catalog's named frame, by first run and the file's id */
	bool has_looked;
};

/* Name the frames that @tables has defined, from the file's id @first on. A pipe is left alone. */
void late_names_apply(struct late_names *late, const struct stream *stream,
		      struct table_reader *tables, size_t first);

void late_names_fini(struct late_names *late);

#endif
