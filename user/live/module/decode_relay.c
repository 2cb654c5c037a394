// SPDX-License-Identifier: GPL-2.0-or-later
/* Each take_*() may rely on the size that the table near the end gives for its record. */
#include "live/module/decode_relay.h"

#include "live/module/decode_context.h"
#include "live/module/decode_stack.h"
#include "live/module/decode_tally.h"
#include "live/module/forecasts.h"
#include "util/alloc.h"

/* A CPU, and the thread that is on it. */
struct on_cpu {
	int32_t cpu; /* CPU_UNKNOWN until it proves to be measured */
	int32_t pid;
	int32_t tid;
	enum role role;
};

struct relay_cpu {
	struct relay *relay;
	struct tracker *tracker;
	struct lane *lane;
	struct on_cpu on;
	uint32_t set; /* that has the turn, as our events have said */
	bool is_strobing; /* a STROBE has had no sample yet */
	struct forecast_queue forecasts;
	byte_vec blocked; /* a BLOCK with its STACK records, until its SWITCH */
	struct wait wait; /* likewise; its reason is 0 without one */
};

struct relay {
	vec_of(struct relay_cpu) cpus;
	size_t reading_size;
	size_t values_size;
	struct stack_decoder stacks;
	struct context_decoder contexts;
	struct tally_decoder tally;
	struct map cgroup_names; /* by cgroup id */
	uint32_t region_names[PMCSAMPLE_MAX_REGIONS + 1];
	uint32_t idle_name;
};

void *relay_new(struct tracker *tracker)
{
	struct relay *relay = alloc_one(struct relay);
	struct relay_cpu fresh = { relay, tracker,
				   .on = { CPU_UNKNOWN, PID_UNKNOWN, PID_UNKNOWN, ROLE_OTHER },
				   .forecasts.stacks.pac_mask = tracker->begin.pac_mask };

	while (relay->cpus.count <= tracker->begin.cpu_count)
		vec_push(&relay->cpus, fresh);
	relay->reading_size = PMCSAMPLE_READING_BYTES(tracker->begin.counter_count);
	relay->values_size = tracker->begin.counter_count * sizeof(uint64_t);
	relay->contexts.catalog = tracker->catalog;
	relay->stacks.pac_mask = tracker->begin.pac_mask;
	relay->idle_name = catalog_string(tracker->catalog, "idle");
	return relay;
}

void relay_free(void *context)
{
	struct relay *relay = context;

	vec_for_each(cpu, &relay->cpus) {
		forecast_queue_fini(&cpu->forecasts);
		vec_fini(&cpu->blocked);
	}
	vec_fini(&relay->cpus);
	vec_fini(&relay->stacks.pieces);
	context_decoder_fini(&relay->contexts);
	tally_decoder_fini(&relay->tally);
	map_fini(&relay->cgroup_names);
	free(relay);
}

static int fail_damaged(const struct relay_cpu *cpu, struct error *err)
{
	return fail(err, EBADMSG, "the buffer of CPU %u holds a damaged record", cpu->lane->cpu);
}

/* These two tables cover every value of a byte, so a damaged record cannot index past them. */
static const uint8_t roles[256] = { [PMCSAMPLE_ROLE_OTHER] = ROLE_OTHER,
				    [PMCSAMPLE_ROLE_TARGET] = ROLE_TARGET,
				    [PMCSAMPLE_ROLE_IDLE] = ROLE_IDLE,
				    [PMCSAMPLE_ROLE_IDLE + 1 ... 255] = ROLE_OTHER };
static const uint8_t leave_reasons[256] = { [PMCSAMPLE_LEAVE_PREEMPTED] = LEAVE_PREEMPTED,
					    [PMCSAMPLE_LEAVE_BLOCKED] = LEAVE_BLOCKED,
					    [PMCSAMPLE_LEAVE_DEAD] = LEAVE_DEAD,
					    [PMCSAMPLE_LEAVE_DEAD + 1 ... 255] = LEAVE_UNKNOWN };

static in_line void put_on_cpu(struct on_cpu *on, const struct pmcsample_reading *reading)
{
	on->pid = (int32_t)reading->pid;
	on->tid = (int32_t)reading->header.tid;
	on->role = roles[reading->role];
}

/* An event about the thread that is on @cpu. */
static inline struct event event_on(const struct relay_cpu *cpu, enum event_type type,
				    const struct pmcsample_header *header)
{
	return (struct event){ .type = type,
			       .cpu = cpu->on.cpu,
			       .pid = cpu->on.pid,
			       .tid = cpu->on.tid,
			       .time_ns = header->time_ns };
}

static bool is_measured(const struct pmcsample_reading *reading)
{
	return !(reading->flags & PMCSAMPLE_READING_UNMEASURED);
}

