// SPDX-License-Identifier: GPL-2.0-or-later
/* The module's records, as events. Each handler may rely on the size in the table at the end. */
#include <stdio.h>

#include "live/module/decoder_parts.h"

static int relay_lane_damaged(const struct relay_lane *cpu, struct error *err)
{
	return fail(err, EBADMSG, "the buffer of CPU %td holds a damaged record",
		    cpu - cpu->decoder->relay.items);
}

static inline enum role role_of(uint8_t role)
{
	if (likely(role == PMCSAMPLE_ROLE_TARGET))
		return ROLE_TARGET;
	return role == PMCSAMPLE_ROLE_IDLE ? ROLE_IDLE : ROLE_OTHER;
}

static inline struct context_switch switch_of(const struct pmcsample_reading *reading)
{
	unsigned int leave = reading->header.detail;

	_Static_assert(LEAVE_DEAD - LEAVE_PREEMPTED == PMCSAMPLE_LEAVE_DEAD, "in the same order");
	return (struct context_switch){ (int32_t)reading->pid, (int32_t)reading->header.tid,
					role_of(reading->role),
					leave <= PMCSAMPLE_LEAVE_DEAD ? LEAVE_PREEMPTED + leave :
									LEAVE_UNKNOWN };
}

static inline void put_on_cpu(struct relay_lane *cpu, const struct pmcsample_reading *reading)
{
	cpu->pid = (int32_t)reading->pid;
	cpu->tid = (int32_t)reading->header.tid;
	cpu->role = reading->role;
}

/* An event about the thread that is on @cpu. */
static inline struct event event_on(const struct relay_lane *cpu, enum event_type type,
				    const struct pmcsample_header *header)
{
	return (struct event){ .type = type,
			       .cpu = cpu->cpu,
			       .pid = cpu->pid,
			       .tid = cpu->tid,
			       .time_ns = header->time_ns };
}

static const uint64_t *values_of(const struct pmcsample_reading *reading)
{
	return reading->flags & PMCSAMPLE_READING_UNMEASURED ? NULL :
							       (const uint64_t *)reading->values;
}

/* An event about the thread that @reading names. */
static inline struct event event_of_reading(const struct relay_lane *cpu, enum event_type type,
					    const struct pmcsample_reading *reading)
{
	struct event event = event_on(cpu, type, &reading->header);

	event.pid = (int32_t)reading->pid;
	event.tid = (int32_t)reading->header.tid;
	event.reading = cpu->cpu == CPU_UNKNOWN ? NULL : values_of(reading);
	return event;
}

static const void *after_reading(const struct relay_lane *cpu, const void *record)
{
	return (const uint8_t *)record + cpu->decoder->reading_size;
}

static bool restates(const struct relay_lane *cpu, const struct pmcsample_reading *reading)
{
	return cpu->tid == (int32_t)reading->header.tid && cpu->pid == (int32_t)reading->pid &&
	       cpu->role == reading->role;
}

static int send_current(struct relay_lane *cpu, const struct pmcsample_reading *reading,
			struct error *err)
{
	struct event event = event_of_reading(cpu, EVENT_CURRENT, reading);

	if (!event.reading || restates(cpu, reading))
		return 0;
	put_on_cpu(cpu, reading);
	event.reading = NULL;
	event.role = role_of(reading->role);
	return decoder_send(cpu->decoder, &event, err);
}

/* Close the window of the thread that was stated before, then state the new one. */
static int send_reading(struct relay_lane *cpu, const struct pmcsample_reading *reading,
			enum reading_cause cause, struct error *err)
{
	struct event event = event_of_reading(cpu, EVENT_READING, reading);

	if (!event.reading)
		return 0;
	event.cause = cause;
	if (cpu->tid != PID_UNKNOWN) {
		event.pid = cpu->pid;
		event.tid = cpu->tid;
	}
	if (decoder_send(cpu->decoder, &event, err) < 0)
		return error_result(err);
	return send_current(cpu, reading, err);
}

