/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_EMITTER_H
#define IMPORT_PERF_EMITTER_H

/*
 * Where every event of a perf.data file leaves for the sink. It keeps their times in order, and
 * remembers each thread's process and each CPU's thread for the records that leave those out.
 */

#include "import/perf/file.h"

struct perf_thread {
	int32_t pid;
	int32_t tid;
};

/* Set ->file and ->source, which must outlive it, and zero the rest. */
struct perf_emitter {
	struct perf_file *file;
	const struct source *source;
	bool withholds_exits; /* an untimed sample is yet to come, and needs the mappings */
	uint64_t now_ns; /* of the latest event */

	/* Private. */
	vec_of(struct perf_thread) running; /* by CPU */
	struct map pid_by_tid; /* plus one; of live threads */
};

void perf_emitter_fini(struct perf_emitter *emitter);

/* Send @event on. One that is earlier than its predecessor gets that one's time. */
int perf_emit(struct perf_emitter *emitter, struct event *event, struct error *err);

/* Send a NAMED event with the time, CPU and thread of @event, if the reader wants those. */
int perf_emit_named(struct perf_emitter *emitter, struct event event, const char *name,
		    const char *detail, struct error *err);

/* Remember that the thread @tid belongs to the process @pid. */
void perf_note_thread(struct perf_emitter *emitter, int32_t pid, int32_t tid);

static inline bool perf_knows_thread(const struct perf_emitter *emitter, int32_t tid)
{
	return map_get(&emitter->pid_by_tid, tid);
}

/* The process of @tid. A thread that no record has introduced is taken to be its own. */
int32_t perf_pid_of(const struct perf_emitter *emitter, int32_t tid);

void perf_set_current(struct perf_emitter *emitter, int32_t cpu, int32_t pid, int32_t tid);

/* The thread on @cpu, or NULL if that is not known. */
const struct perf_thread *perf_current(const struct perf_emitter *emitter, int32_t cpu);

#endif
