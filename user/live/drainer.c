// SPDX-License-Identifier: GPL-2.0-or-later
/* The loop of the draining thread. Nothing here may wait for the worker. */
#include <poll.h>
#include <unistd.h>

#include "live/run_parts.h"

/* Rounds are frequent after a new mapping, so that its file is opened while it still exists. */
#define SHORTEST_REST_NS (10 * NS_PER_MS)
#define LONGEST_REST_NS (200 * NS_PER_MS)

/* Past this much undecoded data we stop draining, and the module sheds stacks. */
#define MAX_BACKLOG (512U << 20)
#define BACKLOG_MEMORY_SHARE 8

#define NEVER UINT64_MAX

enum watched {
	WATCH_BUFFERS,
	WATCH_MAPPINGS,
	WATCH_SIGNALS,
	WATCH_EXEC,
	WATCH_PROCESS,
	WATCH_CONTROL,
	WATCH_COUNT
};

struct watch {
	struct live_run *run;
	struct pollfd fds[WATCH_COUNT];
	size_t max_backlog;
	bool backlogged;
	uint64_t rest_ns;

	/* When each is due. */
	uint64_t drain_ns;
	uint64_t enable_ns;
	uint64_t interval_ns;
	uint64_t end_ns;
};

bool watch_drain(struct live_run *run, enum chunk_kind closing, uint64_t settled_ns)
{
	uint64_t watermark_ns;
	bool mapped;

	/* First, so that this round's chunks reuse that memory. */
	worker_free_spent(run->worker);
	watermark_ns = device_drain(&run->device, &run->pending);
	/* After the samples, so that each mapping that one of them needs is here. */
	mapped = mappings_drain(&run->mappings, &run->pending);

	for (uint32_t cpu = 0; cpu < run->device.info.nr_cpus; cpu++) {
		if (device_cpu_returned(&run->device, cpu))
			mappings_reopen(&run->mappings, cpu, &run->pending);
	}
	watermark_ns = settled_ns ?: watermark_ns;
	chunks_add(&run->pending, chunk_of(closing, 0, &watermark_ns, sizeof(watermark_ns)));
	if (run->confirmed)
		worker_send(run->worker, &run->pending);
	return mapped;
}

static void drain_round(struct watch *watch, uint64_t now_ns)
{
	struct live_run *run = watch->run;

	watch->backlogged = worker_backlog(run->worker) > watch->max_backlog;
	if (watch->backlogged || watch_drain(run, CHUNK_WATERMARK, 0))
		watch->rest_ns = SHORTEST_REST_NS;
	else
		watch->rest_ns = MIN(2 * watch->rest_ns, LONGEST_REST_NS);
	watch->drain_ns = now_ns + watch->rest_ns;
}

static int end_interval(struct watch *watch, struct error *err)
{
	uint64_t length_ns = watch->run->capture->options->interval_ns, time_ns;

	if (device_command(&watch->run->device, PMCSAMPLE_READ, &time_ns, err) < 0)
		return error_result(err);
	watch_drain(watch->run, CHUNK_INTERVAL, time_ns);
	/* Intervals that we slept through become part of this one. */
	watch->interval_ns += roundup(time_ns - MIN(time_ns, watch->interval_ns) + 1, length_ns);
	return 0;
}

static int set_counting(struct watch *watch, bool enabled, struct error *err)
{
	uint64_t time_ns;

	watch->enable_ns = NEVER;
	return device_command(&watch->run->device, enabled ? PMCSAMPLE_RESUME : PMCSAMPLE_PAUSE,
			      &time_ns, err);
}

static int obey_control(struct watch *watch, struct error *err)
{
	struct control *control = &watch->run->capture->control;

	control_read(control);
	for (enum control_command command; (command = control_next(control));) {
		if ((command == CONTROL_ENABLE || command == CONTROL_DISABLE) &&
		    set_counting(watch, command == CONTROL_ENABLE, err) < 0)
			return error_result(err);
		if (command == CONTROL_STOP)
			watch->run->ending = ENDING_PLANNED;
		watch->run->unknown_command |= command == CONTROL_UNKNOWN;
		control_acknowledge(control);
	}
	return 0;
}