static void set_paused(struct decoder *decoder, bool paused, uint64_t time_ns)
{
	struct stopwatch *stopwatch = &decoder->stopwatch;

	decoder->now_ns = MAX(decoder->now_ns, time_ns);
	stopwatch->running_ns = stopwatch_read(stopwatch, decoder->now_ns);
	stopwatch->changed_ns = decoder->now_ns;
	stopwatch->paused = paused;
}

static int take_current(struct relay_lane *cpu, const void *record, struct error *err)
{
	static const enum reading_cause causes[] = {
		[PMCSAMPLE_REASON_START] = READING_START,
		[PMCSAMPLE_REASON_STOP] = READING_STOP,
		[PMCSAMPLE_REASON_PAUSE] = READING_PAUSE,
		[PMCSAMPLE_REASON_RESUME] = READING_RESUME,
		[PMCSAMPLE_REASON_REQUEST] = READING_REQUESTED,
		[PMCSAMPLE_REASON_OFFLINE] = READING_CPU_OFFLINE,
		[PMCSAMPLE_REASON_ONLINE] = READING_CPU_ONLINE,
		[PMCSAMPLE_REASON_LOSS] = READING_AFTER_LOSS,
	};
	const struct pmcsample_reading *reading = record;
	uint8_t reason = reading->header.detail;
	enum reading_cause cause = reason < ARRAY_SIZE(causes) ? causes[reason] : READING_REQUESTED;

	if (reason == PMCSAMPLE_REASON_PAUSE || reason == PMCSAMPLE_REASON_RESUME)
		set_paused(cpu->decoder, reason == PMCSAMPLE_REASON_PAUSE, reading->header.time_ns);
	if (cpu->cpu == CPU_UNKNOWN && values_of(reading)) {
		cpu->cpu = (int32_t)(cpu - cpu->decoder->relay.items);
		cause = READING_START;
	}
	return send_reading(cpu, reading, cause, err);
}

/*
 * The batch's next event, for the caller to complete and commit. It is filled in place and only as
 * far as is needed, because switches and wake-ups far outnumber all other records.
 */
static in_line struct event *event_in_batch(const struct relay_lane *cpu, enum event_type type,
					    const struct pmcsample_header *header)
{
	struct decoder *decoder = cpu->decoder;
	struct event *event = &decoder->batch.events[decoder->batch.count];

	event->type = type;
	event->cpu = cpu->cpu;
	event->time_ns = decoder->now_ns = MAX(header->time_ns, decoder->now_ns);
	return event;
}

/* The switch of a thread that has left a stack, under --off-cpu. */
static out_of_line int send_with_stack(struct relay_lane *cpu, struct event event,
				       struct error *err)
{
	struct raw_stack raw;

	decode_stack(cpu->decoder, cpu->blocked.items, cpu->blocked.items + cpu->blocked.count,
		     &raw, &event.stack);
	cpu->blocked.count = 0;
	return decoder_send(cpu->decoder, &event, err);
}

static in_line int take_switch(struct relay_lane *cpu, const void *record, struct error *err)
{
	const struct pmcsample_reading *reading = record;
	struct event *event = event_in_batch(cpu, EVENT_SWITCH, record);

	if (unlikely(cpu->cpu == CPU_UNKNOWN))
		return relay_lane_damaged(cpu, err);
	event->pid = cpu->pid;
	event->tid = cpu->tid;
	event->reading = (const uint64_t *)reading->values;
	event->context_switch = switch_of(reading);
	put_on_cpu(cpu, reading);
	if (unlikely(cpu->blocked.count))
		return send_with_stack(cpu, *event, err);
	return batch_commit(&cpu->decoder->batch, err);
}

