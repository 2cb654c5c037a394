/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MAPPINGS_H
#define LIVE_MAPPINGS_H

/*
 * Which code each process has mapped, as packets of perf records (perf_records.h). A dummy perf
 * event on each CPU reports the changes (mappings.c). A scan of /proc finds what was there before,
 * or was missed (scan.c). decode_mappings.c makes events of both.
 */

#include "live/packet.h"
#include "util/vec.h"

struct mapping_ring {
	int fd;
	struct perf_event_mmap_page *page; /* NULL while the CPU has no event */
	uint64_t lost; /* the records that we have reported as lost */
};

/* A zeroed one is closed, and drains nothing. */
struct mappings {
	vec_of(struct mapping_ring) rings; /* by CPU */
	size_t ring_size;
	int poll_fd; /* readable when some ring is half full */
};

/* CPUs that are offline are left out. */
int mappings_open(struct mappings *mappings, uint32_t cpu_count, struct error *err);
void mappings_close(struct mappings *mappings);

/* Add what each ring holds to @out. True if there was anything. */
bool mappings_drain(struct mappings *mappings, struct packets *out);

/* Replace the event of @cpu, which has come back online, and tell @out that records were missed. */
void mappings_reopen(struct mappings *mappings, uint32_t cpu, struct packets *out);

/* The thread names and executable mappings of @pids, as a PACKET_MAPPINGS of @cpu. */
struct packet *mappings_scan(const id_vec *pids, uint32_t cpu, uint64_t time_ns);

/* The lane's context is a struct tracker. */
lane_reader mappings_decode;

#endif
