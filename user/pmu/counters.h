/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMU_COUNTERS_H
#define PMU_COUNTERS_H

/* What -e asks for: a list of events with their modifiers and periods. */

#include "pmu/encoding.h"

struct counter_spec {
	char *name; /* as typed */
	struct pmcsample_event events[MAX_CORE_TYPES]; /* by type of core; may be TYPE_ABSENT */
	uint32_t flags; /* PMCSAMPLE_COUNTER_* */
	uint64_t period; /* in hertz with COUNTER_FREQUENCY; 0 for a rider */
};

typedef vec_of(struct counter_spec) counter_specs;

/* Add the events of a list such as "cycles,{a,b}:u,cpu/event=1,period=9/" to @specs. */
int counters_parse(const struct pmus *pmus, const char *list, counter_specs *specs,
		   struct error *err);
void counters_fini(counter_specs *specs);

/*
 * Set @spec's events from a name without modifiers, or from the @terms of the PMU of that name.
 * Events that cannot be charged to a thread fail with -EOPNOTSUPP.
 */
int counter_resolve(const struct pmus *pmus, const char *name, const char *terms,
		    struct counter_spec *spec, struct error *err);

/* Fail with -EOPNOTSUPP, saying that @spec is @what and which perf command measures it. */
int counter_refuse(const struct counter_spec *spec, const char *what, const char *perf_command,
		   struct error *err);

/*
 * Ask the kernel for @spec on each type of core, and mark it absent where the answer is no.
 * False if that leaves none.
 */
bool counter_probe(const struct pmus *pmus, struct counter_spec *spec);

/* The event that @spec is on each of the first @cpu_count CPUs. */
void counter_spread(const struct pmus *pmus, const struct counter_spec *spec, uint32_t cpu_count,
		    struct pmcsample_event *events);

bool counter_is_clock(const struct counter_spec *spec);

#endif
