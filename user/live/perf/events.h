/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_PERF_EVENTS_H
#define LIVE_PERF_EVENTS_H

/* Opening and reading the events of one CPU, or of one thread and its descendants there. */

#include "live/perf/format.h"
#include "live/plan.h"

/* What all the groups of a session share. */
struct group_setup {
	const struct capture_plan *plan;
	const struct counter_spec *specs[PERF_SLOTS];
	uint32_t slot_count;
	uint32_t flags; /* enum session_flag */
	bool follows_cpus;
	bool from_exec;
	bool wants_user_chain;
	uint32_t stack_bytes;
	struct perf_attrs attrs; /* by part, and by the kernel's id of each event */
	uint32_t host_only_slots; /* whose driver made us leave out guests */
};

/* A ring for the triggers' samples, and one for a CPU's other parts; -1 for none. */
struct group_outputs {
	int samples_fd;
	int switches_fd;
};

struct event_group {
	int fds[PART_COUNT]; /* or -1 */
};

/*
 * Open the events of thread @tid on @cpu; or with a @tid of -1, of all that runs there. They start
 * disabled. -ESRCH if the thread has gone. Close @group also on failure.
 */
int group_open(struct event_group *group, struct group_setup *setup, pid_t tid, uint32_t cpu,
	       struct group_outputs outputs, struct error *err);
void group_close(struct event_group *group);

void group_enable(const struct event_group *group, const struct group_setup *setup);
void group_disable(const struct event_group *group, const struct group_setup *setup);

/* Add the counts to @sum. False if a CPU's group has lost its PMU, or the CPU. */
bool group_read(const struct event_group *group, const struct group_setup *setup,
		struct own_reading *sum);

/* An event of ours that counts nothing, to own a ring of @ring_size bytes on @cpu. */
int group_open_ring_owner(const struct group_setup *setup, uint32_t cpu, size_t ring_size);

/* While this is open, closing a group need not wait for the tracepoint to be torn down. */
int group_hold_tracepoint(void);

#endif
