/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_RECORDS_H
#define IMPORT_PERF_RECORDS_H

/* The records of one data file, in file order, with compressed ones expanded. */

#include <zstd.h>

#include "import/perf/file.h"

struct perf_record {
	uint32_t type;
	uint16_t misc;
	bool was_compressed;
	uint64_t offset; /* in the file; of the compressed record, for one that was in it */
	uint64_t bytes_read; /* from all the data files, up to and with it; set by the pass */
	struct bytes body; /* after the header; for TRACING_DATA, the data that follows it */

	/* AUXTRACE: where the data that follows is, and how much of it the file holds. */
	uint64_t data_offset;
	uint64_t data_size;
};

enum perf_ending {
	ENDING_WHOLE,
	ENDING_CUT,
	ENDING_BAD_SIZE,
	ENDING_BAD_COMPRESSION
};

struct perf_records {
	/* Once there are no more: why, and the offset of the first record that was not whole. */
	enum perf_ending ending;
	uint64_t ending_offset;

	/* Private. */
	const struct perf_file *file;
	struct stream *stream;
	uint64_t end;
	ZSTD_DStream *decompressor;
	ZSTD_inBuffer input;
	uint64_t input_offset;
	bool output_pending;
	byte_vec expanded;
	size_t expanded_at;
	uint8_t aux_body[40];
};

/* Read @stream, which must outlive @records, from @start to @end (UINT64_MAX: to its end). */
void perf_records_init(struct perf_records *records, const struct perf_file *file,
		       struct stream *stream, uint64_t start, uint64_t end);
void perf_records_fini(struct perf_records *records);

/* Borrow the next record, valid until the next call. False when there are no more. */
bool perf_records_next(struct perf_records *records, struct perf_record *out);

#endif
