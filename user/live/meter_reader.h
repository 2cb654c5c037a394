/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_METER_READER_H
#define LIVE_METER_READER_H

/*
 * Reads a run's meters through perf_event_open, whichever backend has the counters. Each box is opened
 * on each CPU of its cpumask, which has one for each socket. The events are pinned, so the kernel
 * never multiplexes them, and they run throughout: what they count in a pause is left out here.
 */

#include "live/plan.h"

#define METERS_NEVER UINT64_MAX

struct meter_part;
struct raw_meter;

/* A zeroed one has no meters, and its functions then do nothing. */
struct meter_reader {
	vec_of(struct raw_meter) meters;
	vec_of(struct meter_part) parts;
	bool paused;
	bool leaves_notes; /* stat has no need: its results say the same */
	uint64_t rest_ns; /* between readings, at least */
	uint64_t due_ns;
	uint64_t cost_ns; /* of the cheapest reading, so that one slow one leaves no gap */
	uint64_t read_ns; /* the middle of the last reading, by CLOCK_MONOTONIC_RAW; or 0 */
	uint64_t ended_ns; /* and its end */
};

/* @chosen has a bit for each of the plan's meters. Fails with ENOSPC if they do not fit at once. */
int meter_reader_open(struct meter_reader *reader, const struct capture_plan *plan, uint64_t chosen,
		      struct error *err);
void meter_reader_close(struct meter_reader *reader);

/*
 * Add a reading to @out, with these meter_flags. The first is the zero of the run. @offset_ns is the
 * records' clock less our CLOCK_MONOTONIC.
 */
void meter_reader_read(struct meter_reader *reader, uint64_t offset_ns, uint32_t flags,
		       struct packets *out);

/* When the next reading should be, on the records' clock. */
static inline uint64_t meter_reader_due_ns(const struct meter_reader *reader)
{
	return reader->meters.count ? reader->due_ns : METERS_NEVER;
}

/* Add a note for each meter that has stopped counting. */
void meter_reader_notes(const struct meter_reader *reader, warning_vec *notes);

#endif
