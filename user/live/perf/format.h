/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_PERF_FORMAT_H
#define LIVE_PERF_FORMAT_H

/*
 * What this backend's packets hold: the kernel's samples and switches, and three records of our own.
 * In place of an event's id, a sample has its enum group_part plus one. Raw files store all of this.
 */

#include "import/perf/fields.h"

#define PERF_SLOTS 16

/* The events of one CPU, or of one thread there. The counters come first, by slot. */
enum group_part {
	PART_SWITCHES = PERF_SLOTS, /* from here on, only on a CPU */
	PART_EXECS, /* a tracepoint, for a reading at each exec */
	PART_GLIMPSE, /* one sample at the start, which shows who is on the CPU */
	PART_COUNT
};

enum own_record_type {
	OWN_READING = 128,
	OWN_CEILING, /* a reading made after the samples that follow it */
	OWN_LOSS
};

struct own_reading {
	struct perf_event_header header;
	uint64_t time_ns;
	uint32_t cause; /* enum reading_cause */
	uint32_t collector_pid;
	uint64_t busy_ns; /* when following tasks: their time on the PMU of this CPU */
	uint64_t enabled_ns; /* and on any CPU */
	uint64_t values[PERF_SLOTS];
};

/* It stands where the loss began. */
struct own_loss {
	struct perf_event_header header;
	uint64_t until_ns;
	uint64_t records;
};

struct perf_totals {
	uint64_t values[PERF_SLOTS];
	uint64_t invalid_slots;
};

/*
 * Add to @attrs the fields that each part's samples have. With @follows_cpus they hold a reading.
 * Without it, those of @frequency_slots hold their period.
 */
void perf_format_describe(struct perf_attrs *attrs, enum arch arch, bool follows_cpus,
			  uint64_t frequency_slots);

/* The record at @header, whose size has been checked. */
struct perf_record perf_format_record(const struct perf_event_header *header);

#endif
