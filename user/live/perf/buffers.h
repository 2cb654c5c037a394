/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_PERF_BUFFERS_H
#define LIVE_PERF_BUFFERS_H

/* A session's rings: how large they can be, and copying out what matters of their records. */

#include "live/packet.h"
#include "live/perf/events.h"
#include "live/perf_ring.h"

struct perf_buffer {
	struct perf_ring ring;
	uint32_t cpu;
	bool has_stacks;
	uint64_t early_losses; /* reported, but not yet by the kernel */
};

/*
 * On a CPU the switches have a ring of their own, so that samples that find no room cost no counts.
 * Those of tasks share the samples' ring, since they hold no readings.
 */
struct cpu_buffers {
	struct perf_buffer samples;
	struct perf_buffer switches;
};

/* A zeroed one has no rings. */
struct perf_buffers {
	vec_of(struct cpu_buffers) cpus; /* by CPU number */

	/* Private. */
	byte_vec wrapped;
};

/* Map the rings of @cpus, as large as this user may, and set @setup's ->stack_bytes to suit them. */
int buffers_open(struct perf_buffers *buffers, struct group_setup *setup, const id_vec *cpus,
		 int poll_fd, struct error *err);
void buffers_close(struct perf_buffers *buffers);

struct group_outputs buffers_outputs(struct perf_buffers *buffers, uint32_t cpu);

static inline bool buffer_is_empty(const struct perf_buffer *buffer)
{
	return !buffer->ring.page || perf_ring_head(&buffer->ring) == buffer->ring.page->data_tail;
}

/*
 * What @buffer, which is not empty, holds. A loss in it ends at the present time, on a clock that is
 * @clock_offset_ns ahead of ours.
 */
struct packet *buffers_drain(struct perf_buffers *buffers, struct perf_buffer *buffer,
			     const struct group_setup *setup, uint64_t clock_offset_ns);

#endif