static void wait_for_work(struct watch *watch)
{
	const struct live_run *run = watch->run;
	const struct capture *capture = run->capture;
	const int fds[WATCH_COUNT] = {
		[WATCH_BUFFERS] = watch->backlogged ? -1 : run->device.fd,
		[WATCH_MAPPINGS] = watch->backlogged || !run->mappings.rings.count ?
					   -1 :
					   run->mappings.poll_fd,
		[WATCH_SIGNALS] = capture->supervisor.signal_fd,
		[WATCH_EXEC] = run->confirmed ? -1 : run->launch.exec_fd,
		[WATCH_PROCESS] = capture->options->pid ? capture->target_fd : -1,
		[WATCH_CONTROL] = capture->control.fd,
	};
	uint64_t due_ns =
		MIN(MIN(watch->drain_ns, watch->enable_ns), MIN(watch->interval_ns, watch->end_ns));
	uint64_t now_ns = device_now_ns(&run->device);
	struct timespec timeout = { .tv_nsec = (long)(due_ns - MIN(due_ns, now_ns)) };

	for (size_t i = 0; i < WATCH_COUNT; i++)
		watch->fds[i] = (struct pollfd){ .fd = fds[i], .events = POLLIN };
	ppoll(watch->fds, WATCH_COUNT, &timeout, NULL);
}

static void look_for_ending(struct watch *watch, uint64_t now_ns)
{
	struct live_run *run = watch->run;

	if (watch->fds[WATCH_SIGNALS].revents) {
		if (supervisor_read_signals(&run->capture->supervisor))
			run->ending = ENDING_SIGNAL;
		else if (run->launch.pid && launch_reap(&run->launch))
			run->ending = ENDING_COMMAND;
	}
	if (!run->ending && (now_ns >= watch->end_ns || watch->fds[WATCH_PROCESS].revents))
		run->ending = ENDING_PLANNED;
	if (worker_failed(run->worker))
		run->ending = ENDING_FAILURE;
}

static int do_work(struct watch *watch, struct error *err)
{
	struct live_run *run = watch->run;
	uint64_t now_ns = device_now_ns(&run->device);

	if (watch->fds[WATCH_CONTROL].revents && obey_control(watch, err) < 0)
		return error_result(err);
	look_for_ending(watch, now_ns);
	if (!run->confirmed && (watch->fds[WATCH_EXEC].revents || run->ending)) {
		if (launch_confirm(&run->launch, err) < 0)
			return error_result(err);
		run->confirmed = true;
	}
	if (run->ending)
		return 0;
	if (now_ns >= watch->enable_ns && set_counting(watch, true, err) < 0)
		return error_result(err);
	if (now_ns >= watch->interval_ns && end_interval(watch, err) < 0)
		return error_result(err);
	if (watch->fds[WATCH_MAPPINGS].revents)
		mappings_clear_wakeups(&run->mappings);
	if (now_ns >= watch->drain_ns || watch->fds[WATCH_BUFFERS].revents ||
	    watch->fds[WATCH_MAPPINGS].revents)
		drain_round(watch, now_ns);
	return 0;
}

/* @length_ns after @start_ns; never, for a length of 0. */
static uint64_t due_after(uint64_t start_ns, uint64_t length_ns)
{
	return length_ns && length_ns < NEVER - start_ns ? start_ns + length_ns : NEVER;
}

int watch_run(struct live_run *run, struct error *err)
{
	const struct capture_options *options = run->capture->options;
	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
	uint64_t rest_ns = options->counts_only ? LONGEST_REST_NS : SHORTEST_REST_NS;
	struct watch watch = { .run = run,
			       .max_backlog = MIN(MAX_BACKLOG, memory / BACKLOG_MEMORY_SHARE),
			       .rest_ns = rest_ns,
			       .drain_ns = run->start_ns + rest_ns,
			       .enable_ns = due_after(run->start_ns, options->delay_ns),
			       .interval_ns = due_after(run->start_ns, options->interval_ns),
			       .end_ns = due_after(run->start_ns, options->duration_ns) };

	while (!run->ending) {
		wait_for_work(&watch);
		if (do_work(&watch, err) < 0) {
			run->ending = ENDING_FAILURE;
			return error_result(err);
		}
	}
	return 0;
}
