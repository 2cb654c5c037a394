// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Has the threads of "record" drain and decode a large machine's samples (big_machine.h):
 *
 *	replay FILE CPUS SECONDS LIFETIME_MS RAW...
 *
 * It prints the CPU seconds of each kind of thread, and the peak memory beside the machine's own.
 */

#include <err.h>
#include <stdio.h>
#include <sys/resource.h>

#include "big_machine.h"
#include "live/worker.h"
#include "pmcsample.h"
#include "stages.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"
#include "workload/proc.h"

#define ROUND_MS 10
#define BACKLOG_ROUNDS 2

struct thread_times {
	double most;
	double sum;
};

struct replay {
	struct stages stages;
	struct big_machine machine;
	struct worker *worker;
	uint64_t length_ms;
	id_vec drainers; /* the threads that there were before the worker */
	double draining; /* this thread's seconds */
	struct thread_times copying, decoding, unwinding;
	size_t stacks_at_half;
};

static double own_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / NS_PER_SECOND;
}

static double peak_megabytes(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return (double)usage.ru_maxrss / 1024;
}

/* Call on the worker's thread, while its pool still exists. */
static void time_threads(struct replay *replay)
{
	auto_vec id_vec tids = { 0 };

	proc_list_threads(getpid(), &tids);
	vec_for_each(tid, &tids) {
		auto_free char *text = file_read_text("/proc/self/task/%u/schedstat", *tid);
		double seconds = strtod(text ?: "nan", NULL) / NS_PER_SECOND;
		struct thread_times *times = (pid_t)*tid == gettid() ? &replay->decoding :
					     ids_contain(&replay->drainers, *tid) ?
								       &replay->copying :
								       &replay->unwinding;

		if ((pid_t)*tid == getpid())
			continue;
		times->most = MAX(times->most, seconds);
		times->sum += seconds;
	}
}

static int tick(void *argument, const struct progress *progress, maybe_unused struct error *error)
{
	struct replay *replay = argument;

	if (progress->elapsed_ns <= replay->length_ms * NS_PER_MS / 2)
		replay->stacks_at_half = replay->stages.catalog.code.stacks.count;
	if (progress->ended)
		time_threads(replay);
	else
		stages_tick(&replay->stages, progress->elapsed_ns);
	return 0;
}

static void send_begin(struct replay *replay)
{
	struct packet *packet =
		packet_of(PACKET_BEGIN, 0, replay->machine.programs.items->begin, BEGIN_BYTES(1));
	struct run_begin *begin = (void *)packet->data;
	struct packets packets = { 0 };

	begin->cpu_count = replay->machine.cpu_count;
	begin->target = TARGET_ALL;
	begin->start_ns = 0;
	packets_add(&packets, packet);
	worker_send(replay->worker, &packets);
}

/* A round of the drainer's, which ends in @closing. The machine then waits for the worker. */
static void drain(struct replay *replay, struct packet *closing)
{
	double start = own_seconds();
	struct packets packets = { 0 };
	size_t bytes = 0;

	worker_free_spent(replay->worker);
	ring_set_drain(&replay->machine.rings, 0, &packets);
	for (const struct packet *packet = packets.first; packet; packet = packet->next)
		bytes += packet->header.size;
	worker_send(replay->worker, &packets);
	packets_add(&replay->machine.mappings, closing);
	worker_send(replay->worker, &replay->machine.mappings);
	replay->draining += own_seconds() - start;
	while (worker_backlog(replay->worker) > BACKLOG_ROUNDS * bytes)
		usleep(500);
}

static void feed(struct replay *replay)
{
	uint64_t length_ns = replay->length_ms * NS_PER_MS;
	struct {
		struct pmcsample_status status;
		struct run_end end;
	} end = { .status = { .stop_ns = length_ns,
			      .totals = { replay->machine.cpu_count * length_ns } } };

	send_begin(replay);
	for (uint64_t ms = 0; ms < replay->length_ms; ms += ROUND_MS) {
		uint64_t watermark_ns = (ms + ROUND_MS) * NS_PER_MS - 1;

		big_machine_run(&replay->machine, ms, ms + ROUND_MS);
		drain(replay, packet_of(PACKET_WATERMARK, 0, &watermark_ns, sizeof(watermark_ns)));
	}
	big_machine_stop(&replay->machine, replay->length_ms);
	drain(replay, packet_of(PACKET_END, 0, &end, sizeof(end)));
}

static void measure(struct replay *replay)
{
	struct stages *stages = &replay->stages;
	uint32_t workers = plan_workers(&(struct capture_options){ 0 }, replay->machine.cpu_count);
	struct capture_client client = { stack_stage_sink(stages->stacks), tick, .argument = replay,
					 .scouts =
						 stack_stage_add_scouts(stages->stacks, workers) };
	struct worker_options options = { &stages->catalog, &client, .raw_fd = -1 };
	double megabytes_before = peak_megabytes();

	if (workers)
		stages_check(stages, ring_set_spread(&replay->machine.rings, &stages->error));
	proc_list_threads(getpid(), &replay->drainers);
	replay->worker = worker_start(backend_choose(BACKEND_MODULE), &options, &stages->error);
	stages_check(stages, replay->worker ? 0 : -1);
	feed(replay);
	stages_check(stages, worker_finish(replay->worker, &stages->error));
	printf("{\"draining\": %f, \"copying\": %f, \"decoding\": %f, \"unwinding\": %f, \"all\": %f, "
	       "\"workers\": %u, \"megabytes\": %f, \"stacks\": [%zu, %zu]}\n",
	       replay->draining, replay->copying.most, replay->decoding.most,
	       replay->unwinding.most,
	       replay->draining + replay->copying.sum + replay->decoding.sum +
		       replay->unwinding.sum,
	       workers, peak_megabytes() - megabytes_before, replay->stacks_at_half,
	       stages->catalog.code.stacks.count);
}

int main(int argc, char **argv)
{
	static struct replay replay;
	uint64_t cpus, seconds;

	if (argc < 6 || !parse_u64(argv[2], &cpus) || !parse_u64(argv[3], &seconds) ||
	    !parse_u64(argv[4], &replay.machine.lifetime_ms) || !cpus || cpus > MAX_CPUS)
		errx(2, "usage: replay FILE CPUS SECONDS LIFETIME_MS RAW...");
	for (int i = 5; i < argc; i++)
		program_load(vec_add(&replay.machine.programs), argv[i]);
	replay.machine.cpu_count = cpus;
	replay.length_ms = seconds * 1000;
	big_machine_start(&replay.machine);
	stages_open(&replay.stages, argv[1]);
	measure(&replay);
	stages_close(&replay.stages);
	return 0;
}
