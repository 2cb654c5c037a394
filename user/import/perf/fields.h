/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_FIELDS_H
#define IMPORT_PERF_FIELDS_H

/* The fields of a sample, or of the sample id: the thread, time and CPU that end other records. */

#include "import/perf/records.h"

/* A part of a record's body, by offset, so that it also fits a copy of the body. */
struct body_part {
	uint16_t at;
	uint16_t size;
};

struct perf_fields {
	uint32_t attr; /* the index of its event */
	int32_t pid; /* each of these may be unknown, as in an event */
	int32_t tid;
	int32_t cpu;
	uint64_t time_ns;
	uint64_t id;

	/* Only in a sample. */
	uint64_t ip;
	uint64_t period;
	uint64_t cgroup;
	struct body_part read, chain, payload, branches, registers, stack;
	bool is_32_bit;
	bool stack_is_full; /* the live stack filled the whole dump */

	uint16_t used_size; /* what follows in the body is not needed again */
};

/* False when @record is too short for its event's fields, or names no event of the file. */
bool perf_fields_read(const struct perf_attrs *attrs, const struct perf_record *record,
		      struct perf_fields *out);

static inline struct bytes body_part_bytes(const struct perf_record *record, struct body_part part)
{
	struct bytes bytes = record->body;

	bytes.at += part.at;
	bytes.end = bytes.at + part.size;
	return bytes;
}

/* An event of @type with the time, CPU and thread of @fields. */
static inline struct event perf_fields_event(const struct perf_fields *fields, enum event_type type)
{
	struct event event = event_of(type);

	event.cpu = fields->cpu;
	event.pid = fields->pid;
	event.tid = fields->tid;
	event.time_ns = fields->time_ns;
	return event;
}

/* A pid or tid. Any negative one is unknown. */
static inline int32_t perf_read_pid(struct bytes *bytes)
{
	int32_t pid = (int32_t)bytes_u32(bytes);

	return pid < 0 ? PID_UNKNOWN : pid;
}

static inline int32_t perf_read_cpu(struct bytes *bytes)
{
	uint32_t cpu = bytes_u32(bytes);

	return cpu < MAX_CPUS ? (int32_t)cpu : CPU_UNKNOWN;
}

#endif
