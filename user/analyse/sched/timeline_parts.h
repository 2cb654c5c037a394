/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_SCHED_TIMELINE_PARTS_H
#define ANALYSE_SCHED_TIMELINE_PARTS_H

/* Shared by timeline.c, which follows the events, and timeline_slices.c, which sends the slices. */

#include "analyse/sched/timeline.h"

/* A thread, or one CPU's idle task. */
struct track {
	struct slice slice; /* its tags outlast it */
	bool open;
	bool has_run;
	uint32_t pauses_before; /* how many there had been when it opened */
	bool woken_early; /* while still on its CPU: the waker's record can precede the switch */

	/* The wait that led to the open run. It is sent once that run's domain is certain. */
	uint64_t waited_from_ns;
	bool has_wait;
	bool wait_is_latency;
};

struct cpu_state {
	uint32_t thread; /* 0 when it is idle, or nobody is known to run */
	struct track idle;
	uint32_t domain;
	uint64_t last_event_ns;
	uint64_t last_reading_ns;
};

struct timeline {
	const struct catalog *catalog;
	const struct filter *filter;
	slice_taker *take;
	void *argument;
	struct filter_history history;

	/* The present run. */
	bool has_readings;
	uint64_t now_ns;
	uint64_t last_loss_ns;
	u64_vec pauses_ns;
	bool paused;
	uint32_t first_thread;
	vec_of(struct track) tracks; /* from first_thread on */
	vec_of(struct cpu_state)
		cpus; /* by number plus one; the first, an unknown CPU, stays empty */
};

static inline struct cpu_state *cpu_at(struct timeline *timeline, int32_t cpu)
{
	return &timeline->cpus.items[cpu + 1];
}

static inline bool is_running(const struct track *track)
{
	return track->open && track->slice.kind == SLICE_RUN;
}

static inline bool spans_pause(const struct timeline *timeline, const struct track *track)
{
	return !is_running(track) && track->pauses_before < timeline->pauses_ns.count;
}

/* Begin a slice now, with the tags of the last. */
void track_open(struct timeline *timeline, struct track *track, enum slice_kind kind);

/* Send the open slice as far as @time_ns. It goes on from there, and may be given other tags. */
void track_cut(struct timeline *timeline, struct track *track, uint64_t time_ns);

/* Send the open slice, if any, and end it at @time_ns or at the pause that it spans. */
void track_close(struct timeline *timeline, struct track *track, uint64_t time_ns);

#endif
