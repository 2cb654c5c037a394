/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's counters. Most are pinned perf kernel counters; the clocks and context-switches we keep
 * ourselves. A counter's value starts at 0 and never falls, even when hotplug replaces the perf
 * event behind it.
 */
#ifndef PMC_COUNTERS_H
#define PMC_COUNTERS_H

#include <linux/perf_event.h>

#include "arch/arch.h"
#include "arch/pmu.h"
#include "budget.h"
#include "config.h"
#include "period.h"
#include "strobe.h"

/* A reading touches the first cache line, and a trigger's overflow the next two. */
struct pmc_counter {
	enum pmc_source source;
	u8 index;
	u32 flags; /* as asked */
	u32 sets;
	struct perf_event *event;
	struct perf_event *peekable; /* the same, while it counts and arch/pmu.h can read it */
	u64 offset; /* added to the source's raw count to give the value */
	u64 value; /* at the latest reading */
	u64 switches; /* the raw count of PMC_SOURCE_SWITCHES */
	u64 switches_left; /* until the next sample; 0 unless it is a trigger */
	u64 due; /* the count of the next sample; 0 unless it is a tracepoint's trigger */
	u64 min_period;
	struct pmc_share share;
	struct pmc_period period;
} ____cacheline_aligned;

struct pmc_counters {
	unsigned int count;
	bool counts_switches;
	bool health_changed; /* a HEALTH record is due */
	u8 set; /* that has the turn; or 0 */
	struct pmc_budget budget;
	struct pmc_strobe strobe; /* of the first counter */
	struct pmcsample_wide_health health;
	struct pmc_counter each[PMC_MAX_COUNTERS];
};

/*
 * Open @cpu's counters, or replace those that it lost by going offline. One that fails is marked
 * invalid and the others still count; the first failure is returned. @overflow finds its struct
 * pmc_counter in the event's overflow_handler_context.
 *
 * These two sleep, and take the hotplug lock. Nothing may read the counters meanwhile.
 */
int pmc_counters_open(struct pmc_counters *counters, const struct pmc_config *config,
		      unsigned int cpu, perf_overflow_handler_t overflow,
		      struct pmcsample_error *error);
void pmc_counters_close(struct pmc_counters *counters);

/* Put the counters of @set on the PMU in place of the others. It sleeps. No set may have the turn. */
void pmc_counters_load(struct pmc_counters *counters, unsigned int set);

/* The rest run on the counters' CPU with IRQs off. They take no lock, and are safe in an NMI. */

/*
 * Account for an overflow of @counter at @count, whose handler began at @start_ns and is ending.
 * Returns the next period.
 */
u64 pmc_counters_next_period(struct pmc_counters *counters, struct pmc_counter *counter, u64 count,
			     u64 start_ns);

static inline bool pmc_counter_strobes(const struct pmc_counters *counters,
				       const struct pmc_counter *counter)
{
	return counters->strobe.period && !counter->index;
}

/* Give the turn to @set, which is loaded, or to none. The counters must just have been read. */
void pmc_counters_turn(struct pmc_counters *counters, unsigned int set, u64 time_ns);

/* The health of the first counters, as the first version of the interface has it. */
static inline struct pmcsample_health pmc_narrow_health(struct pmcsample_wide_health health)
{
	return (struct pmcsample_health){ .invalid = health.invalid,
					  .throttled = health.throttled,
					  .absent = health.absent,
					  .host_only = health.host_only };
}

/* Make the values go on from where they are, whatever was counted since the last reading. */
void pmc_counters_resume(struct pmc_counters *counters, u64 time_ns);

/* Set counter @index's bit in @mask, which is a field of counters->health. */
static inline void pmc_counters_flag(struct pmc_counters *counters, u32 *mask, unsigned int index)
{
	if (*mask & BIT(index))
		return;
	*mask |= BIT(index);
	WRITE_ONCE(counters->health_changed, true);
}

/* The source's own count. perf_event_read_local() would do this, but is not exported. */
static __always_inline u64 pmc_counter_raw(struct pmc_counters *counters,
					   struct pmc_counter *counter, u64 time_ns)
{
	struct perf_event *event = counter->peekable;
	u64 count;

	if (likely(event && pmc_arch_peek_count(event, &count)))
		return count;
	event = counter->event;
	if (likely(counter->source == PMC_SOURCE_PMU)) {
		if (likely(event->state == PERF_EVENT_STATE_ACTIVE)) {
			if (likely(!(event->hw.state & PERF_HES_STOPPED)))
				event->pmu->read(event);
		} else if (event->state < PERF_EVENT_STATE_INACTIVE) {
			pmc_counters_flag(counters, &counters->health.invalid, counter->index);
		}
		return local64_read(&event->count);
	}
	if (counter->source == PMC_SOURCE_CLOCK)
		return time_ns;
	if (counter->source == PMC_SOURCE_SOFTWARE)
		return local64_read(&event->count);
	return counter->switches;
}

static __always_inline u64 pmc_counter_read(struct pmc_counters *counters,
					    struct pmc_counter *counter, u64 time_ns)
{
	u64 value = pmc_counter_raw(counters, counter, time_ns) + counter->offset;

	/* An NMI inside the driver's own update sees a count that is slightly stale. */
	if (unlikely((s64)(value - counter->value) < 0))
		return counter->value;
	counter->value = value;
	return value;
}

static __always_inline void pmc_counters_read(struct pmc_counters *counters, u64 time_ns)
{
	struct pmc_counter *counter = counters->each;
	struct pmc_counter *end = counter + counters->count;

	do {
		pmc_counter_read(counters, counter, time_ns);
	} while (++counter < end);
}

/* The same, and store each value in @values too. */
static __always_inline void pmc_counters_read_into(struct pmc_counters *counters, u64 time_ns,
						   u64 *values)
{
	struct pmc_counter *counter = counters->each;
	struct pmc_counter *end = counter + counters->count;

	do {
		*values++ = pmc_counter_read(counters, counter, time_ns);
	} while (++counter < end);
}

#endif