static int take_sample(struct relay_lane *cpu, const void *record, struct error *err)
{
	const struct pmcsample_reading *reading = record;
	struct decoder *decoder = cpu->decoder;
	struct event event = event_of_reading(cpu, EVENT_SAMPLE, reading);
	struct raw_stack raw;
	const uint8_t *end = decode_stack(decoder, record, cpu->lane.end, &raw, &event.stack);

	if (!end || !event.reading || reading->header.detail >= decoder->begin.counter_count)
		return relay_lane_damaged(cpu, err);
	cpu->lane.at = end;
	if (unlikely(!restates(cpu, reading)) &&
	    send_reading(cpu, reading, READING_REQUESTED, err) < 0)
		return error_result(err);
	/* A target that is not followed was forked during a loss. */
	if (unlikely(decoder->followed && reading->pid &&
		     !decoder_follows(decoder, reading->pid))) {
		decoder_follow(decoder, reading->pid, true);
		decoder->wants_scan = true;
	}
	decoder->progress.samples += !reading->header.detail;
	decoder->progress.shed_stacks += raw.shed;
	event.sample.trigger_slot = reading->header.detail;
	return decoder_send(decoder, &event, err);
}

/* Its SWITCH may come in the next chunk, and will close the same thread's window. */
static int take_block(struct relay_lane *cpu, const void *record, struct error *err)
{
	struct call_stack stack;
	struct raw_stack raw;
	const uint8_t *start = record;
	const uint8_t *end = decode_stack(cpu->decoder, start, cpu->lane.end, &raw, &stack);

	if (!end)
		return relay_lane_damaged(cpu, err);
	cpu->lane.at = end;
	cpu->blocked.count = 0;
	vec_append(&cpu->blocked, start, (size_t)(end - start));
	return 0;
}

/* The text at @text, which ends at a NUL or with its record. */
static uint32_t intern_tail(const struct relay_lane *cpu, const char *text)
{
	return strings_intern_bytes(&cpu->decoder->catalog->strings, text,
				    (const char *)cpu->lane.at - text);
}

static uint32_t intern_comm(const struct relay_lane *cpu, const char *comm)
{
	return strings_intern_bytes(&cpu->decoder->catalog->strings, comm, PMCSAMPLE_COMM_BYTES);
}

static int take_mark(struct relay_lane *cpu, const void *record, struct error *err)
{
	const struct pmcsample_mark *mark = after_reading(cpu, record);
	struct event event = event_of_reading(cpu, EVENT_REGION, record);

	event.region.name = mark->region ? intern_tail(cpu, mark->name) : 0;
	if (decoder_send(cpu->decoder, &event, err) < 0)
		return error_result(err);
	return send_current(cpu, record, err);
}

static bool is_the_command(const struct decoder *decoder, uint32_t pid)
{
	return decoder->begin.target == PMCSAMPLE_TARGET_COMMAND &&
	       pid == decoder->begin.target_pid;
}

static int take_exec(struct relay_lane *cpu, const void *record, struct error *err)
{
	const struct pmcsample_exec *exec = after_reading(cpu, record);
	struct event event = event_of_reading(cpu, EVENT_EXEC, record);
	struct stopwatch *stopwatch = &cpu->decoder->stopwatch;
	bool starts_command = !stopwatch->saw_exec && is_the_command(cpu->decoder, event.pid);

	event.exec.comm = intern_comm(cpu, exec->comm);
	event.exec.old_tid = (int32_t)exec->old_tid;
	event.exec.keeps_mappings = true;
	if (decoder_send(cpu->decoder, &event, err) < 0)
		return error_result(err);
	if (starts_command) {
		stopwatch->saw_exec = true;
		stopwatch->at_exec_ns = stopwatch_read(stopwatch, cpu->decoder->now_ns);
	}
	return send_current(cpu, record, err);
}