/* An event about the thread that @reading names. */
static inline struct event event_of_reading(const struct relay_cpu *cpu, enum event_type type,
					    const struct pmcsample_reading *reading)
{
	struct event event = event_on(cpu, type, &reading->header);

	event.pid = (int32_t)reading->pid;
	event.tid = (int32_t)reading->header.tid;
	if (cpu->on.cpu != CPU_UNKNOWN && is_measured(reading))
		event.reading = (const uint64_t *)reading->values;
	return event;
}

static const void *after_reading(const struct relay_cpu *cpu, const void *record)
{
	return (const uint8_t *)record + cpu->relay->reading_size;
}

/* Whether @reading names the thread that we already believe to be on the CPU. */
static in_line bool is_on_cpu(const struct on_cpu *on, const struct pmcsample_reading *reading)
{
	return on->tid == (int32_t)reading->header.tid && on->pid == (int32_t)reading->pid &&
	       on->role == roles[reading->role];
}

/* Send @event, and then an EVENT_CURRENT if its @reading shows another thread or role on the CPU. */
static int send_then_current(struct relay_cpu *cpu, struct event *event,
			     const struct pmcsample_reading *reading, struct error *err)
{
	struct event current;

	if (tracker_send(cpu->tracker, event, err) < 0)
		return error_result(err);
	current = event_of_reading(cpu, EVENT_CURRENT, reading);
	if (!current.reading || is_on_cpu(&cpu->on, reading))
		return 0;
	put_on_cpu(&cpu->on, reading);
	current.reading = NULL;
	current.role = cpu->on.role;
	return tracker_send(cpu->tracker, &current, err);
}

/* Send the reading for the thread that was on the CPU, and then say who is on it now. */
static int send_reading(struct relay_cpu *cpu, const struct pmcsample_reading *reading,
			enum reading_cause cause, struct error *err)
{
	struct event event = event_of_reading(cpu, EVENT_READING, reading);

	if (!event.reading)
		return 0;
	event.cause = cause;
	if (cpu->on.tid != PID_UNKNOWN) {
		event.pid = cpu->on.pid;
		event.tid = cpu->on.tid;
	}
	return send_then_current(cpu, &event, reading, err);
}

static int follow_turn(struct relay_cpu *cpu, const struct pmcsample_reading *reading,
		       struct error *err)
{
	struct event event = event_on(cpu, EVENT_TURN, &reading->header);

	if (reading->set == cpu->set || cpu->on.cpu == CPU_UNKNOWN)
		return 0;
	if (reading->set > MAX_SETS)
		return fail_damaged(cpu, err);
	event.set = cpu->set = reading->set;
	return tracker_send(cpu->tracker, &event, err);
}

static int take_current(struct relay_cpu *cpu, const void *record, struct error *err)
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
		tracker_set_paused(cpu->tracker, reason == PMCSAMPLE_REASON_PAUSE,
				   reading->header.time_ns);
	if (cpu->on.cpu == CPU_UNKNOWN && is_measured(reading)) {
		cpu->on.cpu = (int32_t)cpu->lane->cpu;
		cause = READING_START;
	}
	if (send_reading(cpu, reading, cause, err) < 0)
		return error_result(err);
	return follow_turn(cpu, reading, err);
}

/*
 * Switches, wake-ups, contexts and marks far outnumber all other records, so their events are filled
 * in place in the batch. That holds no other kind of event, so the fields left alone are still zero.
 */
static in_line void fill_reading(struct event *event, enum event_type type, const struct on_cpu *on,
				 const __u64 *values, uint64_t time_ns)
{
	event->type = type;
	event->cpu = on->cpu;
	event->pid = on->pid;
	event->tid = on->tid;
	event->time_ns = time_ns;
	event->reading = (const uint64_t *)values;
}

static in_line void fill_switch(struct event *event, struct on_cpu *on,
				const struct pmcsample_reading *reading, uint64_t time_ns)
{
	fill_reading(event, EVENT_SWITCH, on, reading->values, time_ns);
	event->context_switch.reason = leave_reasons[reading->header.detail];
	put_on_cpu(on, reading);
	event->context_switch.next_pid = on->pid;
	event->context_switch.next_tid = on->tid;
	event->context_switch.next_role = on->role;
}

static in_line void fill_wakeup(struct event *event, const struct on_cpu *on,
				const struct pmcsample_header *header, uint64_t time_ns)
{
	event->type = EVENT_WAKEUP;
	event->cpu = on->cpu;
	event->pid = PID_UNKNOWN;
	event->tid = (int32_t)header->tid;
	event->time_ns = time_ns;
	event->reading = NULL;
}

static in_line void fill_context(struct event *event, const struct on_cpu *on,
				 const struct pmcsample_context *context, uint32_t name,
				 uint64_t time_ns)
{
	uint32_t entries = context->entries, borders = context->borders;

	fill_reading(event, EVENT_CONTEXT, on, context->values, time_ns);
	event->context.name = name;
	event->context.entries = entries;
	event->context.borders = borders;
}

/* A header's type, detail and size as one word, to test them at once. */
static in_line uint32_t shape_of(const struct pmcsample_header *header)
{
	uint32_t shape;

	memcpy(&shape, header, sizeof(shape));
	return shape;
}

