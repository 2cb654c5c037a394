/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_CAPTURE_H
#define LIVE_CAPTURE_H

/* Measuring on this machine: a series of runs, each a session of the module. */

#include "elf/symbols/files.h"
#include "live/worker.h"

#define DEFAULT_FREQUENCY_HZ 1000
#define DEFAULT_MAX_STACK (512U << 10)
#define DELAY_UNTIL_ENABLED UINT64_MAX
#define MAX_PASS_EVENTS 64

/* A zero stands for the default, but in @max_stack and @runs. */
struct capture_options {
	/* What to count. */
	text_vec events; /* lists, as typed */
	bool counts_only;
	uint64_t frequency_hz;
	uint64_t period;
	bool off_cpu;
	bool no_wakeups;
	uint64_t max_stack;
	uint64_t buffer_bytes;
	uint64_t interval_ns;
	bool passes;

	/* For whom: one of the first three, or else the command. */
	bool all;
	uint64_t pid;
	const char *cgroup;
	bool idle;
	id_vec cpus;

	/* When. */
	char *const *argv; /* or NULL */
	uint64_t duration_ns;
	uint64_t delay_ns; /* or DELAY_UNTIL_ENABLED */
	const char *control;
	uint64_t runs;
	uint64_t warmups;
	const char *pre;

	/* How. */
	const char *user;
	id_vec pin;
	id_vec collector_cpus;
	const char *ops_from;
	bool stdout_is_taken; /* the command's goes to standard error instead */
	const char *raw_path;
};

struct capture_result {
	bool started; /* a workload has run, so a failure is no longer a refusal */
	bool whole; /* every run that was started has reached the sink in full */
	bool interrupted;
	int status; /* the last command's, where that ended its run */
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

/* One line on the events, where they are the default; or NULL. */
const char *capture_default_note(const struct capture *capture);

/*
 * For --passes: spread the counters over as few passes as fit. Each of @groups has a bit for each
 * counter that must share a pass, as far as the PMU allows. Returns the number of passes.
 */
int capture_plan_passes(struct capture *capture, const u64_vec *groups, struct error *err);

/* Make the runs. The first has the number @first_run, which seeds its periods. */
int capture_run(struct capture *capture, const struct capture_client *client, uint32_t first_run,
		struct capture_result *result, struct error *err);

#endif
