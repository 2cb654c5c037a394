/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MODULE_RING_SET_H
#define LIVE_MODULE_RING_SET_H

/* The buffers of all CPUs. On a large machine, a thread on each NUMA node copies that node's. */

#include "live/module/ring.h"
#include "util/vec.h"

struct cpu_ring {
	struct record_ring ring;
	uint32_t node;

	/* Private. */
	uint64_t watermark_ns;
	struct packet *packet; /* being filled */
};

/* Zero it, and add a ring for each CPU. */
struct ring_set {
	vec_of(struct cpu_ring) cpus;

	/* Private. */
	id_vec nodes;
	struct pool *copiers; /* one for each of those; or NULL */
};

void ring_set_fini(struct ring_set *set);

/* If there are several nodes, start their threads. Each keeps to its node, if the caller may run there. */
int ring_set_spread(struct ring_set *set, struct error *err);

/*
 * Move all records to @out, in the order of the CPUs. Every record up to @settled_ns is there, unless it
 * is being written. Returns a time before which no more are to come.
 */
uint64_t ring_set_drain(struct ring_set *set, uint64_t settled_ns, struct packets *out);

#endif
