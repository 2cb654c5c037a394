/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MAPPINGS_H
#define LIVE_MAPPINGS_H

/* A dummy perf event on each CPU, which reports executable mappings and execs. */

#include "live/packet.h"
#include "util/error.h"
#include "util/vec.h"

struct mapping_ring {
	int fd;
	struct perf_event_mmap_page *page; /* NULL while the CPU has no event */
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
bool mappings_drain(struct mappings *mappings, struct chunks *out);

/* Call when ->poll_fd is readable, before draining. */
void mappings_clear_wakeups(const struct mappings *mappings);

/* Replace the event of @cpu, which has come back online, and tell @out that records were missed. */
void mappings_reopen(struct mappings *mappings, uint32_t cpu, struct chunks *out);

#endif
