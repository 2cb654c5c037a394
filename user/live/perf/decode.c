// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/perf/decode.h"

#include "model/counter_name.h"
#include "util/alloc.h"

struct perf_decoding *perf_decoding_new(struct tracker *tracker,
					const struct perf_follower *follower, unsigned int gaps)
{
	struct perf_decoding *decoding = alloc_one(struct perf_decoding);
	struct catalog *catalog = tracker->catalog;
	const struct run *run = catalog_last_run(catalog);
	uint64_t frequency_slots = 0;

	decoding->follower = follower;
	decoding->tracker = tracker;
	catalog->gaps |= gaps;
	for (uint32_t slot = 0; slot < run->slot_count; slot++) {
		if (catalog->counters.items[run->slot_counters[slot]].frequency_hz)
			frequency_slots |= 1U << slot;
	}
	perf_format_describe(&decoding->attrs, tracker->begin.arch, !(gaps & GAP_READINGS),
			     frequency_slots);
	for (uint32_t part = 0; part < PART_COUNT; part++)
		perf_attrs_add_id(&decoding->attrs, part, part + 1);
	for (uint32_t cpu = 0; cpu <= tracker->begin.cpu_count; cpu++)
		vec_push(&decoding->cpus,
			 (struct perf_cpu){
				 (int32_t)cpu,
				 .is_paused = tracker->begin.session_flags & SESSION_PAUSED,
				 .pid = PID_UNKNOWN, .tid = PID_UNKNOWN, .role = ROLE_OTHER });
	return decoding;
}

void perf_decoding_free(void *context)
{
	struct perf_decoding *decoding = context;

	perf_attrs_fini(&decoding->attrs);
	perf_stacks_fini(&decoding->stacks);
	vec_fini(&decoding->cpus);
	map_fini(&decoding->exited);
	vec_fini(&decoding->execs);
	free(decoding);
}

struct event perf_event_on(const struct perf_cpu *cpu, enum event_type type, uint64_t time_ns)
{
	return (struct event){ .type = type,
			       .cpu = cpu->number,
			       .pid = cpu->pid,
			       .tid = cpu->tid,
			       .time_ns = time_ns };
}

/* An interrupt can come between a record's time and its reading, which puts readings out of order. */
const uint64_t *perf_advance(struct perf_cpu *cpu, const uint64_t *values, uint64_t time_ns)
{
	cpu->read_ns = MAX(cpu->read_ns, time_ns);
	for (size_t slot = 0; slot < PERF_SLOTS; slot++)
		cpu->values[slot] = MAX(cpu->values[slot], values[slot]);
	return cpu->values;
}

void perf_place(const struct perf_decoding *decoding, struct perf_cpu *cpu, int32_t pid,
		int32_t tid)
{
	bool is_foreign = !tid && decoding->tracker->begin.session_flags & SESSION_NESTED_PIDS;
	bool has_ids = !is_foreign && pid != PID_UNKNOWN && tid != PID_UNKNOWN;

	cpu->knows_thread = true;
	cpu->pid = has_ids ? pid : PID_UNKNOWN;
	cpu->tid = has_ids ? tid : PID_UNKNOWN;
	cpu->role = decoding->follower->role_of(decoding, cpu->pid);
	if (cpu->is_paused && cpu->role == ROLE_TARGET)
		cpu->role = cpu->tid ? ROLE_OTHER : ROLE_IDLE;
}

int perf_restate(struct perf_decoding *decoding, struct perf_cpu *cpu, int32_t pid, int32_t tid,
		 uint64_t time_ns, struct error *err)
{
	const struct perf_cpu before = { .knows_thread = cpu->knows_thread,
					 .pid = cpu->pid,
					 .tid = cpu->tid,
					 .role = cpu->role };
	struct event event;

	perf_place(decoding, cpu, pid, tid);
	if (before.knows_thread && cpu->pid == before.pid && cpu->tid == before.tid &&
	    cpu->role == before.role)
		return 0;
	event = perf_event_on(cpu, EVENT_CURRENT, time_ns);
	event.role = cpu->role;
	return tracker_send(decoding->tracker, &event, err);
}

