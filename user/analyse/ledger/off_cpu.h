/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_LEDGER_OFF_CPU_H
#define ANALYSE_LEDGER_OFF_CPU_H

/* Charges the time from a thread's blocking until it runs again to the stack where it blocked. */

#include "analyse/ledger/contention.h"
#include "analyse/ledger/filter.h"

/* It gets every wait, for its waker, but only the time that the filters select, which may be none. */
typedef void lock_wait_taker(void *argument, const struct lock_wait *wait);

struct sleep;

/* For one run. Fill in the settings, and leave the rest zero. */
struct off_cpu {
	struct catalog *catalog;
	uint32_t counter;
	const struct filter *filter;
	struct charge_batch *charges;
	bool by_waker;
	lock_wait_taker *take_lock_wait; /* or NULL */
	void *argument;

	uint64_t total_ns; /* selected or not */

	/* Private. */
	vec_of(struct sleep) sleeps;
	struct map by_thread; /* an index plus one */
	vec_of(struct waker) early_wakers; /* by thread: the last that found it not yet asleep */
	struct contentions contentions;
	struct wait next_wait; /* of the block that comes next, if it has a reason */
	bool paused;
	uint64_t last_loss_ns;
	uint64_t counting_since_ns;
};

/* Follow a tagged event. @owner is its own. */
void off_cpu_follow(struct off_cpu *off_cpu, const struct event *event, const struct owner *owner);

/* Charge those still asleep up to @end_ns, and free everything. */
void off_cpu_finish(struct off_cpu *off_cpu, uint64_t end_ns);

#endif
