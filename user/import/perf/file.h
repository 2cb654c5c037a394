/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_FILE_H
#define IMPORT_PERF_FILE_H

/*
 * Reads the recordings of perf and simpleperf. A record goes through these parts in turn:
 *
 *	records, fields	cut a data file into records, expand compressed ones, and find their fields
 *	pass		interleaves the data files, and notes damage
 *	order		holds records back until they are in time order, guided by survey
 *	translator	makes events, with samples, stacks and switches, and gives them to emitter
 *
 * import.c drives them. The aux_* files find, decode and merge in the hardware's own traces.
 *
 * struct perf_file holds what a file says of its events, binaries and machine (see features.h).
 * That is in sections of the file or, in pipe mode, in records ahead of the data.
 */

#include "import/perf/attrs.h"
#include "import/perf/tracepoints.h"
#include "model/source.h"

extern const struct source_format perf_format, spe_format;

#define MAX_FEATURE_SIZE (64 << 20)
#define PERF_KERNEL_NAME "[kernel.kallsyms]"
#define PERF_FACT_MACHINE "machine" /* as uname has it */

struct perf_file {
	struct stream *stream;
	struct catalog *catalog;
	bool big_endian;
	uint64_t data_start;
	uint64_t data_end; /* UINT64_MAX when the data runs to the end of the input */
	vec_of(struct stream) parts; /* data.0 and so on, of "perf record --threads" */

	struct perf_attrs attrs;
	id_vec names_by_position; /* of events without ids, which a pipe may name early */
	struct tracepoints tracepoints;
	vec_of(struct build_id) build_ids;
	struct map build_id_by_path; /* from a string to an index, plus one */
	uint32_t aux_pmu; /* the type of the event that writes AUX data, once it is known; or 0 */
	bool lacks_preemption_flag; /* in its switch records: the kernel is older than 4.17 */
	bool counters_declared; /* its events are in the catalog */
	bool has_feature_record[FEATURE_BITS];
	bool features_cut; /* the sections after the data are missing, or some are */
};

bool perf_file_detect(const uint8_t *head, size_t size);

/* Read the header. @stream and @catalog must outlive @file, which needs closing even on failure. */
int perf_file_open(struct perf_file *file, struct stream *stream, struct catalog *catalog,
		   struct error *err);
void perf_file_close(struct perf_file *file);

/* A reader in the file's byte order. */
static inline struct bytes perf_file_bytes(const struct perf_file *file, const void *data,
					   size_t size)
{
	struct bytes bytes = bytes_over(data, size);

	bytes.big_endian = file->big_endian;
	return bytes;
}

#endif
