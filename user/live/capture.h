/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_CAPTURE_H
#define LIVE_CAPTURE_H

/*
 * live/ measures on this machine. A capture is a series of runs, and each run has one session: a
 * set of counters and buffers that a backend (backend.h) provides.
 *
 * plan.c settles what to count, and for whom. capture.c makes the series. run.c starts a run, waits
 * for what ends it, and obeys --control. Meanwhile drainer.c copies the session's bytes and the
 * processes' mappings into packets (packet.h), and hands them to a second thread (worker.c). There
 * decoder.c merges their records by time, and tracker.c passes their events on to the caller's sink.
 * raw.c feeds that thread from a file of saved packets instead.
 */

#include "elf/symbols/files.h"
#include "live/worker.h"

struct capture_result {
	bool started; /* a workload has run, so a failure is no longer a refusal */
	bool whole; /* every run that was started has reached the sink in full */
	bool interrupted;
	int status; /* the last command's, where that ended its run */
	struct peak_memory peak_memory; /* the last command's; set before the sink gets RUN_END */
};

struct capture;

/*
 * Check all that can be checked before a run, and put the counters and the machine into @catalog.
 * From here to capture_free() it takes the stop signals. NULL with @err set.
 */
struct capture *capture_new(const struct capture_options *options, struct catalog *catalog,
			    struct error *err);
void capture_free(struct capture *capture);

/* Names addresses in the running kernel, until capture_free(). */
struct kernel_namer capture_kernel_namer(struct capture *capture);

struct capture_plan *capture_plan_of(struct capture *capture);

/* Make the runs. The first has the number @first_run, which seeds its periods. */
int capture_run(struct capture *capture, const struct capture_client *client, uint32_t first_run,
		struct capture_result *result, struct error *err);

#endif