#define SHAPE(type, detail, size) shape_of(&(struct pmcsample_header){ type, detail, size, 0, 0 })

/* Whether @header has @shape, whatever its detail, and a time from @from_ns to @to_ns. */
static in_line bool is_due(const struct pmcsample_header *header, uint32_t shape, uint64_t from_ns,
			   uint64_t to_ns)
{
	return (shape_of(header) | SHAPE(0, UINT8_MAX, 0)) == shape && header->time_ns >= from_ns &&
	       header->time_ns <= to_ns;
}

/*
 * Add to the batch the switches that come next, each with the wake-up before it if there is one.
 * It stops at anything unusual, which is left to relay_decode() and its checks. Call only just after
 * a switch: then no BLOCK is waiting.
 */
static out_of_line void fill_switches(struct relay_cpu *cpu, uint64_t limit_ns)
{
	struct tracker *tracker = cpu->tracker;
	const uint32_t switch_size = cpu->relay->reading_size;
	const uint32_t switch_shape = SHAPE(PMCSAMPLE_RECORD_SWITCH, UINT8_MAX, switch_size);
	const struct pmcsample_header *header = (const void *)cpu->lane->at;
	/* This many records surely fit the packet and the batch, so the loop checks neither. */
	size_t most = MIN((uint32_t)(cpu->lane->end - cpu->lane->at) / switch_size,
			  BATCH_EVENTS - tracker->batch.count);
	struct event *event = &tracker->batch.events[tracker->batch.count], *last;
	struct on_cpu on = cpu->on;
	uint64_t now_ns = tracker->now_ns;

	if (!most)
		return;
	for (last = event + most - 1; event < last; event++) {
		if (likely(shape_of(header) ==
			   SHAPE(PMCSAMPLE_RECORD_WAKEUP, 0, sizeof(*header)))) {
			if (header->time_ns < now_ns ||
			    !is_due(header + 1, switch_shape, header->time_ns, limit_ns))
				break;
			fill_wakeup(event++, &on, header, header->time_ns);
			header++;
		} else if (!is_due(header, switch_shape, now_ns, limit_ns)) {
			break;
		}
		now_ns = header->time_ns;
		fill_switch(event, &on, (const void *)header, now_ns);
		header = (const void *)((const uint8_t *)header + switch_size);
	}
	tracker->batch.count = event - tracker->batch.events;
	tracker->now_ns = now_ns;
	cpu->lane->at = (const uint8_t *)header;
	cpu->on = on;
}

/* Like fill_switches(), for contexts. It calls nothing, so that all it needs stays in registers. */
static out_of_line void fill_contexts(struct relay_cpu *cpu, uint64_t limit_ns)
{
	struct tracker *tracker = cpu->tracker;
	const struct context_decoder *decoder = &cpu->relay->contexts;
	const size_t size = sizeof(struct pmcsample_context) + cpu->relay->values_size;
	const uint32_t shape = SHAPE(PMCSAMPLE_RECORD_CONTEXT, UINT8_MAX, size);
	const struct on_cpu on = cpu->on;
	const uint8_t *at = cpu->lane->at;
	size_t most = MIN((cpu->lane->end - at) / size, BATCH_EVENTS - tracker->batch.count);
	struct event *event = &tracker->batch.events[tracker->batch.count], *end = event + most;
	uint64_t now_ns = tracker->now_ns;

	for (; event < end && is_due((const void *)at, shape, now_ns, limit_ns); at += size) {
		const struct pmcsample_context *context = (const void *)at;
		uint32_t name = decode_known_context(decoder, context->context);

		if (!name)
			break;
		now_ns = context->header.time_ns;
		fill_context(event++, &on, context, name, now_ns);
	}
	tracker->batch.count = event - tracker->batch.events;
	tracker->now_ns = now_ns;
	cpu->lane->at = at;
}

static int take_context(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmcsample_context *context = record;
	struct tracker *tracker = cpu->tracker;

	if (unlikely(cpu->on.cpu == CPU_UNKNOWN))
		return fail_damaged(cpu, err);
	tracker->now_ns = MAX(tracker->now_ns, context->header.time_ns);
	fill_context(&tracker->batch.events[tracker->batch.count], &cpu->on, context,
		     decode_context(&cpu->relay->contexts, context->context), tracker->now_ns);
	return batch_commit(&tracker->batch, err);
}

/* Its window is no thread's, so the idle task stands in, with the role in question. */
static int take_total(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmcsample_total *total = record;
	struct event current, reading;

	if (cpu->on.cpu == CPU_UNKNOWN)
		return fail_damaged(cpu, err);
	cpu->on = (struct on_cpu){ .cpu = cpu->on.cpu, .role = roles[total->header.detail] };
	if (cpu->on.role == ROLE_TARGET)
		catalog_last_run(cpu->tracker->catalog)->busy_ns += total->length_ns;
	current = event_on(cpu, EVENT_CURRENT, &total->header);
	current.role = cpu->on.role;
	reading = event_on(cpu, EVENT_READING, &total->header);
	reading.cause = READING_REQUESTED;
	reading.reading = (const uint64_t *)total->values;
	if (tracker_send(cpu->tracker, &current, err) < 0)
		return error_result(err);
	return tracker_send(cpu->tracker, &reading, err);
}

