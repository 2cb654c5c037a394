/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BENCH_PROGRAM_H
#define BENCH_PROGRAM_H

/* The samples and mappings of the busiest process in a raw file ("record --save-raw") of one counter. */

#include "live/packet.h"
#include "live/perf_records.h"
#include "util/vec.h"

struct sample {
	uint32_t pid;
	size_t at; /* in the program's sample_bytes: a SAMPLE record, then those of its stack */
	size_t size;
};

struct program {
	byte_vec file;
	const struct run_begin *begin;
	byte_vec sample_bytes;
	vec_of(struct sample) samples;
	vec_of(const struct perf_mmap2 *) mappings;
	uint32_t pid;
};

/* @program starts zeroed. This ends the process on a failure. */
void program_load(struct program *program, const char *path);

#endif
