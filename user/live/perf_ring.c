// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/perf_ring.h"

#include <sys/epoll.h>
#include <sys/mman.h>

#include "util/scope.h"

#define WAKEUPS_AT_ONCE 64

int perf_ring_open(struct perf_ring *ring, int fd, size_t size, int poll_fd)
{
	struct epoll_event wanted = { .events = EPOLLIN | EPOLLET };
	auto_close int owned = fd;
	void *page;

	if (fd < 0 || epoll_ctl(poll_fd, EPOLL_CTL_ADD, fd, &wanted) < 0)
		return -1;
	page = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		return -1;
	*ring = (struct perf_ring){ take_fd(&owned), page, size };
	return 0;
}

void perf_ring_close(struct perf_ring *ring)
{
	if (!ring->page)
		return;
	munmap(ring->page, getpagesize() + ring->size);
	close(ring->fd);
	ring->page = NULL;
}

void perf_rings_take_wakeups(int poll_fd)
{
	struct epoll_event events[WAKEUPS_AT_ONCE];

	while (epoll_wait(poll_fd, events, WAKEUPS_AT_ONCE, 0) == WAKEUPS_AT_ONCE)
		;
}

bool perf_ring_release(const struct perf_ring *ring, uint64_t head, size_t longest)
{
	uint64_t tail = ring->page->data_tail;

	/* The copy must be over before the kernel sees this, and the next load must come after it. */
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_SEQ_CST);
	/* Look again, since the ring may have filled during the copy. */
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_SEQ_CST) - tail + longest >=
	       ring->size;
}
