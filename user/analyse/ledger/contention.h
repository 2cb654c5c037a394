/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_LEDGER_CONTENTION_H
#define ANALYSE_LEDGER_CONTENTION_H

/*
 * The locks of the kernel's that each thread is waiting for. It may spin, sleep, or do both in turn.
 * It waits for several at once when a mutex has a spinlock of its own, or an interrupt comes.
 */

#include "analyse/ledger/charge.h"
#include "util/map.h"

/* One wait for a futex, or for a lock of the kernel's. */
struct lock_wait {
	struct owner owner; /* its stack is the one that waited */
	uint64_t lock;
	uint32_t lock_name;
	struct waker waker; /* the last one; its time is 0 if there was none */
	uint64_t start_ns;
	uint64_t length_ns;
};

#define MAX_NESTED_LOCKS 4

struct contender {
	size_t count;
	struct lock_wait waits[MAX_NESTED_LOCKS];
};

/* A zeroed one is empty. */
struct contentions {
	vec_of(struct contender) all;
	struct map by_thread; /* an index plus one */
};

void contentions_fini(struct contentions *contentions);

/* Unless its thread is waiting for that lock already. */
void contentions_begin(struct contentions *contentions, const struct lock_wait *wait);

/* The innermost wait of @thread, or NULL. Valid until the next call. */
struct lock_wait *contentions_of(const struct contentions *contentions, uint32_t thread);

/* False if @thread was not known to wait for @lock. */
bool contentions_end(struct contentions *contentions, uint32_t thread, uint64_t lock,
		     struct lock_wait *out);

#endif
