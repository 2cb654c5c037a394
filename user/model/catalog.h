/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_CATALOG_H
#define MODEL_CATALOG_H

/*
 * The tables of one input, which events refer to by id. Each table has a type of its own, so that a
 * stage is given only those that it needs:
 *
 *	code		sources, the unwinding stage and the symbolizer add to it
 *	threads		the tagger
 *	counters, runs	the source
 *	meters		the source; the tagger keeps their totals
 *	CPUs, facts	the source
 *
 * They may grow between any two batches of events, and belong to one thread at a time.
 */

#include "model/code.h"
#include "model/facts.h"
#include "model/meters.h"
#include "model/run.h"
#include "model/sink.h"
#include "model/threads.h"
#include "model/warnings.h"

struct cpu_info {
	bool described; /* the topology below is known */
	bool seen; /* an event came from it; set by the tagger */
	int32_t core; /* equal among SMT siblings */
	int32_t cache; /* equal among CPUs that share a last-level cache */
	int32_t node;
	uint32_t core_type; /* on a hybrid machine its PMU's name, such as "cpu_atom"; else 0 */
	uint64_t uncounted; /* a bit for each of the first 64 counters that this CPU lacks */
};

enum migration_class {
	MIGRATION_UNKNOWN,
	MIGRATION_SMT,
	MIGRATION_CACHE,
	MIGRATION_NODE,
	MIGRATION_REMOTE,
	MIGRATION_CLASS_COUNT
};

/* How much of what the input held, before any filter. */
struct census {
	uint64_t events[EVENT_TYPE_COUNT]; /* the tagger's counts */
	uint64_t lost_records;
	uint64_t shed_stacks; /* those that are incomplete for it */
	uint64_t unknown_records; /* from here on, the sources' */
	uint64_t damaged_chunks;
	bool incomplete; /* the input was cut short */
};

/* What a recording lacks for want of the module. Recordings store these values. */
enum gap {
	GAP_MODULE = 1 << 0, /* made with perf_event_open: no domains, regions or wake-ups */
	GAP_EXEC_READINGS =
		1 << 1, /* the window in which a thread calls exec is the new program's */
	GAP_READINGS = 1 << 2, /* a thread has only its samples' periods; the rest is no thread's */
	GAP_ALL = (1 << 3) - 1
};

struct catalog {
	const char *format; /* the input's, such as "perf.data" */
	unsigned int gaps; /* enum gap */
	bool counts_states; /* its counters are RUNNING_COUNTER and SUSPENDED_COUNTER */
	struct strings strings;
	struct code code;
	struct threads threads;
	vec_of(struct counter) counters;
	vec_of(struct run) runs;
	vec_of(struct cpu_info) cpus; /* by CPU number */
	struct facts facts;
	struct facts formulas; /* of the metrics that were asked for: see metric_names.h */
	meter_vec meters;
	warning_vec warnings;
	struct census census;
};

/* It must not move afterwards. */
void catalog_init(struct catalog *catalog);
void catalog_fini(struct catalog *catalog);

static inline uint32_t catalog_string(struct catalog *catalog, const char *text)
{
	return strings_intern(&catalog->strings, text);
}

static inline const char *catalog_text(const struct catalog *catalog, uint32_t string)
{
	return strings_text(&catalog->strings, string);
}

/* The same, but NULL for string 0, which stands for an unknown name. */
static inline const char *catalog_name(const struct catalog *catalog, uint32_t string)
{
	return string ? catalog_text(catalog, string) : NULL;
}

static inline const char *thread_comm(const struct catalog *catalog, uint32_t thread)
{
	return catalog_name(catalog, catalog->threads.items[thread].comm);
}

/* The index of the counter with exactly that name, or -1. */
int catalog_find_counter(const struct catalog *catalog, const char *name);

/* The same, but it adds a missing counter. Fails only past MAX_COUNTERS. */
int catalog_counter(struct catalog *catalog, const char *name, struct error *err);

static inline const char *catalog_counter_name(const struct catalog *catalog, size_t counter)
{
	return catalog_text(catalog, catalog->counters.items[counter].name);
}

/* Add a blank run, to be filled in before RUN_BEGIN is sent. */
struct run *catalog_add_run(struct catalog *catalog);

static inline struct run *catalog_last_run(const struct catalog *catalog)
{
	return vec_last(&catalog->runs);
}

/* The stacks that are incomplete because they were shed, even in a run that was cut short. */
uint64_t catalog_shed_stacks(const struct catalog *catalog);

/* The sum of the runs' elapsed times, or TIME_UNKNOWN if one has none. */
uint64_t catalog_elapsed_ns(const struct catalog *catalog);

/* True for a recording of our own, which has readings and so a ledger. */
static inline bool catalog_has_readings(const struct catalog *catalog)
{
	return catalog->runs.count && catalog->runs.items[0].slot_count;
}

static inline bool catalog_has_contexts(const struct catalog *catalog)
{
	return catalog->runs.count && !vec_any(run, &catalog->runs, !run->has_contexts);
}

/* "module" or "perf"; NULL for another tool's file. */
static inline const char *catalog_backend(const struct catalog *catalog)
{
	if (!catalog_has_readings(catalog))
		return NULL;
	return catalog->gaps & GAP_MODULE ? "perf" : "module";
}

/* How a recording with these @gaps was made, in words. Runs that differ in this do not mix. */
static inline const char *gaps_method(unsigned int gaps)
{
	return gaps & GAP_READINGS ? "perf_event_open without privilege" :
	       gaps & GAP_MODULE   ? "perf_event_open" :
				     "the module";
}

/* @cpu must be in [0, MAX_CPUS). The pointer is valid until the next call. */
struct cpu_info *catalog_cpu(struct catalog *catalog, int32_t cpu);

enum migration_class catalog_migration(const struct catalog *catalog, int32_t from, int32_t to);
const char *migration_class_name(enum migration_class kind);

#endif