int perf_send_reading(struct perf_decoding *decoding, struct perf_cpu *cpu,
		      const struct own_reading *reading, struct error *err)
{
	struct event event = perf_event_on(cpu, EVENT_READING, reading->time_ns);

	event.cause = reading->cause;
	event.reading = perf_advance(cpu, reading->values, reading->time_ns);
	if (event.cause == READING_PAUSE || event.cause == READING_RESUME) {
		cpu->is_paused = event.cause == READING_PAUSE;
		tracker_set_paused(decoding->tracker, cpu->is_paused, reading->time_ns);
	}
	return tracker_send(decoding->tracker, &event, err);
}

int perf_send_sample(struct perf_decoding *decoding, const struct perf_cpu *cpu,
		     const struct perf_item *item, struct error *err)
{
	const struct perf_fields *fields = &item->fields;
	struct catalog *catalog = decoding->tracker->catalog;
	struct event event = perf_event_on(cpu, EVENT_SAMPLE, fields->time_ns);
	uint32_t counter = catalog_last_run(catalog)->slot_counters[fields->attr];
	struct raw_stack raw;

	perf_stacks_read(&decoding->stacks, catalog, &decoding->attrs.list.items[fields->attr],
			 &item->record, fields, &raw);
	event.stack = (struct call_stack){ .raw = &raw,
					   .pc = fields->ip,
					   .sp = decoding->stacks.piece.address };
	/* The interrupt of a user-only trigger can come late, in the kernel. */
	if (raw.kernel_depth && raw.register_mask && counter_modes(catalog, counter) == MODE_USER) {
		raw.kernel_depth = 0;
		event.stack.pc = raw.user_pc;
	}
	event.sample.trigger_slot = fields->attr;
	event.reading = cpu->values;
	return tracker_send(decoding->tracker, &event, err);
}

uint32_t perf_take_pending(struct perf_decoding *decoding, int32_t pid)
{
	vec_for_each(exec, &decoding->execs) {
		uint32_t comm = exec->comm;

		if (exec->pid != pid)
			continue;
		*exec = decoding->execs.items[--decoding->execs.count];
		return comm;
	}
	return 0;
}

int perf_send_exec(struct perf_decoding *decoding, struct perf_cpu *cpu, struct event *exec,
		   struct error *err)
{
	/* A thread that calls exec takes its leader's id. */
	exec->exec.old_tid = cpu->knows_thread && cpu->pid == exec->pid ? cpu->tid : exec->tid;
	if (tracker_send(decoding->tracker, exec, err) < 0)
		return error_result(err);
	return cpu->is_measured ?
		       perf_restate(decoding, cpu, exec->pid, exec->tid, exec->time_ns, err) :
		       0;
}

int perf_decode_task(void *context, struct event *event, struct error *err)
{
	struct perf_decoding *decoding = context;
	struct perf_cpu *cpu = &decoding->cpus.items[event->cpu];

	if (!cpu->is_measured)
		event->cpu = CPU_UNKNOWN;
	return decoding->follower->task(decoding, cpu, event, err);
}

static int take_reading(struct perf_decoding *decoding, struct perf_cpu *cpu,
			const struct own_reading *reading, struct error *err)
{
	int result;

	if (reading->header.type == OWN_CEILING) {
		memcpy(cpu->ahead, reading->values, sizeof(cpu->ahead));
		return 0;
	}
	if (reading->cause == READING_START) {
		decoding->collector_pid = (int32_t)reading->collector_pid;
		cpu->is_measured = true;
		return perf_send_reading(decoding, cpu, reading, err);
	}
	result = cpu->is_measured ? decoding->follower->reading(decoding, cpu, reading, err) : 0;
	cpu->is_measured &= reading->cause != READING_STOP;
	return result;
}

