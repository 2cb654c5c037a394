// SPDX-License-Identifier: GPL-2.0-or-later
/* Following CPUs: the kernel reads the counters for every task, and here we tell whose they are. */
#include "live/perf/decode.h"

static enum role role_of(const struct perf_decoding *decoding, int32_t pid)
{
	const struct run_begin *begin = &decoding->tracker->begin;
	bool is_held = begin->target == TARGET_COMMAND && (uint32_t)pid == begin->target_pid &&
		       !decoding->command_has_begun;

	if (!pid)
		return begin->session_flags & SESSION_IDLE ? ROLE_TARGET : ROLE_IDLE;
	return pid != decoding->collector_pid && !is_held &&
			       tracker_follows(decoding->tracker, pid) ?
		       ROLE_TARGET :
		       ROLE_OTHER;
}

/* A sample's group is the switches' event, then the counters. */
static void read_group(const struct perf_decoding *decoding, const struct perf_item *item,
		       uint64_t *values)
{
	struct bytes group = body_part_bytes(&item->record, item->fields.read);

	bytes_take(&group, 2 * sizeof(uint64_t));
	for (uint32_t slot = 0; slot < decoding->tracker->begin.counter_count; slot++)
		values[slot] = bytes_u64(&group);
}

/* Take the thread of @item to have been on @cpu since its last reading, unless we know better. */
static int learn_thread(struct perf_decoding *decoding, struct perf_cpu *cpu,
			const struct perf_item *item, struct error *err)
{
	const struct perf_fields *fields = &item->fields;

	return cpu->knows_thread ?
		       0 :
		       perf_restate(decoding, cpu, fields->pid, fields->tid, fields->time_ns, err);
}

static int send_exec(struct perf_decoding *decoding, struct perf_cpu *cpu, struct event *exec,
		     struct error *err)
{
	map_remove(&decoding->exited, (uint32_t)exec->tid);
	decoding->command_has_begun |= (uint32_t)exec->pid == decoding->tracker->begin.target_pid;
	return perf_send_exec(decoding, cpu, exec, err);
}

static int take_exec_reading(struct perf_decoding *decoding, struct perf_cpu *cpu,
			     const struct perf_item *item, struct error *err)
{
	struct event event = perf_fields_event(&item->fields, EVENT_EXEC);
	uint64_t values[PERF_SLOTS] = { 0 };

	event.exec.comm = perf_take_pending(decoding, event.pid);
	if (!event.exec.comm)
		return 0;
	read_group(decoding, item, values);
	event.cpu = cpu->number;
	event.reading = perf_advance(cpu, values, event.time_ns);
	event.exec.keeps_mappings = true;
	return send_exec(decoding, cpu, &event, err);
}

static int take_trigger(struct perf_decoding *decoding, struct perf_cpu *cpu,
			const struct perf_item *item, struct error *err)
{
	const struct perf_fields *fields = &item->fields;
	uint64_t values[PERF_SLOTS] = { 0 };

	/* A sample can come in the midst of a switch, where the leaver still runs. Then it is dropped. */
	if (cpu->role != ROLE_TARGET || (fields->pid != cpu->pid && fields->pid != PID_UNKNOWN))
		return 0;
	read_group(decoding, item, values);
	perf_advance(cpu, values, fields->time_ns);
	return perf_send_sample(decoding, cpu, item, err);
}

static int take_sample(struct perf_decoding *decoding, struct perf_cpu *cpu,
		       const struct perf_item *item, struct error *err)
{
	uint32_t part = item->fields.attr;

	/* While switches were lost, the windows between samples were not their threads' alone. */
	if (part < PERF_SLOTS && item->fields.time_ns < cpu->lost_until_ns)
		return 0;
	if (learn_thread(decoding, cpu, item, err) < 0)
		return error_result(err);
	if (part == PART_SWITCHES)
		read_group(decoding, item, cpu->ahead);
	else if (part == PART_EXECS)
		return take_exec_reading(decoding, cpu, item, err);
	return part < PERF_SLOTS ? take_trigger(decoding, cpu, item, err) : 0;
}

static int send_switch(struct perf_decoding *decoding, struct perf_cpu *cpu,
		       struct context_switch change, uint64_t time_ns, struct error *err)
{
	struct event event = perf_event_on(cpu, EVENT_SWITCH, time_ns);

	event.reading = perf_advance(cpu, cpu->ahead, time_ns);
	perf_place(decoding, cpu, change.next_pid, change.next_tid);
	event.context_switch =
		(struct context_switch){ cpu->pid, cpu->tid, cpu->role, change.reason };
	return tracker_send(decoding->tracker, &event, err);
}

/* The kernel has just sampled the leaver. If it has been reaped, the record no longer names it. */
static int take_departure(struct perf_decoding *decoding, struct perf_cpu *cpu,
			  const struct perf_item *item, struct error *err)
{
	struct bytes body = item->record.body;
	struct context_switch change = { .reason = LEAVE_PREEMPTED };

	if (learn_thread(decoding, cpu, item, err) < 0)
		return error_result(err);
	change.next_pid = perf_read_pid(&body);
	change.next_tid = perf_read_pid(&body);
	if (!(item->record.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT))
		change.reason =
			map_get(&decoding->exited, (uint32_t)cpu->tid) ? LEAVE_DEAD : LEAVE_BLOCKED;
	return send_switch(decoding, cpu, change, item->fields.time_ns, err);
}

/*
 * An arrival usually repeats a departure. But some kernels write nothing while certain tasks run, and
 * so give no reading when those leave. The clocks can be worked out. The other counts go to the next
 * thread, and the run says for how long.
 */
