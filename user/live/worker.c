// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/worker.h"

#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>

#include "live/decoder.h"
#include "live/mappings.h"
#include "util/alloc.h"
#include "util/blocking.h"
#include "util/clock.h"
#include "util/scope.h"
#include "workload/proc.h"

#define TICK_NS (400 * NS_PER_MS)
#define KEPT_HEAP_BYTES (32 << 20)
#define KEPT_LARGE_HEAP_BYTES (256 << 20) /* a few rounds of a thousand CPUs */

/* A scan that took some time is not repeated for this many times as long. */
#define SCAN_REST_FACTOR 10

struct worker {
	struct worker_options options;
	pthread_t thread;
	sem_t wake;

	/* Shared, and atomic. Each list has its newest packet first. */
	struct packet *sent;
	struct packet *spent; /* the sender frees them, so it never waits for our malloc() */
	size_t backlog;
	uint64_t sent_ns; /* the latest watermark that was sent */
	bool closing;
	bool failed;

	/* The thread's own. */
	struct decoder decoder;
	uint64_t next_scan_ns;
	uint64_t watermark_ns;
	int result;
	struct error error;
};

/* The release orders all use of @packet before the store to @list, for take_list()'s thread. */
static void push_packet(struct packet **list, struct packet *packet)
{
	packet->next = __atomic_load_n(list, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(list, &packet->next, packet, true, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
}

/* Empty @list, oldest packet first. The acquire sees each as it was before push_packet()'s store. */
static struct packets take_list(struct packet **list)
{
	struct packet *newest = __atomic_exchange_n(list, NULL, __ATOMIC_ACQUIRE);
	struct packets packets = { .last = newest };

	while (newest) {
		struct packet *packet = newest;

		newest = packet->next;
		packet->next = packets.first;
		packets.first = packet;
	}
	return packets;
}

static int decode(struct worker *worker, struct packet *packet)
{
	int fd = worker->options.raw_fd, result;

	if (packet->header.kind == PACKET_WATERMARK && packet->header.size)
		worker->watermark_ns = packet->data[0];
	if (fd >= 0 &&
	    blocking_write(fd, &packet->header, sizeof(packet->header) + packet->header.size) < 0) {
		push_packet(&worker->spent, packet);
		return fail(&worker->error, errno, "cannot save the raw data: %m");
	}
	result = decoder_take(&worker->decoder, packet, &worker->error);
	while ((packet = packets_take(&worker->decoder.spent)))
		push_packet(&worker->spent, packet);
	return MIN(result, 0);
}

/* Find the mappings that a loss or an offline CPU kept from us. A run without samples needs none. */
static int scan_if_due(struct worker *worker)
{
	struct tracker *tracker = &worker->decoder.tracker;
	auto_vec id_vec pids = { 0 };
	uint64_t start_ns, time_ns;
	struct packet *packet;
	size_t kept = 0;

	if (!tracker->missed_mappings || !catalog_last_run(tracker->catalog)->trigger_slots ||
	    (start_ns = clock_monotonic_ns()) < worker->next_scan_ns)
		return 0;
	proc_list(&pids);
	vec_for_each(pid, &pids) {
		if (tracker_follows(tracker, *pid))
			pids.items[kept++] = *pid;
	}
	pids.count = kept;
	/* The scan shows the present. If we lag, what it shows may not have been there yet. */
	time_ns = tracker->forgot_mappings ? __atomic_load_n(&worker->sent_ns, __ATOMIC_RELAXED) :
					     worker->watermark_ns;
	packet = mappings_scan(&pids, SCAN_CODE, tracker->begin.cpu_count, time_ns);
	tracker->missed_mappings = tracker->forgot_mappings = false;
	worker->next_scan_ns = start_ns + SCAN_REST_FACTOR * (clock_monotonic_ns() - start_ns);
	return decode(worker, packet);
}

static int scan_if_wanted(struct worker *worker)
{
	const struct capture_client *client = worker->options.client;
	int result = client->wants_mappings ?
			     client->wants_mappings(client->argument, &worker->error) :
			     0;

	if (result <= 0)
		return result;
	worker->decoder.tracker.missed_mappings = true;
	worker->next_scan_ns = 0;
	return scan_if_due(worker);
}

static int tick(struct worker *worker, bool stalled)
{
	const struct capture_client *client = worker->options.client;
	struct progress progress = worker->decoder.tracker.progress;

	if (!client->tick || (stalled && (!progress.elapsed_ns || progress.ended)))
		return 0;
	progress.stalled = stalled;
	return client->tick(client->argument, &progress, &worker->error);
}

static int take_packet(struct worker *worker, struct packet *packet)
{
	bool is_watermark = packet->header.kind == PACKET_WATERMARK;
	bool is_end = packet->header.kind == PACKET_END;
	bool is_interval = packet->header.kind == PACKET_INTERVAL;
	int result = decode(worker, packet);

	if (result >= 0 && is_interval && worker->options.live)
		return scan_if_wanted(worker);
	if (result >= 0 && is_watermark && worker->options.live)
		result = scan_if_due(worker);
	return result >= 0 && (is_watermark || is_end) ? tick(worker, false) : result;
}

static void take_sent(struct worker *worker)
{
	struct packets packets = take_list(&worker->sent);

	for (struct packet *packet; (packet = packets_take(&packets));) {
		__atomic_fetch_sub(&worker->backlog, packet->header.size, __ATOMIC_RELAXED);
		if (worker->result < 0)
			push_packet(&worker->spent, packet);
		else
			worker->result = take_packet(worker, packet);
	}
}

static bool wait_for_packets(struct worker *worker)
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

	/* If it is allowed, a high priority lets us keep up with a workload of many threads. */
	if (worker->options.live)
		setpriority(PRIO_PROCESS, gettid(), PRIO_MIN);
	while (!closing) {
		if (!wait_for_packets(worker) && worker->result >= 0 && worker->options.live)
			worker->result = tick(worker, true);
		/* Acquire worker_finish()'s store, so that every packet sent before it is seen. */
		closing = __atomic_load_n(&worker->closing, __ATOMIC_ACQUIRE);
		take_sent(worker);
		__atomic_store_n(&worker->failed, worker->result < 0, __ATOMIC_RELAXED);
	}
	if (worker->result >= 0)
		worker->result = decoder_cut(&worker->decoder, &worker->error);
	if (worker->result > 0 && tick(worker, false) < 0)
		worker->result = error_result(&worker->error);
	return NULL;
}

void worker_free_spent(struct worker *worker)
{
	struct packets spent = take_list(&worker->spent);

	packets_fini(&spent);
}

static void worker_free(struct worker *worker)
{
	worker_free_spent(worker);
	decoder_fini(&worker->decoder);
	sem_destroy(&worker->wake);
	free(worker);
}

struct worker *worker_start(const struct backend *backend, const struct worker_options *options,
			    struct error *err)
{
	struct worker *worker = alloc_one(struct worker);

	/* Packets are large and short-lived: reuse their memory rather than fault it in again. */
	mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_BYTES);
	mallopt(M_TRIM_THRESHOLD,
		options->client->scouts ? KEPT_LARGE_HEAP_BYTES : KEPT_HEAP_BYTES);
	worker->options = *options;
	decoder_init(&worker->decoder, backend, options->catalog, options->client->sink);
	worker->decoder.scouts = options->client->scouts;
	sem_init(&worker->wake, 0, 0);
	errno = pthread_create(&worker->thread, NULL, work, worker);
	if (!errno)
		return worker;
	error_set(err, errno, "cannot start a thread: %m");
	worker_free(worker);
	return NULL;
}

void worker_send(struct worker *worker, struct packets *packets)
{
	worker_free_spent(worker);
	for (struct packet *packet; (packet = packets_take(packets));) {
		__atomic_fetch_add(&worker->backlog, packet->header.size, __ATOMIC_RELAXED);
		if (packet->header.kind == PACKET_WATERMARK && packet->header.size)
			__atomic_store_n(&worker->sent_ns, packet->data[0], __ATOMIC_RELAXED);
		push_packet(&worker->sent, packet);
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

	/* Release: a worker that sees this store must also see the last packets, or lose them. */
	__atomic_store_n(&worker->closing, true, __ATOMIC_RELEASE);
	sem_post(&worker->wake);
	pthread_join(worker->thread, NULL);
	result = worker->result;
	if (result < 0)
		*err = worker->error;
	worker_free(worker);
	return result;
}
