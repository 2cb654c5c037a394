// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/records.h"

#include "util/alloc.h"

/* Room for the largest record and for a good step of the decompressor after it. */
#define EXPANDED_CAPACITY ((size_t)256 * 1024)

void perf_records_init(struct perf_records *records, const struct perf_file *file,
		       struct stream *stream, uint64_t start, uint64_t end)
{
	*records = (struct perf_records){ .file = file, .stream = stream, .end = end };
	stream_seek(stream, start);
}

void perf_records_fini(struct perf_records *records)
{
	ZSTD_freeDStream(records->decompressor);
	vec_fini(&records->expanded);
}

static bool stop(struct perf_records *records, enum perf_ending ending, uint64_t offset)
{
	records->ending = ending;
	records->ending_offset = offset;
	return false;
}

/* Fill in @out from the start of the @available bytes at @data. Returns the record's size. */
static size_t read_record(const struct perf_records *records, const uint8_t *data, size_t available,
			  uint64_t offset, struct perf_record *out)
{
	struct bytes bytes = perf_file_bytes(records->file, data, available);
	size_t size;

	*out = (struct perf_record){ .offset = offset };
	out->type = bytes_u32(&bytes);
	out->misc = bytes_u16(&bytes);
	size = bytes_u16(&bytes);
	out->body = bytes_split(&bytes, size - RECORD_HEADER_SIZE);
	return size;
}

static size_t expanded_left(const struct perf_records *records)
{
	return records->expanded.count - records->expanded_at;
}

static bool take_expanded(struct perf_records *records, struct perf_record *out)
{
	size_t size;

	if (expanded_left(records) < RECORD_HEADER_SIZE)
		return false;
	size = read_record(records, records->expanded.items + records->expanded_at,
			   expanded_left(records), records->input_offset, out);
	if (size < RECORD_HEADER_SIZE)
		return stop(records, ENDING_BAD_COMPRESSION, records->input_offset);
	if (size > expanded_left(records))
		return false;
	out->was_compressed = true;
	records->expanded_at += size;
	return true;
}

static void expand_more(struct perf_records *records)
{
	byte_vec *expanded = &records->expanded;
	size_t kept = expanded_left(records);
	ZSTD_outBuffer output = { expanded->items, EXPANDED_CAPACITY, kept };

	if (records->expanded_at)
		memmove(expanded->items, expanded->items + records->expanded_at, kept);
	records->expanded_at = 0;
	if (ZSTD_isError(ZSTD_decompressStream(records->decompressor, &output, &records->input)))
		stop(records, ENDING_BAD_COMPRESSION, records->input_offset);
	expanded->count = output.pos;
	records->output_pending = output.pos == output.size;
}

/* All the compressed records of a file are one zstd stream, and inner records span them. */
static void start_expanding(struct perf_records *records, const struct perf_record *record)
{
	struct bytes payload = record->body;

	if (record->type == RECORD_COMPRESSED2) {
		uint64_t size = bytes_u64(&payload);

		payload = bytes_split(&payload, size);
	}
	if (payload.overrun)
		stop(records, ENDING_BAD_COMPRESSION, record->offset);
	if (!records->decompressor)
		records->decompressor = ZSTD_createDStream();
	if (!records->decompressor)
		memory_exhausted();
	vec_reserve(&records->expanded, EXPANDED_CAPACITY);
	records->input = (ZSTD_inBuffer){ payload.at, bytes_left(&payload), 0 };
	records->input_offset = record->offset;
}

static bool take_tracing_data(struct perf_records *records, struct perf_record *record)
{
	uint32_t size = bytes_u32(&record->body);
	const uint8_t *data;

	/* perf puts the data after the record. simpleperf used to put it inside. */
	if (size <= bytes_left(&record->body)) {
		record->body = bytes_split(&record->body, size);
		return true;
	}
	if (size > MAX_FEATURE_SIZE)
		return stop(records, ENDING_BAD_SIZE, record->offset);
	data = stream_take(records->stream, size);
	if (!data)
		return stop(records, ENDING_CUT, record->offset);
	record->body = perf_file_bytes(records->file, data, size);
	return true;
}

/* Note where the data is, even if it is cut. Skipping it reuses the buffer, so copy the body. */
static void skip_aux_data(struct perf_records *records, struct perf_record *record)
{
	struct bytes body = record->body;
	uint64_t size = bytes_u64(&body);
	size_t body_size = MIN(bytes_left(&record->body), sizeof(records->aux_body));

	memcpy(records->aux_body, record->body.at, body_size);
	record->body = perf_file_bytes(records->file, records->aux_body, body_size);
	record->data_offset = stream_offset(records->stream);
	stream_skip(records->stream, MIN(size, records->end - record->data_offset));
	record->data_size = stream_offset(records->stream) - record->data_offset;
	if (record->data_size < size)
		stop(records, ENDING_CUT, record->offset);
}

static bool take_stored(struct perf_records *records, struct perf_record *out)
{
	uint64_t offset = stream_offset(records->stream);
	const uint8_t *data = NULL;
	size_t got =
		offset < records->end ? stream_peek(records->stream, RECORD_HEADER_SIZE, &data) : 0;
	size_t size;

	if (!got && (offset >= records->end || records->end == UINT64_MAX))
		return expanded_left(records) && stop(records, ENDING_CUT, records->input_offset);
	if (got < RECORD_HEADER_SIZE)
		return stop(records, ENDING_CUT, offset);
	size = read_record(records, data, got, offset, out);
	if (size < RECORD_HEADER_SIZE || size > records->end - offset)
		return stop(records, ENDING_BAD_SIZE, offset);
	data = stream_take(records->stream, size);
	if (!data)
		return stop(records, ENDING_CUT, offset);
	read_record(records, data, size, offset, out);
	if (out->type == RECORD_AUXTRACE)
		skip_aux_data(records, out);
	return out->type != RECORD_TRACING_DATA || take_tracing_data(records, out);
}

bool perf_records_next(struct perf_records *records, struct perf_record *out)
{
	while (!take_expanded(records, out)) {
		if (records->ending != ENDING_WHOLE)
			return false;
		if (records->input.pos < records->input.size || records->output_pending) {
			expand_more(records);
			continue;
		}
		if (!take_stored(records, out))
			return false;
		if (out->type != RECORD_COMPRESSED && out->type != RECORD_COMPRESSED2)
			break;
		start_expanding(records, out);
	}
	return true;
}
