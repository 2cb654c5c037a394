/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_PERF_RING_H
#define LIVE_PERF_RING_H

/* The ring buffer of a perf event, to which other events of that CPU may also write. */

#include <linux/perf_event.h>

#include "util/base.h"

/* A zeroed one is closed. */
struct perf_ring {
	int fd;
	struct perf_event_mmap_page *page;
	size_t size; /* of the data: a power of two */
};

/* Takes @fd, also on failure, and adds it to the epoll set @poll_fd. -1 with errno set. */
int perf_ring_open(struct perf_ring *ring, int fd, size_t size, int poll_fd);
void perf_ring_close(struct perf_ring *ring);

/* Call it before draining the rings of @poll_fd, so that a wake-up that comes meanwhile is kept. */
void perf_rings_take_wakeups(int poll_fd);

static inline const uint8_t *perf_ring_data(const struct perf_ring *ring)
{
	return (const uint8_t *)ring->page + ring->page->data_offset;
}

/* The records lie from ->page->data_tail to here. */
static inline uint64_t perf_ring_head(const struct perf_ring *ring)
{
	/* The kernel stores records before data_head: acquire, so that a copy sees them whole. */
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

/* Give back the records up to @head. True if one of @longest bytes may have found no room. */
bool perf_ring_release(const struct perf_ring *ring, uint64_t head, size_t longest);

#endif