static int take_irq(struct relay_cpu *cpu, const void *record, struct error *err maybe_unused)
{
	decode_irq_name(&cpu->relay->contexts, record);
	return 0;
}

static int take_overhead(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmcsample_overhead *overhead = record;
	struct event event = event_on(cpu, EVENT_OVERHEAD, &overhead->header);

	_Static_assert(OVERHEAD_BORDERS == PMCSAMPLE_OVERHEAD_BORDERS, "as in the ABI");
	event.overhead = (const uint64_t *)overhead->values;
	return tracker_send(cpu->tracker, &event, err);
}

/* Send @event, in which a thread blocks, after the reason for that. */
static int send_waiting(struct relay_cpu *cpu, struct event *event, struct wait wait,
			struct error *err)
{
	struct event reason = { EVENT_WAIT,	   .cpu = event->cpu,	      .pid = event->pid,
				.tid = event->tid, .time_ns = event->time_ns, .wait = wait };

	if (wait.reason && tracker_send(cpu->tracker, &reason, err) < 0)
		return error_result(err);
	return tracker_send(cpu->tracker, event, err);
}

/* Under --off-cpu, a switch takes the stack of the BLOCK before it. */
static out_of_line int send_with_stack(struct relay_cpu *cpu, struct event event, struct error *err)
{
	struct wait wait = cpu->wait;
	struct raw_stack raw;

	decode_stack(&cpu->relay->stacks, cpu->blocked.items, cpu->relay->reading_size,
		     cpu->blocked.items + cpu->blocked.count, &raw, &event.stack);
	cpu->blocked.count = 0;
	cpu->wait.reason = REASON_NONE;
	return send_waiting(cpu, &event, wait, err);
}

static int take_switch(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmcsample_reading *reading = record;
	struct tracker *tracker = cpu->tracker;
	struct event *event = &tracker->batch.events[tracker->batch.count];

	if (unlikely(cpu->on.cpu == CPU_UNKNOWN))
		return fail_damaged(cpu, err);
	tracker->now_ns = MAX(tracker->now_ns, reading->header.time_ns);
	fill_switch(event, &cpu->on, reading, tracker->now_ns);
	if (unlikely(cpu->blocked.count))
		return send_with_stack(cpu, *event, err);
	return batch_commit(&tracker->batch, err);
}

static int take_wakeup(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmcsample_header *header = record;
	struct tracker *tracker = cpu->tracker;

	tracker->now_ns = MAX(tracker->now_ns, header->time_ns);
	fill_wakeup(&tracker->batch.events[tracker->batch.count], &cpu->on, header,
		    tracker->now_ns);
	return batch_commit(&tracker->batch, err);
}

/* Give @event the stack of a record whose sample is at @offset. False if that is damaged. */
static bool take_stack(struct relay_cpu *cpu, const void *record, size_t offset,
		       struct raw_stack *raw, struct event *event)
{
	const struct pmcsample_header *header = record;
	const uint8_t *end = header->size < offset + sizeof(struct pmcsample_sample) ?
				     NULL :
				     decode_stack(&cpu->relay->stacks, record, offset,
						  cpu->lane->end, raw, &event->stack);

	cpu->lane->at = end ?: cpu->lane->at;
	/* These may leave out a user part that exists, so they are not known to be complete. */
	raw->kernel_only = false;
	return end;
}

static int take_waker(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmcsample_waker *waker = record;
	struct event event = event_on(cpu, EVENT_WAKER, &waker->header);
	struct raw_stack raw;

	if (waker->header.size > sizeof(*waker) &&
	    !take_stack(cpu, record, sizeof(*waker), &raw, &event))
		return fail_damaged(cpu, err);
	event.pid = (int32_t)waker->waker_pid;
	event.tid = (int32_t)waker->waker_tid;
	event.interrupt =
		waker->context ? decode_context(&cpu->relay->contexts, waker->context) : 0;
	if (tracker_send(cpu->tracker, &event, err) < 0)
		return error_result(err);
	return take_wakeup(cpu, record, err);
}

static int take_wait(struct relay_cpu *cpu, const void *record, struct error *err maybe_unused)
{
	cpu->wait = decode_wait(&cpu->relay->contexts, record);
	return 0;
}

static int take_contention(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmcsample_contention *contention = record;
	bool begins = contention->header.type == PMCSAMPLE_RECORD_CONTEND;
	struct event event =
		event_on(cpu, begins ? EVENT_CONTEND : EVENT_ACQUIRE, &contention->header);
	struct raw_stack raw;

	if (begins && !take_stack(cpu, record, sizeof(*contention), &raw, &event))
		return fail_damaged(cpu, err);
	event.wait.lock = contention->lock;
	return tracker_send(cpu->tracker, &event, err);
}

