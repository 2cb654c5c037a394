// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/file.h"

#include <inttypes.h>

#include "import/perf/features.h"
#include "util/alloc.h"
#include "util/scope.h"

#define MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16
#define OLDEST_HEADER_SIZE 72 /* it has no feature bits */
#define HEADER_SIZE 104
#define MAX_HEADER_SIZE 4096
#define SECTION_SIZE 16
#define MAX_ATTR_SIZE 4096
#define MAX_FOLDER_PARTS 1024

/* Where the fields of the header are, for messages. */
enum {
	HEADER_SIZE_AT = 8,
	ATTR_SIZE_AT = 16,
	ATTRS_AT = 24,
	DATA_AT = 40
};

/* How far into a pipe to look for the records that announce AUX data. */
#define MAX_PRELUDE_SIZE (16 << 20)

struct section {
	uint64_t offset;
	uint64_t size;
};

struct header {
	uint64_t size;
	uint64_t attr_size;
	struct section attrs;
	struct section data;
	uint64_t features[FEATURE_BITS / 64];
};

bool perf_file_detect(const uint8_t *head, size_t size)
{
	return size >= MAGIC_SIZE &&
	       (!memcmp(head, "PERFILE2", MAGIC_SIZE) || !memcmp(head, "2ELIFREP", MAGIC_SIZE) ||
		!memcmp(head, "PERFFILE", MAGIC_SIZE));
}

static int corrupt(uint64_t offset, const char *what, uint64_t value, struct error *err)
{
	return fail(err, EBADMSG,
		    "the perf.data header is corrupt at offset %" PRIu64 ": %s (%" PRIu64
		    "); copy or record the file again",
		    offset, what, value);
}

static int header_cut(uint64_t offset, struct error *err)
{
	return fail(err, EBADMSG,
		    "the perf.data file ends at offset %" PRIu64
		    ", inside its header; copy or record it again",
		    offset);
}

static struct section read_section(struct bytes *bytes)
{
	struct section section;

	section.offset = bytes_u64(bytes);
	section.size = bytes_u64(bytes);
	return section;
}

static bool section_fits(const struct perf_file *file, struct section section)
{
	return section.offset <= file->stream->size &&
	       section.size <= file->stream->size - section.offset;
}

/* The caller has checked that @section fits, and limited its size. */
static struct bytes load_section(const struct perf_file *file, struct section section,
				 byte_vec *storage)
{
	vec_reserve(storage, section.size);
	return perf_file_bytes(
		file, storage->items,
		stream_read_at(file->stream, section.offset, section.size, storage->items));
}

static bool has_feature(const struct header *header, unsigned int feature)
{
	return header->features[feature / 64] >> feature % 64 & 1;
}

/* The bits are an array of longs. perf always sets the host name's bit, which shows their width. */
static void read_feature_bits(struct bytes *bytes, struct header *header)
{
	bool has_32_bit_longs;

	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
		header->features[i] = bytes_u64(bytes);
	has_32_bit_longs = bytes->big_endian && !has_feature(header, FEATURE_HOSTNAME) &&
			   has_feature(header, 32 + FEATURE_HOSTNAME);
	for (size_t i = 0; has_32_bit_longs && i < ARRAY_SIZE(header->features); i++)
		header->features[i] = header->features[i] << 32 | header->features[i] >> 32;
}

static int read_header(struct perf_file *file, struct header *header, struct error *err)
{
	const uint8_t *data;
	size_t got = stream_peek(file->stream, header->size, &data);
	struct bytes bytes = perf_file_bytes(file, data, got);
	const struct section *attrs = &header->attrs;

	if (got < header->size)
		return header_cut(got, err);
	bytes_take(&bytes, ATTR_SIZE_AT);
	header->attr_size = bytes_u64(&bytes);
	header->attrs = read_section(&bytes);
	header->data = read_section(&bytes);
	read_section(&bytes); /* event types, which the event descriptions replaced */
	read_feature_bits(&bytes, header);

	if (header->attr_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE ||
	    header->attr_size > MAX_ATTR_SIZE)
		return corrupt(ATTR_SIZE_AT, "impossible size of an event", header->attr_size, err);
	if (attrs->offset < header->size || !section_fits(file, *attrs))
		return corrupt(ATTRS_AT, "the events lie outside the file, which may be cut short",
			       attrs->offset, err);
	if (!attrs->size || attrs->size % header->attr_size)
		return corrupt(ATTRS_AT + 8, "impossible size of the events", attrs->size, err);
	if (header->data.offset < header->size || header->data.offset > file->stream->size)
		return corrupt(DATA_AT, "the data starts outside the file, which may be cut short",
			       header->data.offset, err);
	if (header->data.size > INT64_MAX)
		return corrupt(DATA_AT + 8, "impossible size of the data", header->data.size, err);
	return 0;
}

static int read_attrs(struct perf_file *file, const struct header *header, struct error *err)
{
	auto_vec byte_vec entry_storage = { 0 };
	auto_vec byte_vec id_storage = { 0 };

	for (uint64_t at = 0; at < header->attrs.size; at += header->attr_size) {
		struct section place = { header->attrs.offset + at, header->attr_size };
		struct bytes entry = load_section(file, place, &entry_storage);
		struct bytes attr = bytes_split(&entry, place.size - SECTION_SIZE);
		struct section ids = read_section(&entry);

		if (ids.size && !section_fits(file, ids))
			return corrupt(place.offset + place.size - SECTION_SIZE,
				       "an event's ids lie outside the file", ids.offset, err);
		/* One id past the limit is enough to have the file refused. */
		ids.size = MIN(ids.size, (MAX_EVENT_IDS + 1) * sizeof(uint64_t));
		if (perf_attrs_add(&file->attrs, attr, load_section(file, ids, &id_storage), err))
			return error_result(err);
	}
	return 0;
}

