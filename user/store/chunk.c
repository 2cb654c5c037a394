// SPDX-License-Identifier: GPL-2.0-or-later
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
#define LEAST_BLOCK_BYTES ((size_t)4) /* that a zstd block is stored in */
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

/* Add the @size bytes of @parts to @out as one frame, in blocks of at most @block_bytes. */
static int compress_parts(ZSTD_CCtx *compressor, const byte_vec *const *parts, size_t size,
			  size_t block_bytes, byte_vec *out, struct error *err)
{
	ZSTD_CCtx_reset(compressor, ZSTD_reset_session_only);
	ZSTD_CCtx_setPledgedSrcSize(compressor, size);
	for (size_t at = 0; size;) {
		ZSTD_inBuffer input = { (*parts)->items, MIN((*parts)->count, at + block_bytes),
					at };
		size_t left;

		size -= input.size - at;
		do {
			ZSTD_outBuffer output;

			vec_reserve(out, out->count + ZSTD_compressBound(input.size - at));
			output = (ZSTD_outBuffer){ out->items, out->capacity, out->count };
			left = ZSTD_compressStream2(compressor, &output, &input,
						    size ? ZSTD_e_flush : ZSTD_e_end);
			if (ZSTD_isError(left))
				return fail(err, ENOMEM, "cannot compress: %s",
					    ZSTD_getErrorName(left));
			out->count = output.pos;
		} while (left);
		at = input.size < (*parts)->count ? input.size : 0;
		parts += !at;
	}
	return 0;
}

int chunk_put(ZSTD_CCtx *compressor, uint32_t sequence, const byte_vec *const *parts, size_t count,
	      byte_vec *out, struct error *err)
{
	struct chunk_header header = { .magic = htole32(CHUNK_MAGIC),
				       .sequence = htole32(sequence) };
	size_t start = out->count + sizeof(header), size = 0;

	for (size_t i = 0; i < count; i++)
		size += parts[i]->count;
	if (size > MAX_CHUNK_BYTES)
		return fail(err, E2BIG, "a chunk of %zu bytes is past the limit of %zu", size,
			    MAX_CHUNK_BYTES);
	vec_extend(out, start);
	if (compress_parts(compressor, parts, size, size, out, err) < 0)
		return error_result(err);
	/* An emulator's events can repeat exactly. Small blocks keep even those within the limit. */
	if (size > (out->count - start) * MAX_EXPANSION) {
		out->count = start;
		if (compress_parts(compressor, parts, size, LEAST_BLOCK_BYTES * MAX_EXPANSION, out,
				   err) < 0)
			return error_result(err);
	}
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