static int take_arrival(struct perf_decoding *decoding, struct perf_cpu *cpu,
			const struct perf_item *item, struct error *err)
{
	const struct perf_fields *fields = &item->fields;
	const struct catalog *catalog = decoding->tracker->catalog;
	struct run *run = catalog_last_run(catalog);
	struct perf_cpu next = { .is_paused = cpu->is_paused };
	uint64_t elapsed_ns = fields->time_ns - MIN(fields->time_ns, cpu->read_ns);
	bool is_guess = false;

	if (!cpu->knows_thread && cpu->lost_until_ns)
		return learn_thread(decoding, cpu, item, err);
	perf_place(decoding, &next, fields->pid, fields->tid);
	if (next.tid == cpu->tid)
		return 0;
	for (uint32_t slot = 0; slot < run->slot_count; slot++) {
		if (catalog->counters.items[run->slot_counters[slot]].nanoseconds)
			cpu->ahead[slot] = cpu->values[slot] + elapsed_ns;
		else
			is_guess = true;
	}
	if (is_guess && (next.role == ROLE_TARGET || cpu->role == ROLE_TARGET))
		run->hidden_ns += elapsed_ns;
	return send_switch(decoding, cpu,
			   (struct context_switch){ next.pid, next.tid, .reason = LEAVE_BLOCKED },
			   fields->time_ns, err);
}

static int take_switch(struct perf_decoding *decoding, struct perf_cpu *cpu,
		       const struct perf_item *item, struct error *err)
{
	return item->record.misc & PERF_RECORD_MISC_SWITCH_OUT ?
		       take_departure(decoding, cpu, item, err) :
		       take_arrival(decoding, cpu, item, err);
}

static int take_reading(struct perf_decoding *decoding, struct perf_cpu *cpu,
			const struct own_reading *reading, struct error *err)
{
	struct event loss = perf_event_on(cpu, EVENT_LOSS, reading->time_ns);

	if (perf_send_reading(decoding, cpu, reading, err) < 0)
		return error_result(err);
	if (cpu->knows_thread)
		return perf_restate(decoding, cpu, cpu->pid, cpu->tid, reading->time_ns, err);
	/* No record has come since a loss, so the next window has no known owner either. */
	return cpu->lost_until_ns ? tracker_send(decoding->tracker, &loss, err) : 0;
}

/* Their readings may be among the lost records. */
static int send_pending_execs(struct perf_decoding *decoding, struct error *err)
{
	struct perf_cpu nowhere = { 0 };

	while (decoding->execs.count) {
		struct event event = event_of(EVENT_EXEC);

		event.time_ns = 0;
		event.pid = event.tid = vec_last(&decoding->execs)->pid;
		event.exec.comm = perf_take_pending(decoding, event.pid);
		event.exec.keeps_mappings = true;
		if (send_exec(decoding, &nowhere, &event, err) < 0)
			return error_result(err);
	}
	return 0;
}

static int take_loss(struct perf_decoding *decoding, struct perf_cpu *cpu,
		     const struct own_loss *loss, bool of_samples, struct error *err)
{
	struct event event = event_of(EVENT_LOSS);

	event.time_ns = 0;
	event.lost_records = loss->records;
	/* The counts of a lost sample are in the next reading. */
	if (of_samples)
		return tracker_send(decoding->tracker, &event, err);
	event.cpu = cpu->number;
	cpu->knows_thread = false;
	cpu->lost_until_ns = MAX(cpu->lost_until_ns, loss->until_ns);
	if (tracker_send(decoding->tracker, &event, err) < 0)
		return error_result(err);
	return send_pending_execs(decoding, err);
}

/* An exec is named early on, and read only at its end. */
static int begin_exec(struct perf_decoding *decoding, struct perf_cpu *cpu, struct event *event,
		      struct error *err)
{
	if (!(decoding->tracker->begin.session_flags & SESSION_EXEC_READINGS) ||
	    !cpu->is_measured || event->time_ns < cpu->lost_until_ns)
		return send_exec(decoding, cpu, event, err);
	perf_take_pending(decoding, event->pid);
	vec_push(&decoding->execs, (struct pending_exec){ event->pid, event->exec.comm });
	return 0;
}

static int take_task(struct perf_decoding *decoding, struct perf_cpu *cpu, struct event *event,
		     struct error *err)
{
	struct run *run = catalog_last_run(decoding->tracker->catalog);

	if (event->type == EVENT_MAP)
		return 0;
	if (event->type == EVENT_EXEC)
		return begin_exec(decoding, cpu, event, err);
	if (event->type == EVENT_LOSS) {
		/* A child whose fork was lost passes for another program. */
		if (!run_follows_all(&decoding->tracker->begin))
			run->lower_bound_slots = (1U << run->slot_count) - 1;
		decoding->command_has_begun = true;
		return 0;
	}
	if (event->type == EVENT_FORK) {
		map_remove(&decoding->exited, (uint32_t)event->tid);
	} else if (event->type == EVENT_EXIT) {
		map_set(&decoding->exited, (uint32_t)event->tid, 1);
		perf_take_pending(decoding, event->pid);
	}
	return tracker_send(decoding->tracker, event, err);
}

static const struct perf_follower follower = { role_of,	     take_sample, take_switch,
					       take_reading, take_loss,	  take_task };

void *perf_cpus_decoding_new(struct tracker *tracker)
{
	bool reads_execs = tracker->begin.session_flags & SESSION_EXEC_READINGS;

	return perf_decoding_new(tracker, &follower,
				 GAP_MODULE | (reads_execs ? 0 : GAP_EXEC_READINGS));
}
