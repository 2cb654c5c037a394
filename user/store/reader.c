// SPDX-License-Identifier: GPL-2.0-or-later
/* The recording as a source of events. */
#include <inttypes.h>

#include "store/chunk.h"
#include "store/event_reader.h"
#include "store/late_names.h"
#include "store/meter_record.h"
#include "store/reader.h"

struct recording_reader {
	struct source *source;
	struct chunk_reader chunks;
	struct table_reader tables;
	struct event_reader events;
	struct late_names late_names;
	bool in_run;
	uint32_t run; /* as the file numbers it */
	uint32_t missing; /* chunks since the last one with a run */
	uint64_t first_damage; /* its offset */
	uint32_t unfinished_runs;
};

static int send_bare(struct recording_reader *reader, enum event_type type, struct error *err)
{
	struct event event = event_of(type);

	return sink_take(reader->source->sink, &event, 1, err);
}

static int end_run(struct recording_reader *reader, struct error *err)
{
	if (!reader->in_run)
		return 0;
	reader->in_run = false;
	reader->unfinished_runs += !catalog_last_run(reader->source->catalog)->finished;
	return send_bare(reader, EVENT_RUN_END, err);
}

static int begin_run(struct recording_reader *reader, const struct run *run, struct error *err)
{
	struct catalog *catalog = reader->source->catalog;

	if (end_run(reader, err) < 0)
		return error_result(err);
	if (catalog->runs.count == MAX_RUNS)
		return fail(err, E2BIG, "more than %d runs, which is the limit", MAX_RUNS);
	*catalog_add_run(catalog) = *run;
	reader->in_run = true;
	event_reader_begin_run(&reader->events);
	return send_bare(reader, EVENT_RUN_BEGIN, err);
}

/* Every chunk opens with its run's description, so that it can be read without the others. */
static int start_chunk(struct recording_reader *reader, struct bytes *in, struct error *err)
{
	struct catalog *catalog = reader->source->catalog;
	bool opens_with_run = bytes_u8(in) == RECORD_RUN;
	struct bytes body = bytes_split(in, bytes_varint(in));
	struct chunk_position position;
	struct run run;

	if (run_record_get(&body, catalog, &position, &run, err) < 0)
		return error_result(err);
	in->overrun |= body.overrun || !opens_with_run;
	if (in->overrun)
		return 0;
	if ((!reader->in_run || position.run != reader->run) && begin_run(reader, &run, err) < 0)
		return error_result(err);
	reader->run = position.run;
	catalog_last_run(catalog)->invalid_slots |= run.invalid_slots;
	catalog_last_run(catalog)->lower_bound_slots |= run.lower_bound_slots;

	catalog->census.damaged_chunks += reader->missing;
	reader->events.gaps += reader->missing != 0;
	reader->missing = 0;
	event_reader_next_chunk(&reader->events);
	return table_reader_start_chunk(&reader->tables, &position, err);
}

static int read_record(struct recording_reader *reader, uint8_t type, struct bytes *in,
		       struct error *err)
{
	struct catalog *catalog = reader->source->catalog;
	struct bytes body = bytes_split(in, bytes_varint(in));
	size_t frames = reader->tables.ids[TABLE_FRAMES].count;
	int status = 0;

	if (type >= RECORD_TABLES && type < RECORD_TABLES + TABLE_KIND_COUNT)
		status = table_reader_define(&reader->tables, type - RECORD_TABLES, &body, err);
	else if (type == RECORD_CPU_STATE)
		status = event_reader_restate(&reader->events, &body, err);
	else if (type == RECORD_COLUMNS)
		event_reader_columns(&reader->events, &body);
	else if (type == RECORD_FACTS)
		facts_record_get(&body, &catalog->facts);
	else if (type == RECORD_FORMULAS)
		formulas_record_get(&body, catalog);
	else if (type == RECORD_METERS)
		meters_record_get(&body, &catalog->meters, &reader->events.meters);
	else if (type == RECORD_LATE_NAMES)
		table_reader_late_names(&reader->tables, &body);
	else if (type == RECORD_CPUS)
		cpus_record_get(&body, catalog);
	else if (type == RECORD_RESULT)
		result_record_get(&body, catalog_last_run(catalog));
	else
		catalog->census.unknown_records++;
	late_names_apply(&reader->late_names, reader->chunks.stream, &reader->tables, frames);
	in->overrun |= body.overrun;
	return status;
}

