/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_GMON_H
#define OUTPUT_GMON_H

/* A profile as gprof's input: for each binary, a histogram of addresses and its call arcs. */

#include <stdio.h>

#include "analyse/views/measure.h"
#include "analyse/views/recursion.h"

struct gmon_bin {
	uint64_t address;
	uint64_t value;
};

struct gmon_arc {
	uint64_t caller;
	uint64_t callee;
	uint64_t value; /* of the stacks that have this call: calls themselves are not counted */
	size_t last_entry;
};

struct gmon_file {
	uint32_t binary; /* the first of those with its build id */
	const char *id; /* that build id, or "unknown-N" */
	uint64_t total;
	vec_of(struct gmon_bin) bins;
	vec_of(struct gmon_arc) arcs;
};

struct gmon {
	const struct measure *measure;
	vec_of(struct gmon_file) files;
	uint64_t unplaced; /* what is in no file: unsampled counts, JIT code, bare names */

	/* Private. */
	struct strings ids; /* in the order of the files */
	id_vec file_of_binary; /* an index plus one, as in the next two */
	id_vec bin_of_frame;
	struct map arc_ids;
	struct recursion recursion;
};

/* @measure must outlive it. */
int gmon_init(struct gmon *gmon, const struct measure *measure, struct error *err);
void gmon_fini(struct gmon *gmon);

void gmon_write(FILE *out, const struct gmon *gmon, const struct gmon_file *file);

#endif