static int take_domain(struct relay_lane *cpu, const void *record, struct error *err)
{
	const struct pmcsample_domain *domain = record;
	struct decoder *decoder = cpu->decoder;
	struct event event = event_on(cpu, EVENT_DOMAIN, &domain->header);
	char name[sizeof("vm:4294967295")];

	if (domain->header.detail == PMCSAMPLE_DOMAIN_IDLE) {
		event.domain = decoder->idle_name;
	} else if (domain->header.detail == PMCSAMPLE_DOMAIN_VM) {
		snprintf(name, sizeof(name), "vm:%u", (uint32_t)domain->id);
		event.domain = catalog_string(decoder->catalog, name);
	} else {
		event.domain = map_get(&decoder->cgroup_names, domain->id) ?:
				       catalog_string(decoder->catalog, NAME_UNKNOWN);
	}
	return decoder_send(decoder, &event, err);
}

static int take_cgroup(struct relay_lane *cpu, const void *record, struct error *err maybe_unused)
{
	const struct pmcsample_cgroup *cgroup = record;
	uint32_t name = intern_tail(cpu, cgroup->path);

	if (name)
		map_set(&cpu->decoder->cgroup_names, cgroup->id, name);
	return 0;
}

static in_line int take_wakeup(struct relay_lane *cpu, const void *record, struct error *err)
{
	const struct pmcsample_header *header = record;
	struct event *event = event_in_batch(cpu, EVENT_WAKEUP, header);

	event->pid = PID_UNKNOWN;
	event->tid = (int32_t)header->tid;
	event->reading = NULL;
	return batch_commit(&cpu->decoder->batch, err);
}

static struct event event_of_task(const struct relay_lane *cpu, enum event_type type,
				  const struct pmcsample_task *task)
{
	struct event event = event_on(cpu, type, &task->header);

	event.pid = (int32_t)task->pid;
	event.tid = (int32_t)task->header.tid;
	return event;
}

static int take_name(struct relay_lane *cpu, const void *record, struct error *err)
{
	const struct pmcsample_task *task = record;
	struct event event = event_of_task(cpu, EVENT_RENAME, task);

	event.comm = intern_comm(cpu, task->comm);
	return decoder_send(cpu->decoder, &event, err);
}

static int take_fork(struct relay_lane *cpu, const void *record, struct error *err)
{
	const struct pmcsample_task *task = record;
	struct event event = event_of_task(cpu, EVENT_FORK, task);

	decoder_follow(cpu->decoder, task->pid, decoder_follows(cpu->decoder, task->parent_pid));
	event.fork.parent_pid = (int32_t)task->parent_pid;
	event.fork.parent_tid = (int32_t)task->parent_tid;
	if (decoder_send(cpu->decoder, &event, err) < 0)
		return error_result(err);
	/* A parent on a CPU that is not measured may have no name to pass on. */
	return cpu->cpu == CPU_UNKNOWN ? take_name(cpu, record, err) : 0;
}

static int take_exit(struct relay_lane *cpu, const void *record, struct error *err)
{
	const struct pmcsample_task *task = record;
	struct event event = event_of_task(cpu, EVENT_EXIT, task);
	struct stopwatch *stopwatch = &cpu->decoder->stopwatch;
	int result = decoder_send(cpu->decoder, &event, err);

	if (is_the_command(cpu->decoder, task->pid)) {
		stopwatch->saw_exit = true;
		stopwatch->at_exit_ns = stopwatch_read(stopwatch, cpu->decoder->now_ns);
	}
	return result;
}

static int take_loss(struct relay_lane *cpu, const void *record, struct error *err)
{
	const struct pmcsample_loss *loss = record;
	struct event event = event_on(cpu, EVENT_LOSS, &loss->header);

	cpu->blocked.count = 0;
	cpu->decoder->wants_scan = true;
	/* The command's last thread may have left in the gap. */
	cpu->decoder->stopwatch.saw_exit = false;
	cpu->decoder->progress.lost_records += loss->records;
	event.pid = event.tid = PID_UNKNOWN;
	event.lost_records = loss->records;
	return decoder_send(cpu->decoder, &event, err);
}

