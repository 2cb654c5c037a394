/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_STREAM_H
#define UTIL_STREAM_H

/* Buffered input from a file or a pipe. Its memory follows the largest single peek. */

#include "util/error.h"
#include "util/vec.h"

struct stream {
	const char *path; /* for messages; borrowed */
	int fd;
	bool borrows_fd; /* stream_close() leaves it open */
	bool seekable;
	uint64_t size; /* of a seekable stream */
	int read_errno; /* set once a read fails; the stream then seems to end */

	/* If set, called now and then with the bytes read so far. */
	void (*progress)(void *argument, const struct stream *stream, uint64_t done);
	void *progress_argument;
	uint64_t bytes_read;

	/* Private. */
	byte_vec buffer;
	size_t buffer_at;
	uint64_t offset;
	uint64_t base;
};

/* "-" is standard input. A folder fails with -EISDIR. */
int stream_open(struct stream *stream, const char *path, struct error *err);

/* A second reader of the seekable @of, which must outlive it, at the start. */
void stream_open_view(struct stream *view, const struct stream *of);

void stream_close(struct stream *stream);

/* Fail if a read has failed. */
int stream_check(const struct stream *stream, struct error *err);

/*
 * Look at the next @size bytes without consuming them. Returns how many there are, fewer only at
 * the end. *@data is unaligned, and valid until the next peek, take, read or seek.
 */
size_t stream_peek(struct stream *stream, size_t size, const uint8_t **data);

/* Consume and return @size bytes, valid as for a peek. NULL, consuming none, if there are fewer. */
const uint8_t *stream_take(struct stream *stream, size_t size);

/* Copy out up to @size bytes. Returns how many. */
size_t stream_read(struct stream *stream, size_t size, void *out);

/* Consume @size bytes. False if the stream ends first. */
bool stream_skip(struct stream *stream, uint64_t size);

/* Go to @offset. False past the end, or backwards in a pipe. */
bool stream_seek(struct stream *stream, uint64_t offset);

/* Copy from anywhere in a seekable stream, leaving its position alone. Returns how many bytes. */
size_t stream_read_at(struct stream *stream, uint64_t offset, size_t size, void *out);

/* Copy a pipe into an unlinked temporary file. Call it before consuming anything. */
int stream_make_seekable(struct stream *stream, struct error *err);

static inline uint64_t stream_offset(const struct stream *stream)
{
	return stream->offset;
}

#endif
