/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_RUN_H
#define MODEL_RUN_H

/*
 * A run is one measurement, from start to stop. An input has a list of counters, and each of its
 * runs reads some of them: a counter's place in a run's readings is its slot.
 */

#include "model/event.h"

#define MAX_COUNTERS 1024
#define MAX_RUNS 100000

/* The counter that the accounting fills from the stacks of threads that block. */
#define OFF_CPU_COUNTER "off-cpu"

/* And those that it fills from an emulator's tally. */
#define EXECUTED_USER_COUNTER "executed:u"
#define EXECUTED_KERNEL_COUNTER "executed:k"

/* Those of an input whose samples each find a thread in one state, and count 1 for it. */
#define RUNNING_COUNTER "running"
#define SUSPENDED_COUNTER "suspended"

struct counter {
	uint32_t name; /* as typed, or as the input has it */
	bool nanoseconds;
	bool is_helper; /* only a metric asked for it */
	uint8_t modes; /* that it counts in; 0 if only its name says: see counter_modes() */
	uint64_t period; /* a trigger has a period or a frequency; a rider has neither */
	uint64_t frequency_hz;
};

/* The largest resident size of the command, or of any one descendant that was waited for. */
struct peak_memory {
	uint64_t bytes; /* 0 when unknown */
	bool is_upper_bound; /* it may be the collector's, which the command was forked from */
};

struct run {
	/* Known at RUN_BEGIN. Slot 0 is the first trigger, if there is any. */
	uint32_t slot_count; /* 0 in an import, which has no readings and no ledger */
	uint32_t slot_counters[MAX_SLOTS];
	uint64_t trigger_slots; /* a bit a slot; 0 in a run that only counts */
	uint32_t slot_sets
		[MAX_SLOTS]; /* bit N - 1 if it counts in the turns of set N; 0 for always */
	bool strobes;
	bool has_contexts; /* without a trigger they are sums, and their times mean nothing */
	bool has_wakers;
	uint64_t start_ns; /* or TIME_UNKNOWN: the tagger then takes the first event's time */

	/* Known at RUN_END. */
	bool finished; /* false when the input was cut short; the totals are then not set */
	bool failed; /* left out of statistics */
	bool has_exit_status;
	bool has_whole_tally;
	int32_t exit_status;
	uint64_t elapsed_ns; /* or TIME_UNKNOWN */
	uint64_t totals[MAX_SLOTS]; /* from the counters themselves, outside the stream */
	uint64_t invalid_slots; /* stopped counting */
	uint64_t lower_bound_slots; /* throttled */
	double operations; /* 0 when unknown */
	struct peak_memory peak_memory;
	uint64_t throttled;
	uint64_t shed_stacks;
	uint64_t dropped_marks;
	uint64_t unreported_losses; /* dropped records that no LOSS event covers */
	uint64_t lost_mappings; /* records of mappings, forks and the like, from any process */
	uint64_t stretched_periods; /* of all triggers together */
	uint64_t
		hidden_ns; /* of tasks that left a CPU without a reading, if a target was involved */

	bool has_busy_ns; /* only live, where the lengths of windows do not add up to that */
	uint64_t busy_ns; /* the target's time on CPUs */
	uint64_t end_ns; /* the last event's time; set by the tagger */
};

/* The slot of @counter in @run's readings, or -1. */
static inline int run_slot(const struct run *run, uint32_t counter)
{
	for (uint32_t slot = 0; slot < run->slot_count; slot++) {
		if (run->slot_counters[slot] == counter)
			return (int)slot;
	}
	return -1;
}

static inline bool run_rotates(const struct run *run)
{
	for (uint32_t slot = 0; slot < run->slot_count; slot++) {
		if (run->slot_sets[slot])
			return true;
	}
	return false;
}

static inline bool run_is_partial(const struct run *run)
{
	return run->strobes || run_rotates(run);
}

/* Whether the counter in @slot counts while @set, which may be 0, has the turn. */
static inline bool run_counts_in(const struct run *run, uint32_t slot, uint32_t set)
{
	return !run->slot_sets[slot] || (set && run->slot_sets[slot] >> (set - 1) & 1);
}

#endif