static int take_health(struct relay_lane *cpu, const void *record, struct error *err maybe_unused)
{
	const struct pmcsample_health_change *change = record;
	struct run *run = catalog_last_run(cpu->decoder->catalog);

	run->invalid_slots |= change->health.invalid;
	run->lower_bound_slots |= change->health.throttled;
	return 0;
}

static int take_unload(struct relay_lane *cpu, const void *record, struct error *err)
{
	const struct pmcsample_unload *unload = record;
	struct event event = event_on(cpu, EVENT_MODULE_UNLOAD, &unload->header);

	event.pid = event.tid = PID_UNKNOWN;
	event.map = (struct mapping){ unload->start, unload->end, .path = "" };
	return unload->start < unload->end ? decoder_send(cpu->decoder, &event, err) : 0;
}

static const struct record_kind {
	int (*take)(struct relay_lane *cpu, const void *record, struct error *err);
	uint16_t size; /* at least; beyond the reading, if it has one */
	bool has_reading;
} record_kinds[] = {
	[PMCSAMPLE_RECORD_CURRENT] = { take_current, 0, true },
	[PMCSAMPLE_RECORD_SWITCH] = { take_switch, 0, true },
	[PMCSAMPLE_RECORD_SAMPLE] = { take_sample, sizeof(struct pmcsample_sample), true },
	[PMCSAMPLE_RECORD_BLOCK] = { take_block, sizeof(struct pmcsample_sample), true },
	[PMCSAMPLE_RECORD_MARK] = { take_mark, sizeof(struct pmcsample_mark), true },
	[PMCSAMPLE_RECORD_EXEC] = { take_exec, sizeof(struct pmcsample_exec), true },
	[PMCSAMPLE_RECORD_DOMAIN] = { take_domain, sizeof(struct pmcsample_domain), false },
	[PMCSAMPLE_RECORD_CGROUP] = { take_cgroup, sizeof(struct pmcsample_cgroup), false },
	[PMCSAMPLE_RECORD_WAKEUP] = { take_wakeup, sizeof(struct pmcsample_header), false },
	[PMCSAMPLE_RECORD_THREAD] = { take_name, sizeof(struct pmcsample_task), false },
	[PMCSAMPLE_RECORD_FORK] = { take_fork, sizeof(struct pmcsample_task), false },
	[PMCSAMPLE_RECORD_RENAME] = { take_name, sizeof(struct pmcsample_task), false },
	[PMCSAMPLE_RECORD_EXIT] = { take_exit, sizeof(struct pmcsample_task), false },
	[PMCSAMPLE_RECORD_LOSS] = { take_loss, sizeof(struct pmcsample_loss), false },
	[PMCSAMPLE_RECORD_HEALTH] = { take_health, sizeof(struct pmcsample_health_change), false },
	[PMCSAMPLE_RECORD_UNLOAD] = { take_unload, sizeof(struct pmcsample_unload), false },
};

int relay_lane_read(struct lane *lane, uint64_t limit_ns, struct error *err)
{
	struct relay_lane *cpu = container_of(lane, struct relay_lane, lane);

	while (lane->at < lane->end) {
		const struct pmcsample_header *header = (const void *)lane->at;
		const struct record_kind *kind =
			&record_kinds[header->type < ARRAY_SIZE(record_kinds) ? header->type : 0];

		if (unlikely(!record_fits(lane->at, lane->end) ||
			     header->size <
				     kind->size +
					     (kind->has_reading ? cpu->decoder->reading_size : 0)))
			return relay_lane_damaged(cpu, err);
		if (kind->take && header->time_ns > limit_ns) {
			lane->time_ns = header->time_ns;
			break;
		}
		lane->at += header->size;
		if (kind->take && kind->take(cpu, header, err) < 0)
			return error_result(err);
	}
	return 0;
}
