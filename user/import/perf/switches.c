// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/switches.h"

/* The low byte of sched_switch's prev_state; a higher bit alone marks a preemption. */
#define STATE_MASK 0xff
#define STATE_DEAD_MASK 0x30

static int emit_switch(struct perf_emitter *emitter, struct event *event, struct error *err)
{
	struct context_switch *change = &event->context_switch;

	event->type = EVENT_SWITCH;
	change->next_role = change->next_tid ? ROLE_TARGET : ROLE_IDLE;
	perf_set_current(emitter, event->cpu, change->next_pid, change->next_tid);
	perf_note_thread(emitter, change->next_pid, change->next_tid);
	return perf_emit(emitter, event, err);
}

static int switch_out(struct perf_emitter *emitter, struct event *event, uint16_t misc,
		      struct error *err)
{
	const struct perf_thread *current = perf_current(emitter, event->cpu);

	if (misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		event->context_switch.reason = LEAVE_PREEMPTED;
	else if (!emitter->file->lacks_preemption_flag)
		event->context_switch.reason = LEAVE_BLOCKED;
	/* A thread that has exited no longer has an id by its last switch. */
	if (event->tid == PID_UNKNOWN && current) {
		event->pid = current->pid;
		event->tid = current->tid;
		event->context_switch.reason = LEAVE_DEAD;
	}
	return emit_switch(emitter, event, err);
}

int perf_translate_switch(struct perf_emitter *emitter, const struct perf_record *record,
			  const struct perf_fields *fields, struct error *err)
{
	const struct perf_thread *current = perf_current(emitter, fields->cpu);
	struct event event = perf_fields_event(fields, EVENT_SWITCH);
	int32_t other_pid = PID_UNKNOWN, other_tid = PID_UNKNOWN;
	struct bytes body = record->body;

	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		other_pid = perf_read_pid(&body);
		other_tid = perf_read_pid(&body);
	}
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		event.context_switch.next_pid = other_pid;
		event.context_switch.next_tid = other_tid;
		return switch_out(emitter, &event, record->misc, err);
	}
	/* A CPU-wide switch is recorded from both sides. */
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE && current && current->tid == fields->tid)
		return 0;
	event.pid = other_pid;
	event.tid = other_tid;
	event.context_switch.next_pid = fields->pid;
	event.context_switch.next_tid = fields->tid;
	return emit_switch(emitter, &event, err);
}

static bool read_tid(const struct perf_emitter *emitter, const struct tracepoint *tracepoint,
		     struct bytes payload, const char *field, int32_t *out)
{
	int64_t tid = 0;
	bool found = tracepoint_number(tracepoint, emitter->file->catalog, payload, field, &tid);

	*out = (int32_t)tid;
	return found && tid >= 0 && tid <= INT32_MAX;
}

/* Name a thread that perf did not follow, and so wrote no COMM record for. */
static int introduce(struct perf_emitter *emitter, struct event event, int32_t tid, uint32_t comm,
		     struct error *err)
{
	if (!tid || !comm || perf_knows_thread(emitter, tid))
		return 0;
	perf_note_thread(emitter, tid, tid);
	event.type = EVENT_RENAME;
	event.pid = event.tid = tid;
	event.comm = comm;
	return perf_emit(emitter, &event, err);
}

int perf_translate_sched_switch(struct perf_emitter *emitter, const struct tracepoint *tracepoint,
				struct event event, struct bytes payload, struct error *err)
{
	struct catalog *catalog = emitter->file->catalog;
	int32_t sampled = event.tid, next;
	int64_t state;

	if (!read_tid(emitter, tracepoint, payload, "prev_pid", &event.tid) ||
	    !read_tid(emitter, tracepoint, payload, "next_pid", &next) ||
	    !tracepoint_number(tracepoint, catalog, payload, "prev_state", &state))
		return 0;
	if (introduce(emitter, event, next,
		      tracepoint_text(tracepoint, catalog, payload, "next_comm"), err))
		return error_result(err);
	/* Under a pid namespace the sample has its own ids, and the tracepoint the global ones. */
	if (event.pid == PID_UNKNOWN || event.tid != sampled)
		event.pid = perf_pid_of(emitter, event.tid);
	event.context_switch.next_tid = next;
	event.context_switch.next_pid = perf_pid_of(emitter, next);
	event.context_switch.reason = state & STATE_DEAD_MASK ? LEAVE_DEAD :
				      state & STATE_MASK      ? LEAVE_BLOCKED :
								LEAVE_PREEMPTED;
	return emit_switch(emitter, &event, err);
}

int perf_translate_wakeup(struct perf_emitter *emitter, const struct tracepoint *tracepoint,
			  struct event event, struct bytes payload, struct error *err)
{
	event.type = EVENT_WAKEUP;
	if (!read_tid(emitter, tracepoint, payload, "pid", &event.tid))
		return 0;
	event.pid = perf_pid_of(emitter, event.tid);
	return perf_emit(emitter, &event, err);
}
