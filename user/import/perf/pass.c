// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/pass.h"

#include <inttypes.h>

#include "util/alloc.h"

/*
 * zstd needs 9 bytes or more to repeat a record over 128 KB, and perf's samples have 24 bytes or
 * more, so even identical samples stay below this.
 */
#define MAX_RECORDS_PER_BYTE 1000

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
	*pass = (struct perf_pass){ .file = file, .bytes_read = file->data_start };
	pass->parts = alloc_zeroed(1 + file->parts.count, sizeof(*pass->parts));
	open_part(pass, file->stream, file->data_start, file->data_end);
	vec_for_each(stream, &file->parts)
		open_part(pass, stream, 0, UINT64_MAX);
}

void perf_pass_fini(struct perf_pass *pass)
{
	for (size_t i = 0; i < pass->part_count; i++) {
		perf_records_fini(&pass->parts[i].records);
		if (pass->parts[i].stream->seekable)
			stream_close(&pass->parts[i].view);
	}
	free(pass->parts);
}

int perf_pass_check_expansion(const struct perf_pass *pass, const struct perf_record *record,
			      uint64_t amount, uint64_t bytes, unsigned int per_byte,
			      const char *what, struct error *err)
{
	if (!record->was_compressed || amount <= per_byte * bytes)
		return 0;
	return fail(
		err, E2BIG,
		"%s: at offset %" PRIu64
		" the compressed records expand to more than %u %s a byte, which is the limit; if the file is sound, expand it with 'perf inject -i FILE -o NEW'",
		pass->file->stream->path, record->offset, per_byte, what);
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
		uint64_t start = stream_offset(part->stream);

		part->ended = !perf_records_next(&part->records, record);
		pass->bytes_read += stream_offset(part->stream) - start;
		if (stream_check(part->stream, err))
			return error_result(err);
		if (part->ended)
			continue;
		record->bytes_read = pass->bytes_read;
		if (perf_pass_check_expansion(pass, record, pass->position + pass->damaged,
					      pass->bytes_read, MAX_RECORDS_PER_BYTE, "records",
					      err))
			return error_result(err);
		if (!perf_fields_read(&pass->file->attrs, record, fields)) {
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
