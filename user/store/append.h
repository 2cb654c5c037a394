/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_APPEND_H
#define STORE_APPEND_H

#include "model/catalog.h"
#include "store/output_file.h"

/* Where more runs join an existing recording. */
struct append_point {
	uint32_t run;
	uint32_t sequence;
	bool is_older_format;
};

/*
 * Check that the recording in @file has the counters of @catalog, and find where it ends. Nothing is
 * written; half a chunk at its end is marked for the next write to remove.
 */
int append_point_find(struct output_file *file, const struct catalog *catalog,
		      struct append_point *point, struct error *err);

#endif
