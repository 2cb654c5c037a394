/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMU_COUNTERS_H
#define PMU_COUNTERS_H

/*
 * pmu/ turns what -e asks for into what the kernel must be told, whichever backend tells it.
 * counters.c parses a list of events with their modifiers and periods. counter_resolve.c looks each
 * name up in the sources of event_names.h, and gets an encoding (encoding.h) for each type of core.
 */

#include "pmu/encoding.h"

/* Raw files store these values. */
enum counter_flag {
	COUNTER_EXCLUDE_USER = 1 << 0,
	COUNTER_EXCLUDE_KERNEL = 1 << 1,
	COUNTER_EXCLUDE_HV = 1 << 2,
	COUNTER_EXCLUDE_GUEST = 1 << 3,
	COUNTER_EXCLUDE_HOST = 1 << 4,
	COUNTER_FREQUENCY = 1 << 5,
};

struct counter_spec {
	char *name; /* as typed */
	struct event_encoding events[MAX_CORE_TYPES]; /* by type of core; may be TYPE_ABSENT */
	uint32_t flags; /* enum counter_flag */
	uint64_t period; /* in hertz with COUNTER_FREQUENCY; 0 if it only counts */
	bool is_helper; /* only a metric asked for it */
	uint32_t sets; /* as in struct run */
	struct meter_spec *meter; /* of an uncore or energy event, which no core has; else NULL */
};

typedef vec_of(struct counter_spec) counter_specs;

/* Add the events of a list such as "cycles,{a,b}:u,cpu/event=1,period=9/" to @specs. */
int counters_parse(const struct pmus *pmus, const char *list, counter_specs *specs,
		   struct error *err);
void counters_fini(counter_specs *specs);

/*
 * Set @spec's events from a name without modifiers, or from the @terms of the PMU of that name.
 * Other events that cannot be charged to a thread, meters apart, fail with -EOPNOTSUPP.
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

struct event_encoding counter_on_cpu(const struct pmus *pmus, const struct counter_spec *spec,
				     uint32_t cpu);
bool counter_is_tracepoint(const struct counter_spec *spec);
bool counter_is_software(const struct counter_spec *spec); /* that, or any other without a PMU */
bool counter_is_clock(const struct counter_spec *spec);

#endif
