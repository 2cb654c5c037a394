// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/locate/unpack.h"

#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "util/alloc.h"

#define MAX_SIZE ((size_t)1 << 30)
#define MAX_XZ_MEMORY ((size_t)256 << 20)
#define STEP ((size_t)1 << 20)
#define GZIP_ONLY (16 + MAX_WBITS)

/* Where the next STEP bytes go. */
static uint8_t *room(byte_vec *out)
{
	return vec_reserve(out, out->count + STEP) + out->count;
}

static bool unpack_xz(const void *data, size_t size, byte_vec *out)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, MAX_XZ_MEMORY, 0);

	stream.next_in = data;
	stream.avail_in = size;
	while (result == LZMA_OK && out->count < MAX_SIZE) {
		stream.next_out = room(out);
		stream.avail_out = STEP;
		result = lzma_code(&stream, LZMA_FINISH);
		out->count = stream.total_out;
	}
	lzma_end(&stream);
	if (result == LZMA_MEM_ERROR)
		memory_exhausted();
	return result == LZMA_STREAM_END;
}

static bool unpack_zstd(const void *data, size_t size, byte_vec *out)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	ZSTD_inBuffer input = { data, size, 0 };
	ZSTD_outBuffer output;
	size_t result;

	if (!stream)
		memory_exhausted();
	do {
		output = (ZSTD_outBuffer){ room(out), STEP, 0 };
		result = ZSTD_decompressStream(stream, &output, &input);
		out->count += output.pos;
	} while (result && !ZSTD_isError(result) && output.pos && out->count < MAX_SIZE);
	ZSTD_freeDStream(stream);
	return !result;
}

static bool unpack_gzip(const void *data, size_t size, byte_vec *out)
{
	z_stream stream = { .next_in = data, .avail_in = MIN(size, MAX_SIZE) };
	int result = inflateInit2(&stream, GZIP_ONLY);

	while (result == Z_OK && out->count < MAX_SIZE) {
		stream.next_out = room(out);
		stream.avail_out = STEP;
		result = inflate(&stream, Z_NO_FLUSH);
		out->count = stream.total_out;
	}
	inflateEnd(&stream);
	return result == Z_STREAM_END;
}

bool unpack(const void *data, size_t size, byte_vec *out)
{
	if (size < 4)
		return false;
	if (!memcmp(data, "\x28\xb5\x2f\xfd", 4))
		return unpack_zstd(data, size, out);
	return memcmp(data, "\x1f\x8b", 2) ? unpack_xz(data, size, out) :
					     unpack_gzip(data, size, out);
}
