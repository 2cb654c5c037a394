/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_SCHED_TIMELINE_H
#define ANALYSE_SCHED_TIMELINE_H

/*
 * Scheduling analysis starts here. The timeline turns tagged switches and wake-ups into slices: who
 * ran where, and who waited or was blocked. schedule.h sums them, and occupancy.h charts them.
 */

#include "analyse/ledger/filter.h"

enum slice_kind {
	SLICE_RUN,
	SLICE_WAIT, /* runnable; tagged with the CPU and domain where the thread then ran */
	SLICE_BLOCKED, /* tagged with those where it last ran */
	SLICE_KIND_COUNT
};

/*
 * A stretch of time with one set of tags, in the catalog's last run. A CPU's RUN slices come in
 * order and never overlap; nor do a thread's slices. Only targets have the other two kinds.
 * A slice may be empty, when it only marks a switch.
 */
struct slice {
	enum slice_kind kind;
	enum role role;
	int32_t cpu; /* or CPU_UNKNOWN */
	uint32_t thread;
	uint32_t origin; /* the thread's entry from before any exec */
	uint32_t domain;
	uint32_t region;
	uint64_t start_ns;
	uint64_t end_ns;

	bool begins; /* RUN: the thread was given the CPU at start_ns */
	bool ends; /* RUN: it left at end_ns, for this reason */
	enum leave_reason reason;
	int32_t migrated_from; /* RUN that begins: its last CPU, if another; else CPU_UNKNOWN */

	uint64_t latency_ns; /* WAIT from a wake-up to a run: all of it; else TIME_UNKNOWN */

	/* Of a BLOCKED that it ended, and of the WAIT that has a latency. Else its time is 0. */
	struct waker waker;
};

typedef void slice_taker(void *argument, const struct slice *slice);

struct timeline;

/* @take gets the slices that @filter selects, cut to its times. The pointers must outlive it. */
struct timeline *timeline_new(const struct catalog *catalog, const struct filter *filter,
			      slice_taker *take, void *argument);
void timeline_free(struct timeline *timeline);

/* Give it every tagged event, selected or not. RUN_END closes the open slices. */
void timeline_take(struct timeline *timeline, const struct event *event);

/* The filters that slices have passed, for filter_explain(). */
const struct filter_history *timeline_history(const struct timeline *timeline);

/* Whether the input so far says who is on a CPU. Without that there are no slices. */
bool timeline_has_data(const struct catalog *catalog);

#endif
