/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_CAPTURE_PARTS_H
#define LIVE_CAPTURE_PARTS_H

/* Shared by the files behind capture.h, and by no others. */

#include "live/capture.h"
#include "live/control.h"
#include "pmu/counters.h"
#include "live/module/device.h"
#include "workload/launch.h"
#include "workload/operations.h"

struct capture {
	const struct capture_options *options;
	struct catalog *catalog;
	struct supervisor supervisor;
	struct device probe; /* it never has a session */

	struct pmus pmus;
	counter_specs counters; /* in the catalog's order */
	char *default_note;
	u64_vec passes; /* a bit a counter */

	enum pmcsample_target target;
	int target_fd; /* of a cgroup's folder or of a process; or -1 */
	uint32_t online_cpus;

	struct account account;
	struct control control;
	bool has_pattern;
	regex_t pattern;
	int raw_fd;
};

/* plan.c: choose ->counters, and with the device's answers put them into the catalog. */
int plan_parse_counters(struct capture *capture, struct error *err);
int plan_settle_counters(struct capture *capture, struct error *err);
struct raw_counter plan_describe_counter(const struct counter_spec *spec);

/* target.c: check the target and each list of CPUs, and set ->target and what follows it. */
int target_resolve(struct capture *capture, struct error *err);

struct session_request {
	uint64_t counters; /* a bit for each of the capture's */
	uint32_t seed;
	pid_t command;
	bool trial; /* only to see whether the counters fit */
};

/* session.c: open @device, set a session up and describe it. -ENOSPC if a counter does not fit. */
int session_open(const struct capture *capture, const struct session_request *request,
		 struct device *device, struct run_begin *begin, struct error *err);
int session_fail_busy(uint32_t owner_pid, struct error *err);

struct run_request {
	uint64_t counters;
	uint32_t seed;
	bool is_warmup;
	struct catalog *catalog;
	const struct capture_client *client;
};

/* run.c: one run. Returns 1 if the series may go on, else 0 or a failure. */
int run_once(struct capture *capture, const struct run_request *request,
	     struct capture_result *result, struct error *err);

void client_note(const struct capture_client *client, const char *format, ...) printf_like(2, 3);

#endif
