// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a recording as report, info and dump do. An input without the file's header is taken as the
 * contents of chunks, and framed here: a mutation could never get past their checksums.
 */
#include "analyse/views/cautions.h"
#include "analyse/views/stack_quality.h"
#include "analyse/ledger/tagger.h"
#include "../lib/memory_input.h"
#include "output/dump.h"
#include "output/locks.h"
#include "output/report.h"
#include "store/chunk.h"
#include "store/reader.h"
#include "util/scope.h"

#define CHUNK_SEPARATOR "NEXT"
#define SEPARATOR_SIZE 4

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct observers {
	struct sink sink;
	struct stack_quality quality;
	struct dump dump;
};

static int observe(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct observers *observers = container_of(sink, struct observers, sink);

	sink_take(&observers->quality.sink, events, count, err);
	return sink_take(&observers->dump.sink, events, count, err);
}

/* An empty piece between separators stands for a missing chunk. */
static void frame_chunks(const uint8_t *data, size_t size, byte_vec *file)
{
	static ZSTD_CCtx *compressor;
	scoped(chunk_body_fini) struct chunk_body body = { 0 };
	struct error err;

	if (!compressor)
		compressor = chunk_compressor_new();
	file_header_put(file);
	for (size_t at = 0, sequence = 0; at < size; sequence++) {
		const uint8_t *end = memmem(data + at, size - at, CHUNK_SEPARATOR, SEPARATOR_SIZE);
		size_t length = end ? (size_t)(end - data) - at : size - at;

		vec_append(&body.bytes, data + at, length);
		if (length)
			chunk_put(compressor, sequence, &body, file, &err);
		at += length + SEPARATOR_SIZE;
	}
}

static void write_report(const struct profile *profile, FILE *out)
{
	const struct grouping grouping = {
		{ KEY_FUNCTION, KEY_THREAD, KEY_CPU, KEY_REGION, KEY_CONTEXT }, 5, true
	};
	warning_vec cautions = { 0 };
	metric_vec metrics;
	struct error err;
	struct rows rows;
	struct report report = { .rows = &rows, .metrics = &metrics, .cautions = &cautions };

	if (rows_init(&rows, profile, &grouping, &err) < 0) {
		rows_fini(&rows);
		return;
	}
	metrics_init(&metrics, profile->catalog, NULL, &err);
	profile_cautions(profile, &cautions);
	report.shown = MIN(rows.all.count, 3);
	report_write_table(&report, FORMAT_TABLE, &(struct terminal){ out, 80, false });
	report_write_json(&report, out);
	warnings_fini(&cautions);
	metrics_fini(&metrics);
	rows_fini(&rows);
}

static void read_recording(const uint8_t *data, size_t size, FILE *out)
{
	struct observers observers = { .sink.take = observe };
	struct functions functions;
	struct locks locks = { .functions = &functions };
	const struct profile_options options = { .stacks = true,
						 .cpus = true,
						 .wakers = true,
						 .observer = &observers.sink,
						 .lock_wait = locks_add,
						 .argument = &locks };
	struct catalog catalog;
	struct profile *profile;
	struct filter filter;
	struct tagger tagger;
	struct error err;

	catalog_init(&catalog);
	filter_init(&filter, NULL, &catalog);
	functions_init(&functions, &catalog, NULL);
	stack_quality_init(&observers.quality, &catalog, &filter);
	dump_init(&observers.dump, &functions, &filter, size % 2, out);
	profile = profile_new(&functions, &filter, &options);
	tagger_init(&tagger, &catalog, &filter, &profile->sink);
	if (input_read_memory(&recording_format, data, size,
			      &(struct source_options){ .wants_named = true }, &catalog,
			      &tagger.sink, &err) == 0) {
		write_report(profile, out);
		locks_sort(&locks, LOCKS_BY_TOTAL);
		locks_write(&locks, 3, &(warning_vec){ 0 }, FORMAT_TABLE,
			    &(struct terminal){ out, 80, false });
	}
	tagger_fini(&tagger);
	profile_free(profile);
	locks_fini(&locks);
	dump_fini(&observers.dump);
	stack_quality_fini(&observers.quality);
	functions_fini(&functions);
	catalog_fini(&catalog);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_vec byte_vec file = { 0 };
	static FILE *nowhere;

	if (!nowhere)
		nowhere = fopen("/dev/null", "w");
	if (size && file_header_detect(data, size))
		vec_append(&file, data, size);
	else
		frame_chunks(data, size, &file);
	read_recording(file.items, file.count, nowhere);
	return 0;
}