static int take_strobe(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmcsample_strobe *strobe = after_reading(cpu, record);
	struct event event = event_of_reading(cpu, EVENT_STROBE, record);
	bool in_kernel = strobe->flags & PMCSAMPLE_SAMPLE_KERNEL;
	uint64_t pc = strobe->pc;
	struct raw_stack raw = { .kernel_chain = &pc,
				 .kernel_depth = in_kernel,
				 .user_chain = &pc,
				 .user_depth = !in_kernel };

	if (!event.reading)
		return fail_damaged(cpu, err);
	if (!is_on_cpu(&cpu->on, record) && send_reading(cpu, record, READING_REQUESTED, err) < 0)
		return error_result(err);
	event.stack = (struct call_stack){ .raw = &raw, .pc = pc };
	event.is_blank = strobe->is_blank;
	cpu->is_strobing = true;
	return tracker_send(cpu->tracker, &event, err);
}

static bool closes_strobe(const struct relay_cpu *cpu, const void *record)
{
	const struct pmcsample_sample *sample = after_reading(cpu, record);

	return sample->flags & PMCSAMPLE_SAMPLE_STROBED;
}

static int take_sample(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmcsample_reading *reading = record;
	struct tracker *tracker = cpu->tracker;
	struct event event = event_of_reading(cpu, EVENT_SAMPLE, reading);
	struct raw_stack raw;
	const uint8_t *end = decode_stack(&cpu->relay->stacks, record, cpu->relay->reading_size,
					  cpu->lane->end, &raw, &event.stack);

	if (!end || !event.reading || reading->header.detail >= tracker->begin.counter_count)
		return fail_damaged(cpu, err);
	raw.forecast = forecast_queue_take(&cpu->forecasts, record);
	cpu->lane->at = end;
	decode_prefetch(end);
	/* A reading between the two keeps a STROBE from pairing with a sample that is not its own. */
	if (unlikely(!is_on_cpu(&cpu->on, reading) ||
		     (cpu->is_strobing && !closes_strobe(cpu, record))) &&
	    send_reading(cpu, reading, READING_REQUESTED, err) < 0)
		return error_result(err);
	cpu->is_strobing = false;
	event.sample.trigger_slot = reading->header.detail;
	return tracker_send(tracker, &event, err);
}

/* Keep a copy of the stack for the SWITCH that follows, which may be in the next packet. */
static int take_block(struct relay_cpu *cpu, const void *record, struct error *err)
{
	struct call_stack stack;
	struct raw_stack raw;
	const uint8_t *start = record;
	const uint8_t *end = decode_stack(&cpu->relay->stacks, start, cpu->relay->reading_size,
					  cpu->lane->end, &raw, &stack);

	if (!end)
		return fail_damaged(cpu, err);
	cpu->lane->at = end;
	cpu->blocked.count = 0;
	vec_append(&cpu->blocked, start, (size_t)(end - start));
	return 0;
}

/* The text at @text, which ends at a NUL or with its record. */
static uint32_t intern_tail(const struct relay_cpu *cpu, const char *text)
{
	return strings_intern_bytes(&cpu->tracker->catalog->strings, text,
				    (const char *)cpu->lane->at - text);
}

static uint32_t intern_comm(const struct relay_cpu *cpu, const char *comm)
{
	return strings_intern_bytes(&cpu->tracker->catalog->strings, comm, PMCSAMPLE_COMM_BYTES);
}

static int take_sleeper(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmcsample_sleeper *sleeper = record;
	struct tracker *tracker = cpu->tracker;
	struct event event = { EVENT_RENAME,
			       .cpu = CPU_UNKNOWN,
			       .pid = (int32_t)sleeper->pid,
			       .tid = (int32_t)sleeper->header.tid,
			       .time_ns = sleeper->header.time_ns,
			       .comm = intern_comm(cpu, sleeper->comm) };
	struct wait wait = decode_wait(&cpu->relay->contexts, &sleeper->wait);
	struct raw_stack raw;

	if (tracker_send(tracker, &event, err) < 0)
		return error_result(err);
	if (sleeper->cpu >= tracker->begin.cpu_count ||
	    !take_stack(cpu, record, sizeof(*sleeper), &raw, &event))
		return fail_damaged(cpu, err);
	event.type = EVENT_ASLEEP;
	event.cpu = sleeper->cpu;
	event.domain = strings_intern_bytes(&tracker->catalog->strings, sleeper->cgroup,
					    sizeof(sleeper->cgroup));
	if (!(tracker->begin.session_flags & SESSION_OFF_CPU)) {
		event.stack = (struct call_stack){ 0 };
		wait.reason = REASON_NONE;
	} else if (!sleeper->nr_regs) {
		event.stack = (struct call_stack){ .id = code_named_stack(&tracker->catalog->code,
									  NAME_KERNEL) };
	}
	return send_waiting(cpu, &event, wait, err);
}

