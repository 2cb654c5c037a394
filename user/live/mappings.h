/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MAPPINGS_H
#define LIVE_MAPPINGS_H

/*
 * Which code each process has mapped, as packets of perf records (perf_records.h). A dummy perf
 * event on each CPU reports the changes (mappings.c). A scan of /proc finds what was there before,
 * or was missed (scan.c). decode_mappings.c makes events of both.
 */

#include "live/perf_ring.h"
#include "live/tracker.h"

/* A zeroed one watches the code of every task. */
struct mappings_scope {
	const id_vec *tids; /* only these threads and what they start, which takes no privilege */
	const id_vec *cpus; /* with @tids: those that they may run on */
	bool from_exec; /* with @tids: begin at their next exec */
	bool no_code; /* leave out what is mapped */
};

struct mapping_ring {
	struct perf_ring ring; /* closed while the CPU has no event */
	id_vec other_fds; /* the events of further threads */
	uint64_t lost; /* the records that we have reported as lost */
};

/* A zeroed one is closed, and drains nothing. */
struct mappings {
	vec_of(struct mapping_ring) rings; /* by CPU */
	size_t ring_size;
	int poll_fd; /* readable when some ring is half full */
};

/* CPUs that are offline, and threads that have gone, are left out. */
int mappings_open(struct mappings *mappings, uint32_t cpu_count, const struct mappings_scope *scope,
		  struct error *err);
void mappings_close(struct mappings *mappings);

/* Add what each ring holds to @out. True if there was anything. */
bool mappings_drain(struct mappings *mappings, struct packets *out);

/* Replace the event of @cpu, which has come back online, and tell @out that records were missed. */
void mappings_reopen(struct mappings *mappings, uint32_t cpu, struct packets *out);

enum scan_part {
	SCAN_CODE = 1 << 0, /* executable mappings, and the names of the threads that have any */
	SCAN_ALL_NAMES = 1 << 1, /* those of kernel threads too */
};

/* Those @parts of @pids, as a PACKET_MAPPINGS of @cpu. */
struct packet *mappings_scan(const id_vec *pids, unsigned int parts, uint32_t cpu,
			     uint64_t time_ns);

/*
 * For a backend that has no records of its own for them: takes each FORK, EXEC, RENAME and EXIT of a
 * followed process, with its CPU, and a LOSS where some may be missing. A bare MAP says that the
 * process has mapped code.
 */
typedef int task_taker(void *context, struct event *event, struct error *err);

struct mappings_reader {
	struct tracker *tracker;
	task_taker *take_task; /* or NULL */
	void *context;
};

/* The lane's context is a struct mappings_reader. */
lane_reader mappings_decode;

#endif
