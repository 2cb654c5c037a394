// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Following tasks: the kernel counts only for the target, and gives no readings but ours. So each
 * sample moves its CPU's reading on by its period, for its thread. What else a true reading shows is
 * the target's too, but no known thread's.
 */
#include "live/perf/decode.h"

static enum role role_of(const struct perf_decoding *decoding maybe_unused,
			 int32_t pid maybe_unused)
{
	return ROLE_TARGET;
}

static uint64_t period_of(const struct catalog *catalog, const struct perf_fields *fields)
{
	uint32_t counter = catalog_last_run(catalog)->slot_counters[fields->attr];

	return catalog->counters.items[counter].period ?: fields->period;
}

static int take_sample(struct perf_decoding *decoding, struct perf_cpu *cpu,
		       const struct perf_item *item, struct error *err)
{
	const struct perf_fields *fields = &item->fields;
	uint32_t slot = fields->attr;
	uint64_t room;

	if (slot >= PERF_SLOTS || cpu->is_paused)
		return 0;
	if (perf_restate(decoding, cpu, fields->pid, fields->tid, fields->time_ns, err) < 0)
		return error_result(err);
	/* Under a frequency the kernel's periods are rough, and must not add up to more than the count. */
	room = cpu->ahead[slot] - MIN(cpu->ahead[slot], cpu->values[slot]);
	cpu->values[slot] += MIN(period_of(decoding->tracker->catalog, fields), room);
	return perf_send_sample(decoding, cpu, item, err);
}

/* One of the two threads is the target's, and the other is unknown. */
static int send_switch(struct perf_decoding *decoding, struct perf_cpu *cpu, struct event event,
		       enum leave_reason reason, struct error *err)
{
	bool arrives = reason == LEAVE_UNKNOWN;

	if (!arrives && perf_restate(decoding, cpu, event.pid, event.tid, event.time_ns, err) < 0)
		return error_result(err);
	perf_place(decoding, cpu, arrives ? event.pid : PID_UNKNOWN, event.tid);
	if (arrives)
		event.pid = event.tid = PID_UNKNOWN;
	event.type = EVENT_SWITCH;
	event.cpu = cpu->number;
	event.context_switch = (struct context_switch){ cpu->pid, cpu->tid, cpu->role, reason };
	return tracker_send(decoding->tracker, &event, err);
}

static int take_switch(struct perf_decoding *decoding, struct perf_cpu *cpu,
		       const struct perf_item *item, struct error *err)
{
	uint16_t misc = item->record.misc;

	return send_switch(decoding, cpu, perf_fields_event(&item->fields, EVENT_SWITCH),
			   !(misc & PERF_RECORD_MISC_SWITCH_OUT)      ? LEAVE_UNKNOWN :
			   misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? LEAVE_PREEMPTED :
									LEAVE_BLOCKED,
			   err);
}

static int take_reading(struct perf_decoding *decoding, struct perf_cpu *cpu,
			const struct own_reading *reading, struct error *err)
{
	int32_t pid = cpu->pid, tid = cpu->tid;

	if (!cpu->is_paused)
		catalog_last_run(decoding->tracker->catalog)->busy_ns +=
			reading->busy_ns - cpu->busy_ns;
	cpu->busy_ns = reading->busy_ns;
	if (perf_restate(decoding, cpu, PID_UNKNOWN, PID_UNKNOWN, reading->time_ns, err) < 0 ||
	    perf_send_reading(decoding, cpu, reading, err) < 0)
		return error_result(err);
	return reading->cause == READING_STOP ?
		       0 :
		       perf_restate(decoding, cpu, pid, tid, reading->time_ns, err);
}

/* The counts come with the next true reading, so the window that is lost is an empty one. */
static int take_loss(struct perf_decoding *decoding, struct perf_cpu *cpu,
		     const struct own_loss *loss, bool of_samples maybe_unused, struct error *err)
{
	struct event event = event_of(EVENT_LOSS);

	event.cpu = cpu->number;
	event.time_ns = 0;
	event.lost_records = loss->records;
	if (tracker_send(decoding->tracker, &event, err) < 0 ||
	    perf_restate(decoding, cpu, PID_UNKNOWN, PID_UNKNOWN, 0, err) < 0)
		return error_result(err);
	return perf_send_reading(decoding, cpu,
				 &(struct own_reading){ .cause = READING_AFTER_LOSS }, err);
}

/*
 * The kernel takes the events off a task whose exec gives it privilege, or runs a file that it may not read. That looks like an exit before
 * the new program is mapped.
 */
static bool loses_events(struct perf_decoding *decoding, const struct event *event)
{
	bool was_in_exec = perf_take_pending(decoding, event->pid);

	if (event->type == EVENT_LOSS)
		decoding->execs.count = 0;
	else if (event->type == EVENT_EXEC)
		vec_push(&decoding->execs, (struct pending_exec){ event->pid, event->exec.comm });
	return was_in_exec && event->type == EVENT_EXIT;
}

static int take_task(struct perf_decoding *decoding, struct perf_cpu *cpu, struct event *event,
		     struct error *err)
{
	struct run *run = catalog_last_run(decoding->tracker->catalog);
	/* A run that only counts has no switches, and so puts no thread on a CPU. */
	bool has_switches = cpu->is_measured && run->trigger_slots;
	struct perf_cpu nowhere = { 0 };

	if (loses_events(decoding, event)) {
		run->lower_bound_slots = (1U << run->slot_count) - 1;
		return has_switches ? send_switch(decoding, cpu, *event, LEAVE_DEAD, err) : 0;
	}
	if (event->type == EVENT_LOSS || event->type == EVENT_MAP)
		return 0;
	if (event->type == EVENT_EXEC)
		return perf_send_exec(decoding, has_switches ? cpu : &nowhere, event, err);
	if (tracker_send(decoding->tracker, event, err) < 0)
		return error_result(err);
	/* A thread's events end with its exit, before its last switch. */
	if (event->type == EVENT_EXIT && has_switches)
		return send_switch(decoding, cpu, *event, LEAVE_DEAD, err);
	return 0;
}

static const struct perf_follower follower = { role_of,	     take_sample, take_switch,
					       take_reading, take_loss,	  take_task };

void *perf_tasks_decoding_new(struct tracker *tracker)
{
	return perf_decoding_new(tracker, &follower, GAP_MODULE | GAP_READINGS);
}
