/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_FIREFOX_TRACKS_H
#define OUTPUT_FIREFOX_TRACKS_H

/*
 * What the Firefox Profiler draws over time: threads with samples and markers, and counters. Its
 * format has them by column, so they are all gathered first. Times count from the first run's
 * start, with the runs end to end.
 */

#include "analyse/sched/timeline.h"
#include "analyse/views/sample_stream.h"

/* A browser cannot parse a file of more than 512 MB. docs/limits.md has these. */
#define FIREFOX_MAX_POINTS 5000000 /* samples, and steps of counters */
#define FIREFOX_MAX_MARKERS 1000000

struct firefox_sample {
	uint64_t time_ns;
	uint64_t weight;
	uint64_t on_cpu_ns; /* since the thread's last one */
	uint32_t stack;
};

enum marker_kind {
	MARKER_REGION,
	MARKER_WAIT,
	MARKER_LOSS,
	MARKER_KIND_COUNT
};

struct firefox_marker {
	uint64_t start_ns;
	uint64_t end_ns;
	enum marker_kind kind;
	uint32_t name;
	uint32_t stack; /* or 0 */
};

struct firefox_thread {
	uint32_t thread; /* in the catalog */
	vec_of(struct firefox_sample) samples;
	vec_of(struct firefox_marker) markers;

	/* Private. */
	uint64_t on_cpu_ns;
	uint32_t last_markers[MARKER_KIND_COUNT]; /* plus one */
};

struct firefox_step {
	uint64_t end_ns;
	double count; /* since the step before */
};

/* One counter of one process, or a meter of the whole machine. */
struct firefox_counter {
	uint32_t leader; /* the process's thread */
	uint32_t index; /* among the catalog's counters or meters */
	bool is_meter;
	vec_of(struct firefox_step) steps;
};

struct firefox_tracks {
	struct sink sink; /* takes tagged events; fails past FIREFOX_MAX_POINTS */
	struct sample_stream stream;
	vec_of(struct firefox_thread) threads;
	vec_of(struct firefox_counter) counters;
	int weighed_by; /* a counter, or MEASURE_SAMPLES */
	bool knows_on_cpu;
	uint64_t end_ns;

	/* Private. */
	struct catalog *catalog;
	const struct filter *filter;
	struct timeline *timeline;
	struct map thread_ids, counter_ids;
	size_t point_count, marker_count;
	uint64_t markers_end_ns; /* if there were too many */
	bool lacks_times;
};

/* @event weighs the samples, and may be NULL. As for a sample_stream, it must not move. */
void firefox_tracks_init(struct firefox_tracks *tracks, struct functions *functions,
			 const struct filter *filter, const char *event);
void firefox_tracks_fini(struct firefox_tracks *tracks);

/* At the end: sample_stream_check(), and what the tracks leave out. */
int firefox_tracks_check(const struct firefox_tracks *tracks, const struct profile *profile,
			 warning_vec *cautions, struct error *err);

#endif
