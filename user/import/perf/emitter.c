// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/emitter.h"

void perf_emitter_fini(struct perf_emitter *emitter)
{
	vec_fini(&emitter->running);
	map_fini(&emitter->pid_by_tid);
}

int perf_emit(struct perf_emitter *emitter, struct event *event, struct error *err)
{
	if (event->time_ns != TIME_UNKNOWN)
		event->time_ns = emitter->now_ns = MAX(event->time_ns, emitter->now_ns);
	/* Not at its exit: it runs on, and the records of that may no longer give its ids. */
	if (event->type == EVENT_SWITCH && event->context_switch.reason == LEAVE_DEAD)
		map_remove(&emitter->pid_by_tid, event->tid);
	return sink_take(emitter->source->sink, event, 1, err);
}

int perf_emit_named(struct perf_emitter *emitter, struct event event, const char *name,
		    const char *detail, struct error *err)
{
	if (!emitter->source->options->wants_named)
		return 0;
	event.type = EVENT_NAMED;
	event.named.name = name;
	event.named.detail = detail;
	return perf_emit(emitter, &event, err);
}

void perf_note_thread(struct perf_emitter *emitter, int32_t pid, int32_t tid)
{
	if (pid != PID_UNKNOWN && tid != PID_UNKNOWN)
		map_set(&emitter->pid_by_tid, tid, (uint32_t)pid + 1);
}

int32_t perf_pid_of(const struct perf_emitter *emitter, int32_t tid)
{
	uint32_t found = map_get(&emitter->pid_by_tid, tid);

	return found ? (int32_t)(found - 1) : tid;
}

void perf_set_current(struct perf_emitter *emitter, int32_t cpu, int32_t pid, int32_t tid)
{
	if (cpu == CPU_UNKNOWN)
		return;
	while (emitter->running.count <= (size_t)cpu)
		vec_push(&emitter->running, (struct perf_thread){ PID_UNKNOWN, PID_UNKNOWN });
	emitter->running.items[cpu] = (struct perf_thread){ pid, tid };
}

const struct perf_thread *perf_current(const struct perf_emitter *emitter, int32_t cpu)
{
	if ((size_t)cpu >= emitter->running.count || emitter->running.items[cpu].tid == PID_UNKNOWN)
		return NULL;
	return &emitter->running.items[cpu];
}
