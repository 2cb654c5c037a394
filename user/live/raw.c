// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/raw.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "util/file.h"
#include "util/scope.h"

/* How far reading may run ahead of decoding: little, so that the bytes are still in the cache. */
#define READ_AHEAD_BYTES (8U << 20)
#define BATCH_BYTES (512U << 10)
#define PAUSE_US 200

/* It will hold stack memory, so no earlier owner, mode or reader of the file may carry over. */
static int create_private(const char *path)
{
	struct stat status;
	bool is_file = !lstat(path, &status) && S_ISREG(status.st_mode);
	auto_close int fd = -1;

	if (is_file)
		unlink(path);
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
	/* In a folder that is not ours, the file is still the old one. */
	return fd >= 0 && is_file && fchmod(fd, 0600) < 0 ? -1 : take_fd(&fd);
}

int raw_create(const char *path, const struct backend *backend, struct error *err)
{
	auto_close int fd = create_private(path);

	if (fd < 0 || file_write_all(fd, backend->raw_magic, RAW_MAGIC_SIZE) < 0)
		return fail(err, errno, "cannot write %s: %m", path);
	return take_fd(&fd);
}

/* NULL at the end of the file, or where it is cut. */
static struct packet *read_packet(struct stream *stream, const struct backend *backend)
{
	struct packet_header header;
	struct packet *packet;

	if (stream_read(stream, sizeof(header), &header) < sizeof(header) ||
	    header.size > (stream->seekable ? stream->size : backend->max_buffer_bytes))
		return NULL;
	packet = packet_new(header.kind, header.cpu, header.size);
	if (stream_read(stream, header.size, packet->data) == header.size)
		return packet;
	free(packet);
	return NULL;
}

static void feed(struct stream *stream, const struct backend *backend, struct worker *worker)
{
	struct packets batch = { 0 };
	size_t batch_size = 0;

	for (struct packet *packet;
	     !worker_failed(worker) && (packet = read_packet(stream, backend));) {
		batch_size += sizeof(*packet) + packet->header.size;
		packets_add(&batch, packet);
		if (batch_size < BATCH_BYTES)
			continue;
		worker_send(worker, &batch);
		batch_size = 0;
		while (worker_backlog(worker) > READ_AHEAD_BYTES)
			usleep(PAUSE_US);
	}
	worker_send(worker, &batch);
}

int raw_replay(struct stream *stream, struct catalog *catalog, const struct capture_client *client,
	       struct error *err)
{
	struct worker_options options = { .catalog = catalog, .client = client, .raw_fd = -1 };
	const uint8_t *magic = stream_take(stream, RAW_MAGIC_SIZE);
	const struct backend *backend = magic ? backend_of_raw(magic) : NULL;
	struct worker *worker;
	int cut;

	if (!backend)
		return fail(err, EBADMSG, "%s is not raw data: make some with 'record --save-raw'",
			    stream->path);
	worker = worker_start(backend, &options, err);
	if (!worker)
		return error_result(err);
	feed(stream, backend, worker);
	cut = worker_finish(worker, err);
	if (cut < 0)
		return cut;
	if (!catalog->runs.count)
		return fail(err, EBADMSG, "%s holds no run", stream->path);
	if (cut)
		warnings_add(&catalog->warnings, "%s is cut short: its last run is incomplete",
			     stream->path);
	return 0;
}