/* Since Linux 6.16 a trigger that is throttled stops its whole group. */
static void take_throttle(struct run *run)
{
	run->throttled++;
	run->lower_bound_slots = (1U << run->slot_count) - 1;
}

static int take_item(struct perf_decoding *decoding, struct perf_cpu *cpu,
		     const struct perf_item *item, bool of_samples, struct error *err)
{
	const void *record = item->record.body.at - sizeof(struct perf_event_header);
	uint32_t type = item->record.type;

	if (type == OWN_READING || type == OWN_CEILING)
		return take_reading(decoding, cpu, record, err);
	if (!cpu->is_measured)
		return 0;
	if (type == PERF_RECORD_SAMPLE)
		return decoding->follower->sample(decoding, cpu, item, err);
	if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE)
		return decoding->follower->context_switch(decoding, cpu, item, err);
	if (type == OWN_LOSS)
		return decoding->follower->loss(decoding, cpu, record, of_samples, err);
	if (type == PERF_RECORD_THROTTLE)
		take_throttle(catalog_last_run(decoding->tracker->catalog));
	return 0;
}

/* False if the record is damaged. One that has no time of its own follows the one before it. */
static bool read_item(const struct perf_decoding *decoding, const struct lane *lane,
		      struct perf_item *item)
{
	const struct perf_event_header *header = (const void *)lane->at;
	const struct own_reading *reading = (const void *)header;
	const struct run *run = catalog_last_run(decoding->tracker->catalog);
	struct perf_fields *fields = &item->fields;

	if (header->size <= sizeof(*header) || header->size % sizeof(uint64_t) ||
	    header->size > lane->end - lane->at || lane->cpu == decoding->tracker->begin.cpu_count)
		return false;
	item->record = perf_format_record(header);
	if (!perf_fields_read(&decoding->attrs, &item->record, fields))
		return false;
	if (header->type == OWN_READING || header->type == OWN_CEILING) {
		if (header->size != sizeof(*reading) || reading->cause >= READING_CAUSE_COUNT)
			return false;
		fields->time_ns = header->type == OWN_READING ? reading->time_ns : TIME_UNKNOWN;
	}
	if (fields->time_ns == TIME_UNKNOWN)
		fields->time_ns = 0;
	if (header->type == PERF_RECORD_SAMPLE && fields->attr < PERF_SLOTS)
		return run->trigger_slots >> fields->attr & 1;
	return header->type != OWN_LOSS || header->size == sizeof(struct own_loss);
}

static int decode_lane(struct lane *lane, uint64_t limit_ns, bool of_samples, struct error *err)
{
	struct perf_decoding *decoding = lane->context;

	while (lane->at < lane->end) {
		struct perf_item item;

		if (!read_item(decoding, lane, &item))
			return fail(err, EBADMSG, "the buffer of CPU %u holds a damaged record",
				    lane->cpu);
		if (item.fields.time_ns > limit_ns) {
			lane->time_ns = item.fields.time_ns;
			break;
		}
		lane->at = item.record.body.end;
		if (take_item(decoding, &decoding->cpus.items[lane->cpu], &item, of_samples, err) <
		    0)
			return error_result(err);
	}
	return 0;
}

int perf_decode(struct lane *lane, uint64_t limit_ns, struct error *err)
{
	return decode_lane(lane, limit_ns, false, err);
}

int perf_decode_samples(struct lane *lane, uint64_t limit_ns, struct error *err)
{
	return decode_lane(lane, limit_ns, true, err);
}

uint64_t perf_decode_totals(const void *data, struct run *run)
{
	const struct perf_totals *totals = data;

	memcpy(run->totals, totals->values, run->slot_count * sizeof(run->totals[0]));
	run->invalid_slots |= totals->invalid_slots;
	return 0;
}
