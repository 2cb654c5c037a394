/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_LOCKS_H
#define ANALYSE_VIEWS_LOCKS_H

/* The waits for each lock, with the stacks that waited and those that ended the waits. */

#include "analyse/views/profile.h"

struct wait_sum {
	uint64_t waits;
	uint64_t total_ns;
	uint64_t longest_ns;
};

enum lock_side {
	LOCK_WAITER,
	LOCK_RELEASER,
	LOCK_SIDE_COUNT
};

/* The threads of one name at one chain of functions. */
struct lock_user {
	uint32_t comm; /* 0 if unknown */
	uint32_t stack; /* ends in the function that asked; 0 if unknown */
	struct wait_sum sum;
};

/* A thread woke one of a lock's waiters. */
struct lock_release {
	uint64_t time_ns; /* first, for sorted.h */
	uint32_t releaser; /* an index */
};

/* The selected part of a wait that someone ended. */
struct lock_span {
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t woken_ns; /* by a thread; else TIME_UNKNOWN */
};

/* A futex of one process, or a lock of the kernel's. */
struct lock {
	uint64_t address;
	uint32_t name; /* or 0 */
	int32_t pid; /* PID_UNKNOWN for the kernel's */
	uint32_t comm;
	struct wait_sum sum;
	vec_of(struct lock_user) users[LOCK_SIDE_COUNT];

	/* Private. */
	vec_of(struct lock_release) releases;
	vec_of(struct lock_span) spans;
};

/* Set ->functions, and leave the rest zero. */
struct locks {
	struct functions *functions;
	vec_of(struct lock) all;

	/* Private. */
	struct map lock_ids, user_ids;
	u64_vec chain_keys; /* by stack */
};

void locks_fini(struct locks *locks);

/* Its argument is the struct locks. */
lock_wait_taker locks_add;

enum lock_order {
	LOCKS_BY_TOTAL,
	LOCKS_BY_WAITS,
	LOCKS_BY_LONGEST
};

/* After the last wait: blame the releasers, and order the locks and their users. */
void locks_sort(struct locks *locks, enum lock_order order);

#endif
