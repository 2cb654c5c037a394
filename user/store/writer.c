// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/writer.h"

#include "store/append.h"
#include "store/chunk.h"
#include "store/event_writer.h"
#include "store/meter_record.h"
#include "store/run_record.h"
#include "util/alloc.h"

struct writer {
	struct sink sink;
	struct catalog *catalog;
	struct output_file file;
	ZSTD_CCtx *compressor;
	struct table_writer tables;
	struct event_writer events;
	struct chunk_position position;
	uint32_t sequence;
	bool in_run;
	bool has_written;
	bool has_failed;
	bool is_older_format; /* the file that is appended to */
	bool describes_machine; /* the next chunk does */
	struct chunk_body body;
	byte_vec output;
};

/* Each format's chunks are valid in the next, so only the header of an older file has to change. */
static int raise_version(struct writer *writer, struct error *err)
{
	const uint32_t version = htole32(RECORDING_VERSION);

	if (!writer->is_older_format)
		return 0;
	writer->is_older_format = false;
	return output_file_patch(&writer->file, FILE_VERSION_OFFSET, &version, sizeof(version),
				 err);
}

static int write_chunk(struct writer *writer, struct error *err)
{
	if (writer->has_failed) {
		chunk_body_fini(&writer->body);
		return fail(err, EIO, "cannot go on with %s after a failed write",
			    writer->file.path);
	}
	writer->output.count = 0;
	if (!writer->file.size)
		file_header_put(&writer->output);
	writer->has_failed = raise_version(writer, err) < 0 ||
			     chunk_put(writer->compressor, writer->sequence++, &writer->body,
				       &writer->output, err) < 0 ||
			     output_file_write(&writer->file, &writer->output, err) < 0;
	writer->has_written = true;
	return writer->has_failed ? error_result(err) : 0;
}

/* A run's first and last chunks are all that a short recording has, and their cost does not grow. */
static size_t least_coded_bytes(enum table_kind table, bool is_first_or_last)
{
	if (is_first_or_last)
		return CODE_AT_ALL_BYTES;
	return table == TABLE_SYMBOLS || table == TABLE_FRAMES ? CODE_NOISE_BYTES :
								 CODE_REPEATS_BYTES;
}

static int flush(struct writer *writer, bool ends_run, struct error *err)
{
	auto_vec byte_vec late_names = { 0 };
	struct chunk_body *body = &writer->body;
	byte_vec *out = &body->bytes;

	if (ends_run)
		table_writer_late_names(&writer->tables, &late_names);
	run_record_put(writer->catalog, &writer->position, out);
	meters_record_put(&writer->catalog->meters, out);
	if (writer->describes_machine || ends_run)
		machine_records_put(writer->catalog, out);
	for (size_t i = 0; i < TABLE_KIND_COUNT; i++) {
		const struct written_table *table = &writer->tables.tables[i];

		writer->position.table_sizes[i] = table->size;
		if (table->pending.count)
			put_record(out, RECORD_TABLES + i, &table->pending);
		chunk_body_end_part(body,
				    least_coded_bytes(i, writer->describes_machine || ends_run));
	}
	if (late_names.count)
		put_record(out, RECORD_LATE_NAMES, &late_names);
	event_writer_end_chunk(&writer->events, body);
	if (ends_run && catalog_last_run(writer->catalog)->finished)
		result_record_put(writer->catalog, out);
	writer->describes_machine = false;
	table_writer_next_chunk(&writer->tables);
	return write_chunk(writer, err);
}

int writer_flush(struct writer *writer, struct error *err)
{
	if (!writer->in_run ||
	    (writer->events.bytes_end == writer->events.bytes && !writer->describes_machine))
		return 0;
	return flush(writer, false, err);
}

static int mark_run(struct writer *writer, bool begins, struct error *err)
{
	int status = 0;

	if (begins && writer->position.run >= MAX_RUNS)
		return fail(err, E2BIG, "%s has %d runs, which is the limit", writer->file.path,
			    MAX_RUNS);
	writer->in_run = begins;
	if (begins) {
		writer->describes_machine = true;
		event_writer_begin_run(&writer->events);
	} else {
		status = flush(writer, true, err);
		writer->position.run++;
	}
	return status;
}

static int take(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct writer *writer = container_of(sink, struct writer, sink);

	if (events->type == EVENT_RUN_BEGIN || events->type == EVENT_RUN_END)
		return mark_run(writer, events->type == EVENT_RUN_BEGIN, err);
	if (unlikely(!event_writer_put(&writer->events, events, count) ||
		     writer->tables.pending_bytes > CHUNK_TARGET_BYTES))
		return flush(writer, false, err);
	return 0;
}

static struct writer *writer_without_file(struct catalog *catalog, const struct frame_namer *namer)
{
	struct writer *writer = alloc_one(struct writer);

	writer->sink.take = take;
	writer->catalog = writer->tables.catalog = catalog;
	writer->events.tables = &writer->tables;
	writer->tables.namer = namer;
	writer->compressor = chunk_compressor_new();
	return writer;
}

struct writer *writer_new(const char *path, bool append, struct catalog *catalog,
			  const struct frame_namer *namer, struct error *err)
{
	struct writer *writer = writer_without_file(catalog, namer);
	struct append_point point = { 0 };

	if (output_file_prepare(&writer->file, path, append, err) < 0 ||
	    (writer->file.size && append_point_find(&writer->file, catalog, &point, err) < 0)) {
		writer_free(writer);
		return NULL;
	}
	writer->position.run = writer->position.first_run = point.run;
	writer->sequence = point.sequence;
	writer->is_older_format = point.is_older_format;
	return writer;
}

struct writer *writer_new_on(int fd, const char *name, struct catalog *catalog,
			     const struct frame_namer *namer)
{
	struct writer *writer = writer_without_file(catalog, namer);

	writer->file = (struct output_file){ .path = alloc_string(name), .fd = fd };
	return writer;
}

int writer_finish(struct writer *writer, struct error *err)
{
	int status;

	if (!writer->has_written)
		return 0;
	/* Without the mark every run still reads, and readers say that the file is incomplete. */
	status = writer->in_run || writer->has_failed ? 0 : write_chunk(writer, err);
	writer->has_written = false;
	return status < 0 ? status : output_file_confirm(&writer->file, err);
}

void writer_free(struct writer *writer)
{
	struct error ignored;

	if (!writer)
		return;
	writer_finish(writer, &ignored);
	output_file_close(&writer->file);
	ZSTD_freeCCtx(writer->compressor);
	event_writer_fini(&writer->events);
	table_writer_fini(&writer->tables);
	chunk_body_fini(&writer->body);
	vec_fini(&writer->output);
	free(writer);
}

struct sink *writer_sink(struct writer *writer)
{
	return &writer->sink;
}

uint64_t writer_size(const struct writer *writer)
{
	return writer->file.size;
}

uint32_t writer_earlier_runs(const struct writer *writer)
{
	return writer->position.first_run;
}