static int read_chunk(struct recording_reader *reader, struct error *err)
{
	struct bytes in = bytes_over(reader->chunks.data.items, reader->chunks.data.count);
	int status = start_chunk(reader, &in, err);

	while (status >= 0 && !in.overrun && bytes_left(&in)) {
		status = *in.at & TAG_EVENT ? event_reader_read(&reader->events, &in, err) :
					      read_record(reader, bytes_u8(&in), &in, err);
	}
	if (status >= 0)
		status = batch_flush(&reader->events.batch, err);
	if (status >= 0 && in.overrun)
		status = fail(err, EBADMSG, "a record is malformed, though its checksum holds");
	if (status == -EBADMSG || status == -E2BIG)
		return fail_within(err, "%s: the chunk at offset %" PRIu64,
				   reader->chunks.stream->path, reader->chunks.offset);
	if (status >= 0 && catalog_last_run(reader->source->catalog)->finished)
		return end_run(reader, err);
	return status;
}

static void warn_of_trouble(struct recording_reader *reader, bool has_end_mark)
{
	struct catalog *catalog = reader->source->catalog;
	const char *path = reader->chunks.stream->path;
	uint64_t damaged = catalog->census.damaged_chunks += reader->missing;
	uint64_t unknown = catalog->census.unknown_records;

	catalog->census.incomplete = !has_end_mark || reader->unfinished_runs;
	if (damaged)
		warnings_add(
			&catalog->warnings,
			"%s is damaged from offset %" PRIu64 ": %" PRIu64
			" of its chunks are skipped, and what they defined shows as " NAME_DAMAGED,
			path, reader->first_damage, damaged);
	if (unknown)
		warnings_add(
			&catalog->warnings,
			"%s has %" PRIu64
			" record%s that this pmccollect does not know, and skips; upgrade it to read all",
			path, unknown, unknown == 1 ? "" : "s");
	if (!has_end_mark)
		warnings_add(&catalog->warnings,
			     "%s is incomplete: it is cut after offset %" PRIu64
			     "; all before that is read",
			     path, reader->chunks.whole_end);
	else if (reader->unfinished_runs && !damaged)
		warnings_add(&catalog->warnings, "%s is incomplete: %u of its runs did not end",
			     path, reader->unfinished_runs);
}

static int read_chunks(struct recording_reader *reader, struct error *err)
{
	uint64_t good_end = FILE_HEADER_SIZE;
	bool has_end_mark = false;
	int status;

	while ((status = chunk_reader_next(&reader->chunks, err)) > 0) {
		if (reader->chunks.missing && !reader->first_damage)
			reader->first_damage = good_end;
		reader->missing += reader->chunks.missing;
		good_end = reader->chunks.whole_end;
		has_end_mark = !reader->chunks.data.count;
		if (!has_end_mark && read_chunk(reader, err) < 0)
			return error_result(err);
	}
	if (status < 0 || end_run(reader, err) < 0)
		return error_result(err);
	/* Each append leaves an end mark, so what follows one may be runs that a crash has wiped. */
	warn_of_trouble(reader, has_end_mark && !reader->chunks.has_tail);
	return 0;
}

static int read_recording(struct source *source, struct error *err)
{
	struct recording_reader reader = {
		.source = source,
		.chunks.stream = source->streams,
		.tables.catalog = source->catalog,
		.events = { .tables = &reader.tables,
			    .batch.sink = source->sink,
			    .wants_pc = source->options->wants_named },
	};
	int status = chunk_reader_start(&reader.chunks, err);

	if (status >= 0)
		status = read_chunks(&reader, err);
	event_reader_fini(&reader.events);
	late_names_fini(&reader.late_names);
	table_reader_fini(&reader.tables);
	chunk_reader_fini(&reader.chunks);
	return status;
}

const struct source_format recording_format = {
	.name = "recording",
	.has_runs = true,
	.tells_losses = true,
	.tells_throttling = true,
	.detect = file_header_detect,
	.read = read_recording,
};
