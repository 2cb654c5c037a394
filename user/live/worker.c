// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/worker.h"

#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>

#include "live/scan.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/scope.h"
#include "workload/proc.h"

#define TICK_NS (400 * NS_PER_MS)
#define KEPT_HEAP_BYTES (32 << 20)

/* A scan that took some time is not repeated for this many times as long. */
#define SCAN_REST_FACTOR 10

struct worker {
	struct worker_options options;
	pthread_t thread;
	sem_t wake;

	/* Shared, and atomic. Each list has its newest chunk first. */
	struct chunk *sent;
	struct chunk *spent; /* the sender frees these, so its allocator's lock is never ours */
	size_t backlog;
	bool closing;
	bool failed;

	/* The thread's own. */
	struct decoder *decoder;
	bool scan_due;
	uint64_t next_scan_ns;
	uint64_t watermark_ns;
	int result;
	struct error error;
};

/* Pairs with take_list(). */
static void push_chunk(struct chunk **list, struct chunk *chunk)
{
	chunk->next = __atomic_load_n(list, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(list, &chunk->next, chunk, true, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
}

/* Empty @list, and return its chunks, oldest first. */
static struct chunks take_list(struct chunk **list)
{
	struct chunk *newest = __atomic_exchange_n(list, NULL, __ATOMIC_ACQUIRE);
	struct chunks chunks = { .last = newest };

	while (newest) {
		struct chunk *chunk = newest;

		newest = chunk->next;
		chunk->next = chunks.first;
		chunks.first = chunk;
	}
	return chunks;
}

static int decode(struct worker *worker, struct chunk *chunk)
{
	int fd = worker->options.raw_fd, result;

	if (chunk->header.kind == CHUNK_WATERMARK && chunk->header.size)
		worker->watermark_ns = chunk->data[0];
	if (fd >= 0 &&
	    file_write_all(fd, &chunk->header, sizeof(chunk->header) + chunk->header.size) < 0) {
		push_chunk(&worker->spent, chunk);
		return fail(&worker->error, errno, "cannot save the raw data: %m");
	}
	result = decoder_take(worker->decoder, chunk, &worker->error);
	while ((chunk = decoder_spent(worker->decoder)))
		push_chunk(&worker->spent, chunk);
	return MIN(result, 0);
}

/* Find the mappings that a loss or an offline CPU kept from us. */
static int scan_if_due(struct worker *worker)
{
	auto_vec id_vec pids = { 0 };
	uint64_t start_ns;
	struct chunk *chunk;
	size_t kept = 0;
	uint32_t lane;

	worker->scan_due |= decoder_wants_scan(worker->decoder, &lane);
	if (!worker->scan_due || (start_ns = clock_monotonic_ns()) < worker->next_scan_ns)
		return 0;
	proc_list(&pids);
	vec_for_each(pid, &pids) {
		if (decoder_follows(worker->decoder, *pid))
			pids.items[kept++] = *pid;
	}
	pids.count = kept;
	chunk = proc_scan(&pids, lane, worker->watermark_ns);
	worker->scan_due = false;
	worker->next_scan_ns = start_ns + SCAN_REST_FACTOR * (clock_monotonic_ns() - start_ns);
	return decode(worker, chunk);
}

static int tick(struct worker *worker, bool stalled)
{
	const struct capture_client *client = worker->options.client;
	struct progress progress = *decoder_progress(worker->decoder);

	if (!client->tick || (stalled && (!progress.elapsed_ns || progress.ended)))
		return 0;
	progress.stalled = stalled;
	return client->tick(client->argument, &progress, &worker->error);
}

static int take_chunk(struct worker *worker, struct chunk *chunk)
{
	bool is_watermark = chunk->header.kind == CHUNK_WATERMARK;
	bool is_end = chunk->header.kind == CHUNK_END;
	int result = decode(worker, chunk);

	if (result >= 0 && is_watermark && worker->options.live)
		result = scan_if_due(worker);
	return result >= 0 && (is_watermark || is_end) ? tick(worker, false) : result;
}

static void take_sent(struct worker *worker)
{
	struct chunks chunks = take_list(&worker->sent);

	for (struct chunk *chunk; (chunk = chunks_take(&chunks));) {
		__atomic_fetch_sub(&worker->backlog, chunk->header.size, __ATOMIC_RELAXED);
		if (worker->result < 0)
			push_chunk(&worker->spent, chunk);
		else
			worker->result = take_chunk(worker, chunk);
	}
}

static bool wait_for_chunks(struct worker *worker)
{
	uint64_t until_ns = clock_monotonic_ns() + TICK_NS;
	struct timespec until = { (time_t)(until_ns / NS_PER_SECOND),
				  (long)(until_ns % NS_PER_SECOND) };

	return sem_clockwait(&worker->wake, CLOCK_MONOTONIC, &until) == 0;
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	bool closing = false;

	/* Where we may, keep up with a workload of many busy threads. */
	if (worker->options.live)
		setpriority(PRIO_PROCESS, gettid(), PRIO_MIN);
	while (!closing) {
		if (!wait_for_chunks(worker) && worker->result >= 0 && worker->options.live)
			worker->result = tick(worker, true);
		/* Pairs with worker_finish(): all that was sent before it is taken below. */
		closing = __atomic_load_n(&worker->closing, __ATOMIC_ACQUIRE);
		take_sent(worker);
		__atomic_store_n(&worker->failed, worker->result < 0, __ATOMIC_RELAXED);
	}
	if (worker->result >= 0)
		worker->result = decoder_cut(worker->decoder, &worker->error);
	if (worker->result > 0 && tick(worker, false) < 0)
		worker->result = error_result(&worker->error);
	return NULL;
}

void worker_free_spent(struct worker *worker)
{
	struct chunks spent = take_list(&worker->spent);

	chunks_fini(&spent);
}

static void worker_free(struct worker *worker)
{
	worker_free_spent(worker);
	decoder_free(worker->decoder);
	sem_destroy(&worker->wake);
	free(worker);
}

struct worker *worker_start(const struct worker_options *options, struct error *err)
{
	struct worker *worker = alloc_one(struct worker);

	/* Chunks are large and short-lived: reuse their memory rather than fault it in again. */
	mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_BYTES);
	mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
	worker->options = *options;
	worker->decoder = decoder_new(options->catalog, options->client->sink);
	sem_init(&worker->wake, 0, 0);
	errno = pthread_create(&worker->thread, NULL, work, worker);
	if (!errno)
		return worker;
	error_set(err, errno, "cannot start a thread: %m");
	worker_free(worker);
	return NULL;
}

void worker_send(struct worker *worker, struct chunks *chunks)
{
	worker_free_spent(worker);
	for (struct chunk *chunk; (chunk = chunks_take(chunks));) {
		__atomic_fetch_add(&worker->backlog, chunk->header.size, __ATOMIC_RELAXED);
		push_chunk(&worker->sent, chunk);
	}
	sem_post(&worker->wake);
}

size_t worker_backlog(const struct worker *worker)
{
	return __atomic_load_n(&worker->backlog, __ATOMIC_RELAXED);
}

bool worker_failed(const struct worker *worker)
{
	return __atomic_load_n(&worker->failed, __ATOMIC_RELAXED);
}

int worker_finish(struct worker *worker, struct error *err)
{
	int result;

	__atomic_store_n(&worker->closing, true, __ATOMIC_RELEASE);
	sem_post(&worker->wake);
	pthread_join(worker->thread, NULL);
	result = worker->result;
	if (result < 0)
		*err = worker->error;
	worker_free(worker);
	return result;
}
