/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_SCHED_SCHEDULE_H
#define ANALYSE_SCHED_SCHEDULE_H

/* Adds up the target's slices by thread, process, domain or CPU, and their sleeps by who ended them. */

#include "analyse/sched/histogram.h"
#include "analyse/sched/timeline.h"

enum schedule_key {
	SCHEDULE_BY_THREAD,
	SCHEDULE_BY_PROCESS,
	SCHEDULE_BY_DOMAIN,
	SCHEDULE_BY_CPU
};

struct schedule_row {
	/* Only the field that the key names is valid. A thread's id is that after its last exec. */
	uint32_t thread;
	uint32_t domain;
	int32_t cpu;

	uint64_t runs;
	uint64_t time_ns[SLICE_KIND_COUNT];
	uint64_t idle_ns; /* by CPU only, like the next */
	uint64_t other_ns;
	uint64_t voluntary;
	uint64_t forced;
	uint64_t migrations[MIGRATION_CLASS_COUNT];
	struct histogram latencies;
};

/* The sleeps of one row's threads that one thread, process or interrupt ended. */
struct waker_row {
	uint32_t thread;
	uint32_t waker; /* 0 for an interrupt */
	uint32_t interrupt;
	uint64_t wakeups;
	uint64_t blocked_ns;
};

struct schedule {
	struct sink sink; /* takes tagged events */
	const struct catalog *catalog;
	enum schedule_key key;
	vec_of(struct schedule_row) rows;
	vec_of(struct waker_row) wakers; /* only by thread or process */

	/* What the input turned out to hold. */
	bool has_reasons; /* switches say whether the thread blocked */
	bool has_wakeups;
	bool has_cpus;
	bool has_domains;
	bool has_idle;

	/* Private. */
	struct timeline *timeline;
	struct filter *filter;
	struct map row_ids, rows_by_tid, waker_ids;
};

/* @catalog and @filter must outlive it, and it must not move. */
void schedule_init(struct schedule *schedule, const struct catalog *catalog, struct filter *filter,
		   enum schedule_key key);
void schedule_fini(struct schedule *schedule);

/* After the last event: CPUs in order, and other rows by run time or blocked time, longest first. */
void schedule_sort(struct schedule *schedule);

#endif
