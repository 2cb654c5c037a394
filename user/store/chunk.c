// SPDX-License-Identifier: GPL-2.0-or-later
#define ZSTD_STATIC_LINKING_ONLY /* for the number of one parameter */
#include "store/chunk.h"

#include <inttypes.h>
#include <xxhash.h>

#include "util/alloc.h"
#include "util/bytes.h"

/* As in PNG, a transfer that rewrites text or drops the high bit breaks these. */
#define FILE_MAGIC "\x89PMC\r\n\x1a\n"
#define FILE_MAGIC_SIZE 8
#define CHUNK_MAGIC 0x4b484389U /* "\x89CHK" */

#define SEARCH_STEP 65536
#define LEAST_FRAME_BYTES ((size_t)9) /* that zstd makes of anything */
/* Searching inside a bad chunk reads its bytes again, so it is done only so often. */
#define MAX_SEARCHED_CHUNKS 64

/* Little-endian in the file. */
struct chunk_header {
	uint32_t magic;
	uint32_t sequence;
	uint32_t stored_size;
	uint32_t size;
	uint64_t checksum; /* of the stored bytes */
	uint32_t reserved;
	uint32_t header_checksum; /* of all above */
};

bool file_header_detect(const uint8_t *head, size_t size)
{
	return !memcmp(head, FILE_MAGIC, MIN(size, FILE_MAGIC_SIZE));
}

void file_header_put(byte_vec *out)
{
	const uint32_t fields[] = { htole32(RECORDING_VERSION), 0 };

	vec_append(out, FILE_MAGIC, FILE_MAGIC_SIZE);
	vec_append(out, fields, sizeof(fields));
}

static uint32_t header_checksum(const void *header)
{
	return XXH32(header, offsetof(struct chunk_header, header_checksum), 0);
}

void chunk_body_end_part(struct chunk_body *body, size_t least_coded)
{
	struct chunk_part *last = body->parts.count ? vec_last(&body->parts) : NULL;
	size_t size = body->bytes.count - (last ? last->end : 0);
	bool is_coded = size >= least_coded;

	if (last && !last->is_coded && !is_coded)
		last->end += size;
	else if (size)
		vec_push(&body->parts, (struct chunk_part){ body->bytes.count, is_coded });
}

void chunk_body_fini(struct chunk_body *body)
{
	vec_fini(&body->bytes);
	vec_fini(&body->parts);
}

ZSTD_CCtx *chunk_compressor_new(void)
{
	ZSTD_CCtx *compressor = ZSTD_createCCtx();

	if (!compressor)
		memory_exhausted();
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, 1);
	/* A short repeat costs more work than its bytes are worth, so search in strides for long ones. */
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_targetLength, 4);
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, 7);
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, 12);
	return compressor;
}

/* Add a frame to @out for each part, or for each @most_bytes of it. */
static int compress_parts(ZSTD_CCtx *compressor, const struct chunk_body *body, size_t most_bytes,
			  byte_vec *out, struct error *err)
{
	size_t at = 0;

	vec_for_each(part, &body->parts) {
		ZSTD_CCtx_setParameter(compressor, ZSTD_c_literalCompressionMode,
				       part->is_coded ? ZSTD_lcm_huffman : ZSTD_lcm_uncompressed);
		while (at < part->end) {
			size_t size = MIN(part->end - at, most_bytes), stored;

			vec_reserve(out, out->count + ZSTD_compressBound(size));
			stored = ZSTD_compress2(compressor, out->items + out->count,
						out->capacity - out->count, body->bytes.items + at,
						size);
			if (ZSTD_isError(stored))
				return fail(err, ENOMEM, "cannot compress: %s",
					    ZSTD_getErrorName(stored));
			out->count += stored;
			at += size;
		}
	}
	return 0;
}

int chunk_put(ZSTD_CCtx *compressor, uint32_t sequence, struct chunk_body *body, byte_vec *out,
	      struct error *err)
{
	struct chunk_header header = { .magic = htole32(CHUNK_MAGIC),
				       .sequence = htole32(sequence) };
	size_t start = out->count + sizeof(header), size = body->bytes.count;

	if (size > MAX_CHUNK_BYTES)
		return fail(err, E2BIG, "a chunk of %zu bytes is past the limit of %zu", size,
			    MAX_CHUNK_BYTES);
	chunk_body_end_part(body, CODE_REPEATS_BYTES);
	vec_extend(out, start);
	if (compress_parts(compressor, body, size, out, err) < 0)
		return error_result(err);
	/* An emulator's events can repeat exactly. Small frames keep even those within the limit. */
	if (size > (out->count - start) * MAX_EXPANSION) {
		out->count = start;
		if (compress_parts(compressor, body, LEAST_FRAME_BYTES * MAX_EXPANSION, out, err) <
		    0)
			return error_result(err);
	}
	body->bytes.count = body->parts.count = 0;
	header.size = htole32(size);
	header.stored_size = htole32(out->count - start);
	header.checksum = htole64(XXH3_64bits(out->items + start, out->count - start));
	header.header_checksum = htole32(header_checksum(&header));
	memcpy(out->items + start - sizeof(header), &header, sizeof(header));
	return 0;
}