static int read_features(struct perf_file *file, const struct header *header, struct error *err)
{
	auto_vec byte_vec storage = { 0 };
	struct section entry = { file->data_end, SECTION_SIZE };

	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++) {
		struct section section;
		struct bytes bytes;

		if (!has_feature(header, feature))
			continue;
		if (!section_fits(file, entry)) {
			file->features_cut = true;
			break;
		}
		bytes = load_section(file, entry, &storage);
		section = read_section(&bytes);
		entry.offset += SECTION_SIZE;
		if (!section_fits(file, section)) {
			file->features_cut = true;
			continue;
		}
		if (!perf_feature_is_used(feature))
			continue;
		if (section.size > MAX_FEATURE_SIZE)
			return fail(err, E2BIG,
				    "the section at offset %" PRIu64
				    " is larger than %d MB, which is the limit",
				    section.offset, MAX_FEATURE_SIZE >> 20);
		perf_feature_read(file, feature, load_section(file, section, &storage));
	}
	return 0;
}

static int open_parts(struct perf_file *file, struct error *err)
{
	for (unsigned int number = 0;; number++) {
		auto_free char *path = alloc_printf("%s.%u", file->stream->path, number);
		struct stream part;
		int result = stream_open(&part, path, err);

		if (result < 0)
			return result == -ENOENT ? 0 : result;
		part.path = catalog_text(file->catalog, catalog_string(file->catalog, path));
		part.progress = file->stream->progress;
		part.progress_argument = file->stream->progress_argument;
		vec_push(&file->parts, part);
		if (file->parts.count > MAX_FOLDER_PARTS)
			return fail(err, E2BIG, "more than %d data files, which is the limit",
				    MAX_FOLDER_PARTS);
	}
}

static int open_file_mode(struct perf_file *file, uint64_t header_size, struct error *err)
{
	struct header header = { .size = header_size };

	if (stream_make_seekable(file->stream, err) || read_header(file, &header, err) ||
	    read_attrs(file, &header, err))
		return error_result(err);
	file->data_start = header.data.offset;
	/* perf fills in the size and writes the sections when it ends, so a killed one has none. */
	if (!header.data.size) {
		file->features_cut = true;
		return 0;
	}
	file->data_end = header.data.offset + header.data.size;
	if (read_features(file, &header, err))
		return error_result(err);
	return has_feature(&header, FEATURE_FOLDER) ? open_parts(file, err) : 0;
}

/* Merging AUX data in takes two passes, so a pipe that will have some must first be copied. */
static bool pipe_announces_aux(const struct perf_file *file)
{
	for (uint64_t at = PIPE_HEADER_SIZE; at < MAX_PRELUDE_SIZE;) {
		const uint8_t *data;
		size_t got = stream_peek(file->stream, at + RECORD_HEADER_SIZE + 4, &data);
		struct bytes bytes = perf_file_bytes(file, data, got);
		uint64_t tracing_size;
		uint32_t type;
		uint16_t size;

		bytes_take(&bytes, at);
		type = bytes_u32(&bytes);
		bytes_u16(&bytes);
		size = bytes_u16(&bytes);
		if (perf_record_is_aux(type))
			return true;
		if (size < RECORD_HEADER_SIZE || type == PERF_RECORD_SAMPLE ||
		    type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2)
			break;
		/* Tracing data follows its record, unless that is large enough to hold it. */
		tracing_size = type == RECORD_TRACING_DATA ? bytes_u32(&bytes) : 0;
		at += size + (RECORD_HEADER_SIZE + 4 + tracing_size > size ? tracing_size : 0);
	}
	return false;
}

static int open_either_mode(struct perf_file *file, struct error *err)
{
	const uint8_t *head;
	size_t got = stream_peek(file->stream, PIPE_HEADER_SIZE, &head);
	struct bytes bytes;
	uint64_t size;

	if (got < PIPE_HEADER_SIZE)
		return header_cut(got, err);
	/* The first version's magic is the same in both byte orders; the small size is not. */
	file->big_endian = head[0] == '2' || (!memcmp(head, "PERFFILE", MAGIC_SIZE) &&
					      !head[HEADER_SIZE_AT] && head[PIPE_HEADER_SIZE - 1]);
	bytes = perf_file_bytes(file, head + HEADER_SIZE_AT, sizeof(size));
	size = bytes_u64(&bytes);
	if (size == PIPE_HEADER_SIZE) {
		file->data_start = PIPE_HEADER_SIZE;
		return !file->stream->seekable && pipe_announces_aux(file) ?
			       stream_make_seekable(file->stream, err) :
			       0;
	}
	if (size != OLDEST_HEADER_SIZE && (size < HEADER_SIZE || size > MAX_HEADER_SIZE))
		return corrupt(HEADER_SIZE_AT, "impossible size of the header", size, err);
	return open_file_mode(file, size, err);
}

int perf_file_open(struct perf_file *file, struct stream *stream, struct catalog *catalog,
		   struct error *err)
{
	*file = (struct perf_file){ .stream = stream, .catalog = catalog, .data_end = UINT64_MAX };
	return open_either_mode(file, err) ? fail_within(err, "%s", stream->path) : 0;
}

void perf_file_close(struct perf_file *file)
{
	vec_for_each(part, &file->parts)
		stream_close(part);
	vec_fini(&file->parts);
	perf_attrs_fini(&file->attrs);
	vec_fini(&file->names_by_position);
	tracepoints_fini(&file->tracepoints);
	vec_fini(&file->build_ids);
	map_fini(&file->build_id_by_path);
}
