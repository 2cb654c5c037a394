/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_OPTIONS_H
#define LIVE_OPTIONS_H

/* What the user asks of a capture. */

#include "util/vec.h"

#define DEFAULT_FREQUENCY_HZ 1000
#define DEFAULT_SLICE_NS (2 * NS_PER_MS)
#define DEFAULT_STROBE_PERIOD 8000
#define SHORTEST_STROBE_PERIOD 500
#define DEFAULT_MAX_STACK (512U << 10)
#define MAX_WORKERS 256
#define DELAY_UNTIL_ENABLED UINT64_MAX

enum backend_choice {
	BACKEND_AUTO,
	BACKEND_MODULE,
	BACKEND_PERF
};

/* A zero stands for the default, except in @max_stack and @runs. */
struct capture_options {
	/* What to count. */
	text_vec events; /* lists, as typed */
	text_vec metrics; /* likewise */
	uint64_t detail; /* how often -d was given */
	bool counts_only;
	bool totals_only; /* nothing needs to know which thread, domain or region counted */
	uint64_t frequency_hz;
	uint64_t period;
	bool contexts;
	bool off_cpu;
	bool no_wakeups;
	uint64_t max_stack;
	bool has_max_stack; /* the user gave it */
	uint64_t buffer_bytes;
	bool no_hints;
	uint64_t workers; /* threads that unwind */
	uint64_t interval_ns;
	bool passes;
	uint64_t slice_ns; /* the mean length of a set's turn; 0 not to rotate */
	uint64_t strobe_period; /* 0 not to strobe */

	/* For whom: one of the first three, or else the command. */
	bool all;
	id_vec pids;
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
	enum backend_choice backend;
	const char *input;
	const char *user;
	id_vec pin;
	id_vec collector_cpus;
	const char *ops_from;
	bool keeps_peak_memory;
	int stdout_fd; /* the command's, if ours is taken */
	const char *raw_path;
};

#endif
