/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_CATALOG_H
#define MODEL_CATALOG_H

/*
 * All that events refer to by id, and what is known about the input as a whole. Sources add to it
 * as they go, so its tables may grow between any two events. It belongs to one thread.
 */

#include "model/code.h"
#include "util/strings.h"

#define MAX_COUNTERS 1024
#define MAX_RUNS 100000

/* Frames that stand for something other than code. */
#define NAME_TRUNCATED "[truncated]"
#define NAME_UNSAMPLED "[unsampled]"
#define NAME_DAMAGED "[damaged]"
#define NAME_GUEST "[guest]"
#define NAME_UNKNOWN "[unknown]"
#define NAME_KERNEL "[kernel]"

/* The counter that the accounting fills from the stacks of threads that block. */
#define OFF_CPU_COUNTER "off-cpu"

/* Facts that more than one part reads. A machine setting's key starts with FACT_SETTING. */
#define FACT_COMMAND "command"
#define FACT_TARGET "target" /* absent where that is the command */
#define FACT_HOSTNAME "hostname"
#define FACT_KERNEL "kernel"
#define FACT_CPU_MODEL "cpu_model"
#define FACT_DATE "date"
#define FACT_MAX_STACK "max_stack"
#define FACT_TSC_HZ "tsc_hz" /* the rate by which a Xen trace was timed */
#define FACT_SETTING "setting."

struct counter {
	uint32_t name; /* as typed, or as the input has it */
	bool nanoseconds;
	uint64_t period; /* a trigger has a period or a frequency; a rider has neither */
	uint64_t frequency_hz;
};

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

struct run {
	/* Known at RUN_BEGIN. Slot 0 is the first trigger, if there is any. */
	uint32_t slot_count; /* 0 in an import, which has no readings and no ledger */
	uint32_t slot_counters[MAX_SLOTS];
	uint8_t trigger_slots; /* a bit a slot; 0 in a run that only counts */
	uint64_t start_ns; /* or TIME_UNKNOWN: the tagger then takes the first event's time */

	/* Known at RUN_END. */
	bool finished; /* false when the input was cut short; the totals are then not set */
	bool failed; /* left out of statistics */
	bool has_exit_status;
	int32_t exit_status;
	uint64_t elapsed_ns; /* or TIME_UNKNOWN */
	uint64_t totals[MAX_SLOTS]; /* from the counters themselves, outside the stream */
	uint8_t invalid_slots; /* stopped counting */
	uint8_t lower_bound_slots; /* throttled */
	double operations; /* 0 when unknown */
	uint64_t throttled;
	uint64_t shed_stacks;
	uint64_t dropped_marks;
	uint64_t unreported_losses; /* dropped records that no LOSS event covers */

	uint64_t end_ns; /* the last event's time; set by the tagger */
};

/* A thread from its fork or exec until its exec or exit. The tagger keeps these; 0 is unknown. */
struct thread {
	int32_t pid;
	int32_t tid;
	uint32_t comm; /* its latest name */
	uint32_t leader; /* the entry that stands for its process, and has the process's name */
	uint32_t run;
	uint32_t region;
	int32_t last_cpu;
	bool ended;
	bool gone; /* and it has left its CPU for good */
};

struct fact {
	uint32_t key;
	uint32_t value;
};

/* How much of what the input held, before any filter. */
struct census {
	uint64_t events[EVENT_TYPE_COUNT]; /* the tagger's counts */
	uint64_t lost_records;
	uint64_t unknown_records; /* from here on, the sources' */
	uint64_t damaged_chunks;
	bool incomplete; /* the input was cut short */
};

struct catalog {
	const char *format; /* the input's, such as "perf.data" */
	enum arch arch;
	struct strings strings;
	struct code code;
	vec_of(struct counter) counters;
	vec_of(struct cpu_info) cpus; /* by CPU number */
	vec_of(struct run) runs;
	vec_of(struct thread) threads;
	id_vec spare_threads; /* gone, and of no more use to anyone: the tagger may reuse them */
	vec_of(struct fact) facts;
	id_vec warnings; /* strings, for cmd/ to print */
	struct census census;
};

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

/* The sum of the runs' elapsed times, or TIME_UNKNOWN if one has none. */
uint64_t catalog_elapsed_ns(const struct catalog *catalog);

/* True for a recording of our own, which has readings and so a ledger. */
static inline bool catalog_has_readings(const struct catalog *catalog)
{
	return catalog->runs.count && catalog->runs.items[0].slot_count;
}

/* The slot of @counter in @run's readings, or -1. */
int run_slot(const struct run *run, uint32_t counter);

/* @cpu must be in [0, MAX_CPUS). The pointer is valid until the next call. */
struct cpu_info *catalog_cpu(struct catalog *catalog, int32_t cpu);

enum migration_class catalog_migration(const struct catalog *catalog, int32_t from, int32_t to);
const char *migration_class_name(enum migration_class kind);

/* Facts describe the command and the machine. They keep the order of their first setting. */
void catalog_set_fact(struct catalog *catalog, const char *key, const char *format, ...)
	printf_like(3, 4);

/* The fact's value, or NULL. */
const char *catalog_fact(const struct catalog *catalog, const char *key);

/* Something that the user should know and that stops nothing. Repeats are dropped. */
void catalog_warn(struct catalog *catalog, const char *format, ...) printf_like(2, 3);

/* The frame with only a name, and the stack of that one frame. */
uint32_t catalog_named_frame(struct catalog *catalog, const char *name);
uint32_t catalog_named_stack(struct catalog *catalog, const char *name);

/* What a report calls a binary: its base name, or "[kernel]". NULL for binary 0. */
const char *catalog_module_name(const struct catalog *catalog, uint32_t binary);

#endif