static uint32_t name_of_region(struct relay_cpu *cpu, const struct pmcsample_mark *mark)
{
	uint32_t *names = cpu->relay->region_names;

	if (mark->region > PMCSAMPLE_MAX_REGIONS)
		return intern_tail(cpu, mark->name);
	if (mark->region && !names[mark->region])
		names[mark->region] = intern_tail(cpu, mark->name);
	return names[mark->region];
}

static int take_mark(struct relay_cpu *cpu, const void *record, struct error *err)
{
	struct event event = event_of_reading(cpu, EVENT_REGION, record);

	event.region.name = name_of_region(cpu, after_reading(cpu, record));
	return send_then_current(cpu, &event, record, err);
}

/* Like fill_switches(), for marks of the thread that is on the CPU, in regions that are known. */
static out_of_line void fill_marks(struct relay_cpu *cpu, uint64_t limit_ns)
{
	struct tracker *tracker = cpu->tracker;
	const size_t mark_offset = cpu->relay->reading_size;
	const uint32_t *names = cpu->relay->region_names;
	const uint8_t *at = cpu->lane->at, *end = cpu->lane->end;
	struct event *event = &tracker->batch.events[tracker->batch.count];
	const struct on_cpu on = cpu->on;
	uint64_t now_ns = tracker->now_ns;

	for (; event < tracker->batch.events + BATCH_EVENTS && at < end; event++) {
		const struct pmcsample_reading *reading = (const void *)at;
		const struct pmcsample_mark *mark = (const void *)(at + mark_offset);

		if (reading->header.type != PMCSAMPLE_RECORD_MARK || !record_fits(at, end) ||
		    reading->header.size < mark_offset + sizeof(*mark) ||
		    reading->header.time_ns < now_ns || reading->header.time_ns > limit_ns ||
		    !is_measured(reading) || !is_on_cpu(&on, reading) ||
		    mark->region > PMCSAMPLE_MAX_REGIONS || (mark->region && !names[mark->region]))
			break;
		now_ns = reading->header.time_ns;
		fill_reading(event, EVENT_REGION, &on, reading->values, now_ns);
		event->region.name = names[mark->region];
		event->region.restated = false;
		at += reading->header.size;
	}
	tracker->batch.count = event - tracker->batch.events;
	tracker->now_ns = now_ns;
	cpu->lane->at = at;
}

static int take_exec(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmcsample_exec *exec = after_reading(cpu, record);
	struct event event = event_of_reading(cpu, EVENT_EXEC, record);

	event.exec.comm = intern_comm(cpu, exec->comm);
	event.exec.old_tid = (int32_t)exec->old_tid;
	event.exec.keeps_mappings = true;
	return send_then_current(cpu, &event, record, err);
}

/* The record that gave a name may have been lost. */
static uint32_t name_or_unknown(const struct relay_cpu *cpu, uint32_t name)
{
	return name ?: catalog_string(cpu->tracker->catalog, NAME_UNKNOWN);
}

static int take_domain(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmcsample_domain *domain = record;
	struct tracker *tracker = cpu->tracker;
	struct event event = event_on(cpu, EVENT_DOMAIN, &domain->header);
	char name[sizeof("vm:4294967295")];

	if (domain->header.detail == PMCSAMPLE_DOMAIN_IDLE) {
		event.domain = cpu->relay->idle_name;
	} else if (domain->header.detail == PMCSAMPLE_DOMAIN_VM) {
		snprintf(name, sizeof(name), "vm:%u", (uint32_t)domain->id);
		event.domain = catalog_string(tracker->catalog, name);
	} else {
		event.domain = name_or_unknown(cpu, map_get(&cpu->relay->cgroup_names, domain->id));
	}
	return tracker_send(tracker, &event, err);
}

static int take_cgroup(struct relay_cpu *cpu, const void *record, struct error *err maybe_unused)
{
	const struct pmcsample_cgroup *cgroup = record;
	uint32_t name = intern_tail(cpu, cgroup->path);

	if (name)
		map_set(&cpu->relay->cgroup_names, cgroup->id, name);
	return 0;
}

static struct event event_of_task(const struct relay_cpu *cpu, enum event_type type,
				  const struct pmcsample_task *task)
{
	struct event event = event_on(cpu, type, &task->header);

	event.pid = (int32_t)task->pid;
	event.tid = (int32_t)task->header.tid;
	return event;
}

static int take_name(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmcsample_task *task = record;
	struct event event = event_of_task(cpu, EVENT_RENAME, task);

	event.comm = intern_comm(cpu, task->comm);
	return tracker_send(cpu->tracker, &event, err);
}

