/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_PASS_H
#define IMPORT_PERF_PASS_H

/*
 * One pass over all the records of a recording, with their fields read. The data files of a folder
 * are interleaved by time. Every pass gives the same records in the same order.
 */

#include "import/perf/fields.h"

struct perf_part {
	struct stream *stream;
	struct stream view; /* of a seekable one, so that each pass has its own position */
	struct perf_records records;
	uint64_t time_ns; /* of its latest record */
	bool ended;
};

struct perf_pass {
	uint64_t position; /* how many records it has given */
	uint64_t damaged; /* how many it has skipped, because their fields make no sense */
	uint64_t first_damaged_offset;

	/* Private. */
	struct perf_file *file;
	struct perf_part *parts;
	size_t part_count;
	uint64_t bytes_read;
};

/* A pipe allows only one pass; a seekable file any number, also at once. */
void perf_pass_init(struct perf_pass *pass, struct perf_file *file);
void perf_pass_fini(struct perf_pass *pass);

/*
 * Borrow the next record, valid until the next call.
 * Returns 1, 0 at the end, or a failure when compressed records expand past a limit.
 */
int perf_pass_next(struct perf_pass *pass, struct perf_record *record, struct perf_fields *fields,
		   struct error *err);

/*
 * Fail if @record was compressed, and brings the @amount of @what to more than @per_byte for each
 * of the @bytes that they came from. The file's size has no say, so a pipe gives the same outcome.
 */
int perf_pass_check_expansion(const struct perf_pass *pass, const struct perf_record *record,
			      uint64_t amount, uint64_t bytes, unsigned int per_byte,
			      const char *what, struct error *err);

void perf_pass_count_damaged(struct perf_pass *pass, const struct perf_record *record);

/* After the last record: put what was cut or damaged into the catalog, and warn of it. */
void perf_pass_report(const struct perf_pass *pass);

#endif
