/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_CHUNK_H
#define STORE_CHUNK_H

/* The framing of a recording: its header, and compressed chunks with checksums. */

#include <zstd.h>

#include "util/stream.h"

#define RECORDING_VERSION 3
#define FILE_VERSION_OFFSET 8
#define FILE_HEADER_SIZE 16
#define MAX_CHUNK_BYTES ((size_t)64 << 20) /* decompressed */
/* A chunk ends early once the bytes of its events, or its definitions, take this much. */
#define CHUNK_TARGET_BYTES ((size_t)1 << 20)

/* A chunk decompresses to at most this many times its stored size. */
#define MAX_EXPANSION 1024

bool file_header_detect(const uint8_t *head, size_t size);
void file_header_put(byte_vec *out);

struct chunk_part {
	size_t end;
	bool is_coded; /* by the frequencies of its bytes, besides the search for repeats */
};

/* A chunk's bytes. Each part is compressed apart, so put bytes of one kind in each. */
struct chunk_body {
	byte_vec bytes;
	vec_of(struct chunk_part) parts;
};

/*
 * zstd takes up to 30,000 instructions to make a part's Huffman code. These are the sizes from which that
 * pays: the first for a part with few repeats, the second for one that is mostly repeats.
 */
#define CODE_NOISE_BYTES 2048
#define CODE_REPEATS_BYTES 4096
#define CODE_AT_ALL_BYTES 256 /* where the work does not matter */

/* End a part after the bytes so far. It is coded if it has at least @least_coded of them. */
void chunk_body_end_part(struct chunk_body *body, size_t least_coded);
void chunk_body_fini(struct chunk_body *body);

ZSTD_CCtx *chunk_compressor_new(void);

/* Add @body to @out as a chunk, and empty it. An empty body makes the end mark. */
int chunk_put(ZSTD_CCtx *compressor, uint32_t sequence, struct chunk_body *body, byte_vec *out,
	      struct error *err);

/* Set the stream, and leave the rest zero. */
struct chunk_reader {
	struct stream *stream;

	uint32_t version; /* of the file */

	/* Of the chunk last read. */
	byte_vec data;
	uint64_t offset;
	uint32_t sequence;
	uint32_t missing; /* chunks just before it that are damaged or gone */

	uint64_t whole_end; /* where the last good chunk ends */
	bool has_tail; /* at the end of the input: something follows whole_end */
	bool torn; /* at the end of the input: what follows whole_end is only the start of a chunk */

	/* Private. */
	ZSTD_DCtx *decompressor;
	uint32_t next_sequence;
	uint32_t bad_checksums;
};

/* Read and check the file's header. */
int chunk_reader_start(struct chunk_reader *reader, struct error *err);

/* Read the next good chunk. Returns 1, 0 at the end of the input, or a failure. */
int chunk_reader_next(struct chunk_reader *reader, struct error *err);

void chunk_reader_fini(struct chunk_reader *reader);

#endif
