/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_AUX_INDEX_H
#define IMPORT_PERF_AUX_INDEX_H

/*
 * Where the bytes of each AUX stream are in the file. The kernel announces ranges of a stream in
 * AUX records; perf stores the bytes, padded and in chunks of its own choosing, after AUXTRACE
 * records. Either may come first, and either may be lost.
 */

#include "import/perf/fields.h"

enum aux_type {
	AUX_UNKNOWN = 0,
	AUX_INTEL_PT = 1,
	AUX_CORESIGHT = 3,
	AUX_ARM_SPE = 4
};

/* An announcement (AUX), a chunk (AUXTRACE), or a piece: the bytes that the two have in common. */
struct aux_range {
	uint64_t offset; /* in the stream */
	uint64_t size;
	uint64_t file_offset; /* of the bytes; of an announcement, its place among the records */
	uint64_t time_ns; /* of the announcement; or TIME_UNKNOWN */
	int32_t cpu;
	int32_t tid;
	uint8_t flags; /* the announcement's */
	uint8_t clock_top; /* the top byte of the hardware's clock when the chunk was stored */
	bool after_gap; /* a piece that does not continue the one before it */
};

typedef vec_of(struct aux_range) aux_range_vec;

struct aux_stream {
	int32_t cpu; /* a stream belongs to a CPU or to a thread; the other is unknown */
	int32_t tid;
	aux_range_vec pieces;

	uint64_t bytes;
	uint64_t missing_bytes; /* announced, but not in the file */
	uint64_t repeated_bytes; /* stored more than once, and taken once */
	uint64_t truncated; /* times that the buffer filled and the hardware stopped */
	uint64_t collisions;
	uint64_t gaps;
};

/* How the hardware's clock, as AUX data has it, maps to the clock of perf's records. */
struct time_conv {
	uint64_t shift;
	uint64_t multiplier;
	uint64_t zero;
	uint64_t cycles; /* with the mask: for a counter of less than 64 bits */
	uint64_t mask;
	bool is_short;
	bool is_usable;
};

/* A zeroed one is empty. */
struct aux_index {
	uint32_t type; /* enum aux_type, or another of perf's */
	struct time_conv time_conv;
	vec_of(struct aux_stream) streams; /* by CPU, then by thread */

	/* Private. */
	aux_range_vec announcements;
	aux_range_vec chunks;
};

void aux_index_fini(struct aux_index *index);

/* Take in @record if it is about AUX data. */
void aux_index_add(struct aux_index *index, struct perf_file *file,
		   const struct perf_record *record, const struct perf_fields *fields);

/* After the last record: make the streams. Fails only past the limit on streams. */
int aux_index_complete(struct aux_index *index, const struct perf_file *file, struct error *err);

const char *aux_type_name(uint32_t type);

#endif