static int take_fork(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmcsample_task *task = record;
	struct event event = event_of_task(cpu, EVENT_FORK, task);

	tracker_note_fork(cpu->tracker, task->pid, task->parent_pid);
	event.fork.parent_pid = (int32_t)task->parent_pid;
	event.fork.parent_tid = (int32_t)task->parent_tid;
	if (tracker_send(cpu->tracker, &event, err) < 0)
		return error_result(err);
	/* A parent on a CPU that is not measured may have no name to pass on. */
	return cpu->on.cpu == CPU_UNKNOWN ? take_name(cpu, record, err) : 0;
}

static int take_exit(struct relay_cpu *cpu, const void *record, struct error *err)
{
	struct event event = event_of_task(cpu, EVENT_EXIT, record);

	return tracker_send(cpu->tracker, &event, err);
}

static int take_loss(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmcsample_loss *loss = record;
	struct event event = event_on(cpu, EVENT_LOSS, &loss->header);

	cpu->blocked.count = 0;
	cpu->wait.reason = REASON_NONE;
	cpu->set = 0;
	event.pid = event.tid = PID_UNKNOWN;
	event.lost_records = loss->records;
	return tracker_send(cpu->tracker, &event, err);
}

static int take_health(struct relay_cpu *cpu, const void *record, struct error *err maybe_unused)
{
	const struct pmcsample_health_change *change = record;
	const struct pmcsample_wide_health *wide = (const void *)(change + 1);
	struct run *run = catalog_last_run(cpu->tracker->catalog);

	run->invalid_slots |= change->health.invalid;
	run->lower_bound_slots |= change->health.throttled;
	if (change->header.size >= sizeof(*change) + sizeof(*wide)) {
		run->invalid_slots |= wide->invalid;
		run->lower_bound_slots |= wide->throttled;
	}
	return 0;
}

static int take_unload(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmcsample_unload *unload = record;
	struct event event = event_on(cpu, EVENT_MODULE_UNLOAD, &unload->header);

	event.pid = event.tid = PID_UNKNOWN;
	event.map = (struct mapping){ unload->start, unload->end, .path = "" };
	return unload->start < unload->end ? tracker_send(cpu->tracker, &event, err) : 0;
}

static int take_tally_block(struct relay_cpu *cpu, const void *record, struct error *err)
{
	return decode_tally_block(&cpu->relay->tally, cpu->tracker, record, err);
}

static int take_tally_counts(struct relay_cpu *cpu, const void *record, struct error *err)
{
	const struct pmctally_counts *counts = record;
	struct relay *relay = cpu->relay;
	uint32_t domain = relay->idle_name, region = 0;

	if (counts->region > PMCSAMPLE_MAX_REGIONS)
		return fail_damaged(cpu, err);
	if (counts->domain)
		domain = name_or_unknown(cpu, map_get(&relay->cgroup_names, counts->domain));
	if (counts->region)
		region = name_or_unknown(cpu, relay->region_names[counts->region]);
	return decode_tally_counts(&relay->tally, cpu->tracker, counts, domain, region, err);
}

static int take_tally_end(struct relay_cpu *cpu, const void *record maybe_unused,
			  struct error *err maybe_unused)
{
	catalog_last_run(cpu->tracker->catalog)->has_whole_tally = true;
	return 0;
}

#define READING sizeof(struct pmcsample_reading)

