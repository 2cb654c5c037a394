/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_TRANSLATOR_H
#define IMPORT_PERF_TRANSLATOR_H

/* Turns perf's records, given in time order, into events. */

#include "import/perf/fields.h"
#include "model/source.h"

/* What the records so far say about a CPU. */
struct perf_cpu {
	bool has_thread;
	int32_t pid;
	int32_t tid;
	uint32_t domain;
};

struct deferred_chain;

struct perf_translator {
	struct perf_file *file;
	struct catalog *catalog;
	struct sink *sink;
	bool wants_named;
	bool keeps_exited; /* something without a time is still to come, and needs their mappings */

	uint64_t now_ns;
	vec_of(struct perf_cpu) cpus;
	struct map pid_by_tid; /* plus one; of live threads */
	struct map cgroup_paths; /* from a cgroup's id to a string */
	uint64_t lost_in_stream;
	uint64_t lost_in_summary;

	/* Samples. */
	bool counters_declared;
	struct map count_slots; /* from a counter's id to an index in last_counts, plus one */
	u64_vec last_counts;
	vec_of(struct sample_value) values;

	/* Switches. */
	bool has_switch_records;
	bool has_waking;
	bool kernel_checked;
	bool marks_preemption;

	/* Stacks. */
	u64_vec kernel_chain;
	u64_vec user_chain;
	struct deferred_chain *deferred;
	bool warned_of_arch;
};

/* @file and @source must outlive it. */
void perf_translator_init(struct perf_translator *translator, struct perf_file *file,
			  const struct source *source);
void perf_translator_fini(struct perf_translator *translator);

/* Returns 0, 1 for a record that is too short to mean anything, or the sink's failure. */
int perf_translate(struct perf_translator *translator, const struct perf_record *record,
		   const struct perf_fields *fields, struct error *err);

/* Call it after the last record. */
int perf_translator_finish(struct perf_translator *translator, struct error *err);

/* Send @event on. One that is earlier than its predecessor gets that one's time. */
int perf_emit(struct perf_translator *translator, struct event *event, struct error *err);

/* Send a NAMED event with the time, CPU and thread of @event, if the reader wants those. */
int perf_emit_named(struct perf_translator *translator, struct event event, const char *name,
		    const char *detail, struct error *err);

void perf_note_thread(struct perf_translator *translator, int32_t pid, int32_t tid);

/* The process of @tid. A thread that no record has introduced is taken to be its own. */
int32_t perf_pid_of(const struct perf_translator *translator, int32_t tid);

void perf_set_current(struct perf_translator *translator, int32_t cpu, int32_t pid, int32_t tid);

/* The state of @cpu if its thread is known, else NULL. */
const struct perf_cpu *perf_current(const struct perf_translator *translator, int32_t cpu);

#endif