int chunk_reader_start(struct chunk_reader *reader, struct error *err)
{
	const char *path = reader->stream->path;
	const uint8_t *head;
	size_t size = stream_peek(reader->stream, FILE_HEADER_SIZE, &head);
	struct bytes in = bytes_over(head, size);
	uint32_t version;

	if (!file_header_detect(head, size))
		return fail(err, EBADMSG, "%s is not a recording of pmccollect's", path);
	bytes_take(&in, FILE_MAGIC_SIZE);
	version = bytes_u32(&in);
	if (size < FILE_HEADER_SIZE)
		return fail(err, EBADMSG,
			    "%s is incomplete: it ends at offset %zu, inside its header", path,
			    size);
	if (!version)
		return fail(err, EBADMSG, "%s has a corrupt header: format version 0 at offset 8",
			    path);
	if (version > RECORDING_VERSION)
		return fail(
			err, EPROTONOSUPPORT,
			"%s has format version %u, which is newer than this pmccollect reads (%d); upgrade pmccollect",
			path, version, RECORDING_VERSION);
	stream_skip(reader->stream, FILE_HEADER_SIZE);
	reader->whole_end = FILE_HEADER_SIZE;
	reader->version = version;
	return 0;
}

static bool parse_header(const uint8_t *data, struct chunk_header *header)
{
	struct bytes in = bytes_over(data, sizeof(*header));

	header->magic = bytes_u32(&in);
	header->sequence = bytes_u32(&in);
	header->stored_size = bytes_u32(&in);
	header->size = bytes_u32(&in);
	header->checksum = bytes_u64(&in);
	header->reserved = bytes_u32(&in);
	return header->magic == CHUNK_MAGIC && bytes_u32(&in) == header_checksum(data);
}

/* Go to the next sound header. False when there is none. */
static bool find_header(struct stream *stream, struct chunk_header *header)
{
	const uint8_t *data;

	if (stream_peek(stream, sizeof(*header), &data) == sizeof(*header) &&
	    parse_header(data, header))
		return true;
	for (;;) {
		size_t size = stream_peek(stream, SEARCH_STEP, &data), at;

		if (size < sizeof(*header))
			return false;
		for (at = 0; at + sizeof(*header) <= size; at++) {
			if (data[at] == (CHUNK_MAGIC & 0xff) && parse_header(data + at, header))
				return stream_skip(stream, at);
		}
		stream_skip(stream, at);
	}
}

static int unpack(struct chunk_reader *reader, const struct chunk_header *header,
		  const uint8_t *stored, struct error *err)
{
	if (header->size > (uint64_t)header->stored_size * MAX_EXPANSION)
		return fail(err, E2BIG,
			    "%s: the chunk at offset %" PRIu64
			    " is past the limit on expansion, %d times",
			    reader->stream->path, reader->offset, MAX_EXPANSION);
	if (!reader->decompressor)
		reader->decompressor = ZSTD_createDCtx();
	if (!reader->decompressor)
		memory_exhausted();
	vec_reserve(&reader->data, header->size);
	reader->data.count = header->size;
	if (ZSTD_decompressDCtx(reader->decompressor, reader->data.items, header->size, stored,
				header->stored_size) != header->size)
		return fail(err, EBADMSG, "%s: the chunk at offset %" PRIu64 " does not decompress",
			    reader->stream->path, reader->offset);
	reader->missing = header->sequence > reader->next_sequence ?
				  header->sequence - reader->next_sequence :
				  0;
	reader->sequence = header->sequence;
	reader->next_sequence = header->sequence + 1;
	stream_skip(reader->stream, sizeof(*header) + header->stored_size);
	reader->whole_end = stream_offset(reader->stream);
	return 1;
}

int chunk_reader_next(struct chunk_reader *reader, struct error *err)
{
	struct stream *stream = reader->stream;
	struct chunk_header header;
	const uint8_t *data;
	size_t size = stream_peek(stream, sizeof(header), &data);

	reader->has_tail = size;
	reader->torn = size && size < sizeof(header);
	while (find_header(stream, &header)) {
		reader->offset = stream_offset(stream);
		if (header.size > MAX_CHUNK_BYTES ||
		    header.stored_size > ZSTD_compressBound(MAX_CHUNK_BYTES))
			return fail(err, E2BIG,
				    "%s: the chunk at offset %" PRIu64
				    " is past the limit on decompressed chunk size, %zu MB",
				    stream->path, reader->offset, MAX_CHUNK_BYTES >> 20);
		size = sizeof(header) + header.stored_size;
		if (stream_peek(stream, size, &data) < size) {
			reader->torn |= reader->offset == reader->whole_end;
			stream_skip(stream, 1);
		} else if (XXH3_64bits(data + sizeof(header), header.stored_size) ==
			   header.checksum) {
			return unpack(reader, &header, data + sizeof(header), err);
		} else {
			/* If bytes were dropped, the next chunk starts inside this one. */
			stream_skip(stream,
				    ++reader->bad_checksums <= MAX_SEARCHED_CHUNKS ? 1 : size);
		}
	}
	return 0;
}

void chunk_reader_fini(struct chunk_reader *reader)
{
	ZSTD_freeDCtx(reader->decompressor);
	vec_fini(&reader->data);
}
