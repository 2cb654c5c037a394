// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/stream.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "util/file.h"
#include "util/scope.h"

#define READ_SIZE ((size_t)256 * 1024)

int stream_open(struct stream *stream, const char *path, struct error *err)
{
	bool is_stdin = !strcmp(path, "-");
	auto_close int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) :
				       open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	*stream = (struct stream){ .path = is_stdin ? "standard input" : path, .fd = -1 };
	if (fd < 0 || fstat(fd, &status) < 0)
		return fail(err, errno, "cannot read %s: %m", stream->path);
	if (S_ISDIR(status.st_mode))
		return fail(err, EISDIR, "cannot read %s: it is a folder; name a file",
			    stream->path);
	if (S_ISREG(status.st_mode)) {
		off_t start = lseek(fd, 0, SEEK_CUR);

		stream->seekable = start >= 0 && start <= status.st_size;
		stream->base = stream->seekable ? start : 0;
		stream->size = status.st_size - stream->base;
	}
	stream->fd = take_fd(&fd);
	return 0;
}

void stream_open_view(struct stream *view, const struct stream *of)
{
	*view = *of;
	view->borrows_fd = true;
	view->buffer = (byte_vec){ 0 };
	view->buffer_at = view->offset = view->bytes_read = 0;
}

void stream_close(struct stream *stream)
{
	if (!stream->borrows_fd)
		release_fd(&stream->fd);
	stream->fd = -1;
	vec_fini(&stream->buffer);
}

int stream_check(const struct stream *stream, struct error *err)
{
	int code = stream->read_errno;

	return code ? fail(err, code, "cannot read %s: %s", stream->path, strerror(code)) : 0;
}

/* One read, at @offset where the stream can seek. Returns 0 at the end and on failure. */
static size_t read_some(struct stream *stream, uint64_t offset, size_t size, void *out)
{
	ssize_t got;

	if (stream->seekable)
		size = offset < stream->size ? MIN(size, stream->size - offset) : 0;
	if (!size || stream->read_errno)
		return 0;
	got = TEMP_FAILURE_RETRY(
		stream->seekable ? pread(stream->fd, out, size, (off_t)(stream->base + offset)) :
				   read(stream->fd, out, size));
	if (got < 0) {
		stream->read_errno = errno;
		return 0;
	}
	stream->bytes_read += got;
	if (stream->progress)
		stream->progress(stream->progress_argument, stream, stream->bytes_read);
	return got;
}

static size_t buffered(const struct stream *stream)
{
	return stream->buffer.count - stream->buffer_at;
}

static void refill(struct stream *stream, size_t size)
{
	byte_vec *buffer = &stream->buffer;

	vec_reserve(buffer, 1);
	/* Move the unread bytes down only once as many were consumed, so that copying stays linear. */
	if (stream->buffer_at >= buffered(stream)) {
		memmove(buffer->items, buffer->items + stream->buffer_at, buffered(stream));
		buffer->count -= stream->buffer_at;
		stream->buffer_at = 0;
	}
	/* The buffer grows with the bytes that arrive, never with a size that the input claims. */
	while (buffered(stream) < size) {
		size_t got;

		vec_reserve(buffer, buffer->count + READ_SIZE);
		got = read_some(stream, stream->offset + buffered(stream), READ_SIZE,
				buffer->items + buffer->count);
		if (!got)
			break;
		buffer->count += got;
	}
}

size_t stream_peek(struct stream *stream, size_t size, const uint8_t **data)
{
	if (unlikely(buffered(stream) < size || !stream->buffer.items))
		refill(stream, size);
	*data = stream->buffer.items + stream->buffer_at;
	return MIN(size, buffered(stream));
}

static void consume(struct stream *stream, size_t size)
{
	stream->buffer_at += size;
	stream->offset += size;
}

const uint8_t *stream_take(struct stream *stream, size_t size)
{
	const uint8_t *data;

	if (stream_peek(stream, size, &data) < size)
		return NULL;
	consume(stream, size);
	return data;
}

size_t stream_read(struct stream *stream, size_t size, void *out)
{
	const uint8_t *data;
	size_t got = stream_peek(stream, size, &data);

	memcpy(out, data, got);
	consume(stream, got);
	return got;
}

bool stream_skip(struct stream *stream, uint64_t size)
{
	return stream_seek(stream, stream->offset + MIN(size, UINT64_MAX - stream->offset));
}

bool stream_seek(struct stream *stream, uint64_t offset)
{
	const uint8_t *data;

	if (offset >= stream->offset && offset - stream->offset <= buffered(stream)) {
		consume(stream, offset - stream->offset);
		return true;
	}
	if (stream->seekable) {
		stream->buffer.count = stream->buffer_at = 0;
		stream->offset = MIN(offset, stream->size);
	}
	while (!stream->seekable && stream->offset < offset) {
		size_t got = stream_peek(stream, MIN(offset - stream->offset, READ_SIZE), &data);

		if (!got)
			break;
		consume(stream, got);
	}
	return stream->offset == offset;
}

size_t stream_read_at(struct stream *stream, uint64_t offset, size_t size, void *out)
{
	size_t done = 0;

	while (stream->seekable && done < size) {
		size_t got = read_some(stream, offset + done, size - done, (uint8_t *)out + done);

		if (!got)
			break;
		done += got;
	}
	return done;
}

int stream_make_seekable(struct stream *stream, struct error *err)
{
	auto_close int copy = -1;
	const uint8_t *data;
	size_t got;

	if (stream->seekable)
		return 0;
	copy = file_open_temporary(err);
	if (copy < 0)
		return copy;
	while ((got = stream_peek(stream, READ_SIZE, &data))) {
		if (file_write_all(copy, data, got) < 0)
			return fail(
				err, errno,
				"cannot keep a temporary copy of %s: %m; set TMPDIR, or name a file with -i",
				stream->path);
		consume(stream, got);
	}
	close(stream->fd);
	stream->fd = take_fd(&copy);
	stream->seekable = true;
	stream->size = stream->offset;
	stream->offset = stream->bytes_read = 0;
	stream->buffer.count = stream->buffer_at = 0;
	return 0;
}
