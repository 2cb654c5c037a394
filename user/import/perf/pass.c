// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/pass.h"

#include <inttypes.h>

#include "import/perf/bounds.h"
#include "util/alloc.h"

static void open_part(struct perf_pass *pass, struct stream *stream, uint64_t start, uint64_t end)
{
	struct perf_part *part = &pass->parts[pass->part_count++];

	part->stream = stream;
	if (stream->seekable) {
		stream_open_view(&part->view, stream);
		part->stream = &part->view;
	}
	perf_records_init(&part->records, pass->file, part->stream, start, end);
}

void perf_pass_init(struct perf_pass *pass, struct perf_file *file)
{
	*pass = (struct perf_pass){ .file = file };
	pass->parts = alloc_zeroed(1 + file->parts.count, sizeof(*pass->parts));
	open_part(pass, file->stream, file->data_start, file->data_end);
	vec_for_each(stream, &file->parts)
		open_part(pass, stream, 0, UINT64_MAX);
}

void perf_pass_fini(struct perf_pass *pass)
{
	for (struct perf_part *part = pass->parts; part < pass->parts + pass->part_count; part++) {
		perf_records_fini(&part->records);
		if (part->stream == &part->view)
			stream_close(&part->view);
	}
	free(pass->parts);
}

int perf_pass_check_expansion(const struct perf_pass *pass, uint64_t amount, uint64_t limit,
			      const char *what, struct error *err)
{
	uint64_t input_size = 0;

	if (likely(amount <= limit))
		return 0;
	for (size_t i = 0; i < pass->part_count; i++) {
		const struct stream *stream = pass->parts[i].stream;

		input_size += stream->seekable ? stream->size : stream_offset(stream);
	}
	if (input_size >= SMALL_INPUT && amount / limit < input_size / MEBIBYTE)
		return 0;
	return fail(
		err, E2BIG,
		"the compressed records of %s expand to more than %" PRIu64
		" %s, which is the limit for a file of this size; if the file is sound, expand it with 'perf inject -i FILE -o NEW'",
		pass->file->stream->path,
		limit * (input_size < SMALL_INPUT ? 1 : input_size / MEBIBYTE), what);
}

static int count_expanded(struct perf_pass *pass, const struct perf_record *record,
			  const struct perf_fields *fields, struct error *err)
{
	pass->expanded_records++;
	pass->expanded_bytes += bytes_left(&record->body);
	pass->expanded_live_bytes += fields->used_size;
	if (perf_pass_check_expansion(pass, pass->expanded_records, MAX_EXPANDED_RECORDS, "records",
				      err) ||
	    perf_pass_check_expansion(pass, pass->expanded_bytes, MAX_EXPANDED_BYTES, "bytes",
				      err) ||
	    perf_pass_check_expansion(pass, pass->expanded_live_bytes, MAX_EXPANDED_LIVE_BYTES,
				      "bytes in use", err))
		return error_result(err);
	return 0;
}

static struct perf_part *earliest_part(const struct perf_pass *pass)
{
	struct perf_part *earliest = NULL;

	for (struct perf_part *part = pass->parts; part < pass->parts + pass->part_count; part++) {
		if (!part->ended && (!earliest || part->time_ns < earliest->time_ns))
			earliest = part;
	}
	return earliest;
}

int perf_pass_next(struct perf_pass *pass, struct perf_record *record, struct perf_fields *fields,
		   struct error *err)
{
	struct perf_part *part;

	while ((part = earliest_part(pass))) {
		bool sound;

		part->ended = !perf_records_next(&part->records, record);
		if (part->stream->read_errno)
			return fail(err, part->stream->read_errno,
				    "cannot read %s at offset %" PRIu64 ": %s", part->stream->path,
				    stream_offset(part->stream),
				    strerror(part->stream->read_errno));
		if (part->ended)
			continue;
		sound = perf_fields_read(&pass->file->attrs, record, fields);
		if (record->was_compressed && count_expanded(pass, record, fields, err))
			return error_result(err);
		if (!sound) {
			perf_pass_count_damaged(pass, record);
			continue;
		}
		if (fields->time_ns != TIME_UNKNOWN)
			part->time_ns = fields->time_ns;
		pass->position++;
		return 1;
	}
	return 0;
}

void perf_pass_count_damaged(struct perf_pass *pass, const struct perf_record *record)
{
	if (!pass->damaged++)
		pass->first_damaged_offset = record->offset;
}

static void report_ending(const struct perf_part *part, struct catalog *catalog)
{
	static const char *const troubles[] = {
		[ENDING_CUT] = "is cut short",
		[ENDING_BAD_SIZE] = "has a record of an impossible size",
		[ENDING_BAD_COMPRESSION] = "has damaged compressed data",
	};

	catalog->census.incomplete = true;
	warnings_add(&catalog->warnings,
		     "%s %s at offset %" PRIu64 "; the whole records before it were read",
		     part->stream->path, troubles[part->records.ending],
		     part->records.ending_offset);
}

void perf_pass_report(const struct perf_pass *pass)
{
	const struct perf_file *file = pass->file;
	struct catalog *catalog = file->catalog;

	for (size_t i = 0; i < pass->part_count; i++) {
		if (pass->parts[i].records.ending != ENDING_WHOLE)
			report_ending(&pass->parts[i], catalog);
	}
	if (file->features_cut && !catalog->census.incomplete) {
		catalog->census.incomplete = true;
		warnings_add(
			&catalog->warnings,
			"%s is cut short at offset %" PRIu64
			"; its records were read, but event names and build ids may be missing",
			file->stream->path, file->stream->size);
	}
	if (pass->damaged)
		warnings_add(&catalog->warnings,
			     "%s: damaged records were skipped: %" PRIu64
			     ", the first at offset %" PRIu64,
			     file->stream->path, pass->damaged, pass->first_damaged_offset);
}