static const struct record_kind {
	int (*take)(struct relay_cpu *cpu, const void *record, struct error *err);
	uint16_t size; /* at least */
	bool has_values; /* one for each counter, which that size leaves out */
	void (*fill)(struct relay_cpu *cpu, uint64_t limit_ns); /* takes more of the same kind */
} record_kinds[] = {
	[PMCSAMPLE_RECORD_CURRENT] = { take_current, READING, .has_values = true },
	[PMCSAMPLE_RECORD_SWITCH] = { take_switch, READING, true, fill_switches },
	[PMCSAMPLE_RECORD_SAMPLE] = { take_sample, READING + sizeof(struct pmcsample_sample),
				      .has_values = true },
	[PMCSAMPLE_RECORD_BLOCK] = { take_block, READING + sizeof(struct pmcsample_sample),
				     .has_values = true },
	[PMCSAMPLE_RECORD_MARK] = { take_mark, READING + sizeof(struct pmcsample_mark), true,
				    fill_marks },
	[PMCSAMPLE_RECORD_EXEC] = { take_exec, READING + sizeof(struct pmcsample_exec),
				    .has_values = true },
	[PMCSAMPLE_RECORD_DOMAIN] = { take_domain, .size = sizeof(struct pmcsample_domain) },
	[PMCSAMPLE_RECORD_CGROUP] = { take_cgroup, .size = sizeof(struct pmcsample_cgroup) },
	[PMCSAMPLE_RECORD_WAKEUP] = { take_wakeup, .size = sizeof(struct pmcsample_header) },
	[PMCSAMPLE_RECORD_THREAD] = { take_name, .size = sizeof(struct pmcsample_task) },
	[PMCSAMPLE_RECORD_FORK] = { take_fork, .size = sizeof(struct pmcsample_task) },
	[PMCSAMPLE_RECORD_RENAME] = { take_name, .size = sizeof(struct pmcsample_task) },
	[PMCSAMPLE_RECORD_EXIT] = { take_exit, .size = sizeof(struct pmcsample_task) },
	[PMCSAMPLE_RECORD_LOSS] = { take_loss, .size = sizeof(struct pmcsample_loss) },
	[PMCSAMPLE_RECORD_HEALTH] = { take_health, .size = sizeof(struct pmcsample_health_change) },
	[PMCSAMPLE_RECORD_UNLOAD] = { take_unload, .size = sizeof(struct pmcsample_unload) },
	[PMCSAMPLE_RECORD_STROBE] = { take_strobe, READING + sizeof(struct pmcsample_strobe),
				      .has_values = true },
	[PMCSAMPLE_RECORD_CONTEXT] = { take_context, sizeof(struct pmcsample_context), true,
				       fill_contexts },
	[PMCSAMPLE_RECORD_IRQ] = { take_irq, .size = sizeof(struct pmcsample_irq) },
	[PMCSAMPLE_RECORD_OVERHEAD] = { take_overhead, sizeof(struct pmcsample_overhead),
					.has_values = true },
	[PMCSAMPLE_RECORD_WAKER] = { take_waker, .size = sizeof(struct pmcsample_waker) },
	[PMCSAMPLE_RECORD_WAIT] = { take_wait, .size = sizeof(struct pmcsample_wait) },
	[PMCSAMPLE_RECORD_CONTEND] = { take_contention,
				       .size = sizeof(struct pmcsample_contention) },
	[PMCSAMPLE_RECORD_ACQUIRE] = { take_contention,
				       .size = sizeof(struct pmcsample_contention) },
	[PMCSAMPLE_RECORD_SLEEPER] = { take_sleeper, .size = sizeof(struct pmcsample_sleeper) },
	[PMCSAMPLE_RECORD_TOTAL] = { take_total, sizeof(struct pmcsample_total),
				     .has_values = true },
	[PMCTALLY_RECORD_BLOCK] = { take_tally_block, .size = sizeof(struct pmctally_block) },
	[PMCTALLY_RECORD_COUNTS] = { take_tally_counts, .size = sizeof(struct pmctally_counts) },
	[PMCTALLY_RECORD_END] = { take_tally_end, .size = sizeof(struct pmcsample_header) },
};

static int fill_batches(struct relay_cpu *cpu, const struct record_kind *kind, uint64_t limit_ns,
			struct error *err)
{
	struct batch *batch = &cpu->tracker->batch;

	/* A switch may need two places, with its wake-up. */
	while (kind->fill(cpu, limit_ns), batch->count >= BATCH_EVENTS - 1) {
		if (batch_flush(batch, err) < 0)
			return error_result(err);
	}
	return 0;
}

int relay_decode(struct lane *lane, uint64_t limit_ns, struct error *err)
{
	struct relay *relay = lane->context;
	struct relay_cpu *cpu = &relay->cpus.items[lane->cpu];

	cpu->lane = lane;
	if (unlikely(cpu->forecasts.is_cold))
		forecast_queue_warm(&cpu->forecasts);
	while (lane->at < lane->end) {
		const struct pmcsample_header *header = (const void *)lane->at;
		const struct record_kind *kind =
			&record_kinds[header->type < ARRAY_SIZE(record_kinds) ? header->type : 0];
		size_t least = kind->size + (kind->has_values ? relay->values_size : 0);

		if (unlikely(!record_fits(lane->at, lane->end) || header->size < least))
			return fail_damaged(cpu, err);
		if (kind->take && header->time_ns > limit_ns) {
			lane->time_ns = header->time_ns;
			break;
		}
		lane->at += header->size;
		if (kind->take && kind->take(cpu, header, err) < 0)
			return error_result(err);
		if (kind->fill && cpu->on.cpu != CPU_UNKNOWN &&
		    fill_batches(cpu, kind, limit_ns, err) < 0)
			return error_result(err);
	}
	return 0;
}

void relay_scout(void *context, const struct packet *packet, struct scouts *scouts, size_t scout)
{
	struct relay *relay = context;

	forecast_queue_add(&relay->cpus.items[packet->header.cpu].forecasts, packet,
			   relay->reading_size, scouts, scout);
}

uint64_t relay_decode_totals(const void *totals, struct run *run)
{
	const struct pmcsample_wide_status *wide = totals;
	const struct pmcsample_status *status = &wide->status;

	memcpy(run->totals,
	       run->slot_count > PMCSAMPLE_MAX_COUNTERS ? wide->totals : status->totals,
	       run->slot_count * sizeof(run->totals[0]));
	run->invalid_slots |= status->health.invalid | wide->health.invalid;
	run->lower_bound_slots |= status->health.throttled | wide->health.throttled;
	run->throttled = status->throttles;
	run->stretched_periods = status->stretched_periods;
	run->dropped_marks = status->dropped_marks;
	return status->lost_records;
}
