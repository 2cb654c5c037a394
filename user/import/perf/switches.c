// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/switches.h"

/* The low byte of sched_switch's prev_state; a higher bit alone marks a preemption. */
#define STATE_MASK 0xff
#define STATE_DEAD_MASK 0x30

static int emit_switch(struct perf_translator *translator, struct event *event, struct error *err)
{
	event->context_switch.next_role = event->context_switch.next_tid ? ROLE_TARGET : ROLE_IDLE;
	perf_set_current(translator, event->cpu, event->context_switch.next_pid,
			 event->context_switch.next_tid);
	perf_note_thread(translator, event->context_switch.next_pid,
			 event->context_switch.next_tid);
	return perf_emit(translator, event, err);
}

/* Switch records mark preemption since Linux 4.17. Before, no mark says nothing. */
static bool marks_preemption(struct perf_translator *translator)
{
	const char *release;

	if (!translator->kernel_checked) {
		release = facts_get(&translator->catalog->facts, FACT_KERNEL);
		translator->marks_preemption = !release || strverscmp(release, "4.17") >= 0;
		translator->kernel_checked = true;
	}
	return translator->marks_preemption;
}

static int switch_out(struct perf_translator *translator, struct event *event, uint16_t misc,
		      struct error *err)
{
	const struct perf_cpu *current = perf_current(translator, event->cpu);

	if (misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		event->context_switch.reason = LEAVE_PREEMPTED;
	else if (marks_preemption(translator))
		event->context_switch.reason = LEAVE_BLOCKED;
	/* A thread that has exited no longer has an id by its last switch. */
	if (event->tid == PID_UNKNOWN && current) {
		event->pid = current->pid;
		event->tid = current->tid;
		event->context_switch.reason = LEAVE_DEAD;
	}
	return emit_switch(translator, event, err);
}

int perf_translate_switch(struct perf_translator *translator, const struct perf_record *record,
			  const struct perf_fields *fields, struct error *err)
{
	const struct perf_cpu *current = perf_current(translator, fields->cpu);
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
		return switch_out(translator, &event, record->misc, err);
	}
	/* A CPU-wide switch is recorded from both sides. */
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE && current && current->tid == fields->tid)
		return 0;
	event.pid = other_pid;
	event.tid = other_tid;
	event.context_switch.next_pid = fields->pid;
	event.context_switch.next_tid = fields->tid;
	return emit_switch(translator, &event, err);
}

static bool read_tid(const struct perf_translator *translator, const struct tracepoint *tracepoint,
		     struct bytes payload, const char *field, int32_t *out)
{
	int64_t tid;

	if (!tracepoint_number(tracepoint, translator->catalog, payload, field, &tid) || tid < 0 ||
	    tid > INT32_MAX)
		return false;
	*out = (int32_t)tid;
	return true;
}

/* A thread outside the recording's target has no record that names it. */
static int introduce(struct perf_translator *translator, struct event event, int32_t tid,
		     uint32_t comm, struct error *err)
{
	if (!tid || !comm || map_get(&translator->pid_by_tid, tid))
		return 0;
	perf_note_thread(translator, tid, tid);
	event.type = EVENT_RENAME;
	event.pid = event.tid = tid;
	event.comm = comm;
	return perf_emit(translator, &event, err);
}

static int translate_sched_switch(struct perf_translator *translator,
				  const struct tracepoint *tracepoint, struct event event,
				  struct bytes payload, struct error *err)
{
	struct catalog *catalog = translator->catalog;
	int32_t sampled = event.tid, next;
	int64_t state;

	if (!read_tid(translator, tracepoint, payload, "prev_pid", &event.tid) ||
	    !read_tid(translator, tracepoint, payload, "next_pid", &next) ||
	    !tracepoint_number(tracepoint, catalog, payload, "prev_state", &state))
		return 0;
	if (introduce(translator, event, next,
		      tracepoint_text(tracepoint, catalog, payload, "next_comm"), err))
		return error_result(err);
	/* Under a pid namespace the sample has its own ids, and the tracepoint the global ones. */
	if (event.pid == PID_UNKNOWN || event.tid != sampled)
		event.pid = perf_pid_of(translator, event.tid);
	event.context_switch.next_tid = next;
	event.context_switch.next_pid = perf_pid_of(translator, next);
	event.context_switch.reason = state & STATE_DEAD_MASK ? LEAVE_DEAD :
				      state & STATE_MASK      ? LEAVE_BLOCKED :
								LEAVE_PREEMPTED;
	return emit_switch(translator, &event, err);
}

int perf_translate_scheduler_tracepoint(struct perf_translator *translator,
					const struct tracepoint *tracepoint,
					const struct perf_fields *fields, struct bytes payload,
					struct error *err)
{
	const char *name = catalog_text(translator->catalog, tracepoint->name);
	struct event event = perf_fields_event(fields, EVENT_SWITCH);

	if (!strcmp(name, "sched:sched_switch") && !translator->has_switch_records)
		return translate_sched_switch(translator, tracepoint, event, payload, err);
	if (!strcmp(name, "sched:sched_waking"))
		translator->has_waking = true;
	/* Where both are recorded, sched_wakeup repeats the sched_waking before it. */
	else if (strcmp(name, "sched:sched_wakeup_new") != 0 &&
		 (strcmp(name, "sched:sched_wakeup") != 0 || translator->has_waking))
		return 0;
	event.type = EVENT_WAKEUP;
	if (!read_tid(translator, tracepoint, payload, "pid", &event.tid))
		return 0;
	event.pid = perf_pid_of(translator, event.tid);
	return perf_emit(translator, &event, err);
}
