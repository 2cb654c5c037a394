/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_PLAN_H
#define LIVE_PLAN_H

/* What a capture settles before its first run: the target, the counters, and their passes. */

#include "live/target.h"
#include "model/catalog.h"
#include "pmu/metrics.h"

#define TALLY_VARIABLE "PMCCOLLECT_TALLY"

/* The owner sets the first three fields. */
struct capture_plan {
	const struct capture_options *options;
	const struct backend *backend;
	struct catalog *catalog;
	struct target target;
	struct pmus pmus;
	counter_specs meters; /* the uncore and energy events, in the catalog's order */
	u64_vec meter_passes; /* as ->passes; pass N has entry N, modulo their count */
	counter_specs counters; /* in the catalog's order */
	struct chosen_metrics metrics;
	uint32_t workers; /* in the pool that unwinds; 0 for no pool */
	uint32_t set_count; /* 0 unless the counters take turns */
	char *note; /* one line on the events, where the user did not choose them all; or NULL */
	char *backend_note; /* one line on what the backend lacks; or NULL */
	uint32_t session_flags; /* enum session_flag */
	const char *tally_path; /* with SESSION_TALLY: the memory that the emulator shares */
	struct stack_hints
		*hints; /* the series', for its sessions to share with the kernel; or NULL */
	u64_vec passes; /* each is the counters of one run, with a bit for each */
};

void plan_fini(struct capture_plan *plan);

/* Choose the counters and the target, within the backend's limits. All counters share one pass. */
int plan_from_options(struct capture_plan *plan, struct error *err);

/* The size of the pool that unwinds for @options on a machine with @cpus, or 0 for none. */
uint32_t plan_workers(const struct capture_options *options, uint32_t cpus);

/* How many of these @counters, with a bit for each, may be in a session. Tracepoints are cheap to read. */
size_t plan_most_at_once(const struct capture_plan *plan, uint64_t counters);

/* Ask the kernel which cores have each counter, and put the counters into the catalog. */
int plan_settle_counters(struct capture_plan *plan, struct error *err);

struct raw_counter plan_describe_counter(const struct counter_spec *spec);

#endif
