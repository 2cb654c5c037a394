// SPDX-License-Identifier: GPL-2.0-or-later
/* The events that perf names on every machine. */
#include <linux/perf_event.h>
#include <stdio.h>

#include "pmu/event_names.h"

#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config
#define CACHE_NAME_SIZE 40

static const struct generic_event {
	const char *name;
	const char *alias;
	uint32_t type;
	uint32_t config;
	const char *description;
} generic_events[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "Core clock cycles" },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions retired" },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "Branches retired" },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Mispredicted branches" },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES), "Cache accesses" },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES), "Cache misses" },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Bus clock cycles" },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "Cycles at the nominal frequency" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "Cycles with nothing to issue" },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  "Cycles waiting for data or a unit" },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "Nanoseconds on a CPU" },
	/* Every count is charged to a thread, so a CPU's clock is its tasks' clock too. */
	{ "task-clock", NULL, SOFTWARE(CPU_CLOCK), "The same as cpu-clock" },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults" },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults without I/O" },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults with I/O" },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Context switches" },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Moves between CPUs" },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "Unaligned accesses fixed up" },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "Instructions emulated" },
};

static const char *const caches[] = {
	[PERF_COUNT_HW_CACHE_L1D] = "L1-dcache", [PERF_COUNT_HW_CACHE_L1I] = "L1-icache",
	[PERF_COUNT_HW_CACHE_LL] = "LLC",	 [PERF_COUNT_HW_CACHE_DTLB] = "dTLB",
	[PERF_COUNT_HW_CACHE_ITLB] = "iTLB",	 [PERF_COUNT_HW_CACHE_BPU] = "branch",
	[PERF_COUNT_HW_CACHE_NODE] = "node",
};

static const char *const accesses[][PERF_COUNT_HW_CACHE_RESULT_MAX] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = { "loads", "load-misses" },
	[PERF_COUNT_HW_CACHE_OP_WRITE] = { "stores", "store-misses" },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { "prefetches", "prefetch-misses" },
};

#define CACHE_EVENTS (ARRAY_SIZE(caches) * ARRAY_SIZE(accesses) * PERF_COUNT_HW_CACHE_RESULT_MAX)

/* The config and the name of cache event @index. */
static uint64_t cache_event(size_t index, char name[CACHE_NAME_SIZE])
{
	size_t result = index % PERF_COUNT_HW_CACHE_RESULT_MAX;
	size_t access = index / PERF_COUNT_HW_CACHE_RESULT_MAX % ARRAY_SIZE(accesses);
	size_t cache = index / PERF_COUNT_HW_CACHE_RESULT_MAX / ARRAY_SIZE(accesses);

	snprintf(name, CACHE_NAME_SIZE, "%s-%s", caches[cache], accesses[access][result]);
	return cache | access << 8 | result << 16;
}

bool generic_event_encode(const char *name, struct event_encoding *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		const struct generic_event *known = &generic_events[i];

		if (!strcmp(name, known->name) || (known->alias && !strcmp(name, known->alias))) {
			*event = (struct event_encoding){ .type = known->type,
							  .config = known->config };
			return true;
		}
	}
	for (size_t i = 0; i < CACHE_EVENTS; i++) {
		char known[CACHE_NAME_SIZE];
		uint64_t config = cache_event(i, known);

		if (!strcasecmp(name, known)) {
			*event = (struct event_encoding){ .type = PERF_TYPE_HW_CACHE,
							  .config = config };
			return true;
		}
	}
	return false;
}

const char *generic_event_name(uint32_t type, uint64_t config)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		if (generic_events[i].type == type && generic_events[i].config == config)
			return generic_events[i].name;
	}
	return NULL;
}

void generic_events_for_each(event_visitor *visit, void *argument)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		const struct generic_event *known = &generic_events[i];
		bool hardware = known->type == PERF_TYPE_HARDWARE;

		visit(argument,
		      &(struct event_name){ hardware ? ORIGIN_HARDWARE : ORIGIN_SOFTWARE,
					    known->name, .description = known->description });
	}
	for (size_t i = 0; i < CACHE_EVENTS; i++) {
		char name[CACHE_NAME_SIZE];

		cache_event(i, name);
		visit(argument, &(struct event_name){ ORIGIN_CACHE, name, .description = "" });
	}
}
