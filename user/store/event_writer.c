// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/event_writer.h"

/* More than any event takes, its texts aside. */
#define MAX_EVENT_BYTES ((MAX_SLOTS + 16) * (MAX_VARINT_BYTES + 1))

#define NO_CPU_YET INT32_MIN

void event_writer_fini(struct event_writer *writer)
{
	vec_fini(&writer->pending);
	vec_fini(&writer->cpus);
}

void event_writer_begin_run(struct event_writer *writer)
{
	const struct catalog *catalog = writer->tables->catalog;

	writer->slot_count = catalog_last_run(catalog)->slot_count;
	writer->clock_slots = clock_slots(catalog, catalog_last_run(catalog));
	writer->cpus.count = 0;
	event_writer_next_chunk(writer);
}

void event_writer_next_chunk(struct event_writer *writer)
{
	writer->pending.count = 0;
	writer->chunk++;
	writer->cpu_number = NO_CPU_YET;
	memset(&writer->codec, 0, sizeof(writer->codec));
}

static void put_cpu_state(struct event_writer *writer, struct cpu_codec *cpu)
{
	auto_vec byte_vec body = { 0 };

	if (!cpu->chunk)
		cpu->thread = thread_key(PID_UNKNOWN, PID_UNKNOWN);
	cpu->chunk = writer->chunk;
	cpu->sp = 0;
	put_varint(&body, cpu->thread);
	put_varint(&body, cpu->role);
	put_varint(&body, table_writer_string(writer->tables, cpu->domain));
	put_varint(&body, cpu->reading_ns);
	for (uint32_t slot = 0; slot < writer->slot_count; slot++)
		put_varint(&body, cpu->values[slot]);
	put_record(&writer->pending, RECORD_CPU_STATE, &body);
}

static void change_cpu(struct event_writer *writer, int32_t number)
{
	writer->cpu_number = number;
	writer->cpu = vec_slot(&writer->cpus, number + 1);
	vec_push(&writer->pending, TAG_CPU_CHANGE);
	put_varint(&writer->pending, number + 1);
	if (writer->cpu->chunk != writer->chunk)
		put_cpu_state(writer, writer->cpu);
}

static in_line uint8_t *encode_recent(uint8_t *out, struct recent *recent, uint64_t value)
{
	unsigned int place = value * 0x9e3779b97f4a7c15ULL >> 57;

	_Static_assert(RECENT_COUNT == 1 << (64 - 57), "the hash must cover the table");
	if (likely(recent->values[place] == value)) {
		*out = place;
		return out + 1;
	}
	recent->values[place] = value;
	*out = place | RECENT_NEW;
	return encode_varint(out + 1, value);
}

static in_line uint8_t *encode_reading(const struct event_writer *writer, uint8_t *out,
				       const struct event *event)
{
	struct cpu_codec *cpu = writer->cpu;
	uint64_t elapsed_ns = event->time_ns - cpu->reading_ns;
	unsigned int clocks = writer->clock_slots;
	const uint64_t *reading = event->reading;

	cpu->reading_ns = event->time_ns;
	for (size_t slot = 0, count = writer->slot_count; slot < count; slot++) {
		uint64_t step = reading[slot] - cpu->values[slot];

		cpu->values[slot] = reading[slot];
		if (unlikely(clocks) && clocks >> slot & 1)
			step = zigzag(step - elapsed_ns);
		out = encode_varint(out, step);
	}
	return out;
}

static uint8_t *encode_stack(struct event_writer *writer, uint8_t *out,
			     const struct call_stack *stack)
{
	const struct code *code = &writer->tables->catalog->code;
	const struct frame *leaf = &code->frames.items[code_leaf(code, stack->id)];
	uint64_t base = leaf->kind == FRAME_NAME ? 0 : stack->pc - leaf->offset;

	out = encode_varint(out, table_writer_stack(writer->tables, stack->id));
	out = encode_recent(out, &writer->codec.qualities,
			    stack->end | stack->last_method << 8 | stack->worst_method << 16);
	out = encode_recent(out, &writer->codec.bases, base);
	out = encode_varint(out, zigzag(stack->sp - writer->cpu->sp));
	writer->cpu->sp = stack->sp;
	return out;
}

static uint8_t *encode_string(struct event_writer *writer, uint8_t *out, uint32_t string)
{
	return encode_varint(out, table_writer_string(writer->tables, string));
}

static uint8_t *encode_details(struct event_writer *writer, uint8_t *out, const struct event *event)
{
	struct catalog *catalog = writer->tables->catalog;

	switch (event->type) {
	case EVENT_SAMPLE:
		return encode_varint(out, event->reading ? event->sample.trigger_slot : 0);
	case EVENT_READING:
		return encode_varint(out, event->cause);
	case EVENT_CURRENT:
		return encode_varint(out, event->role);
	case EVENT_DOMAIN:
		return encode_string(writer, out, event->domain);
	case EVENT_REGION:
		out = encode_string(writer, out, event->region.name);
		return encode_varint(out, event->region.restated);
	case EVENT_MAP:
		out = encode_varint(out, table_writer_binary(writer->tables, event->map.binary));
		out = encode_varint(out, event->map.start);
		out = encode_varint(out, event->map.end - event->map.start);
		return encode_varint(out, event->map.file_offset);
	case EVENT_FORK:
		return encode_recent(out, &writer->codec.threads,
				     thread_key(event->fork.parent_pid, event->fork.parent_tid));
	case EVENT_EXEC:
		out = encode_string(writer, out, event->exec.comm);
		return encode_varint(
			out, event->exec.old_tid == event->tid ? 0 : (uint32_t)event->exec.old_tid);
	case EVENT_RENAME:
		return encode_string(writer, out, event->comm);
	case EVENT_LOSS:
		return encode_varint(out, event->lost_records);
	case EVENT_NAMED:
		out = encode_string(writer, out, catalog_string(catalog, event->named.name));
		return encode_string(writer, out, catalog_string(catalog, event->named.detail));
	default:
		return out;
	}
}

/* The caller has made room. With constants for the last three, this compiles to little. */
static in_line void put_event(struct event_writer *writer, const struct event *event,
			      enum event_type type, bool has_reading, bool has_stack)
{
	uint8_t *start = writer->pending.items + writer->pending.count, *out;
	uint64_t thread = thread_key(event->pid, event->tid);
	uint64_t step_ns = event->time_ns - writer->codec.time_ns;
	bool names_thread = thread != writer->cpu->thread;

	writer->codec.time_ns = event->time_ns;
	*start = TAG_EVENT | type | (names_thread ? TAG_THREAD : 0) |
		 (has_reading ? TAG_READING : 0) | (has_stack ? TAG_STACK : 0);
	out = encode_varint(start + 1, zigzag(step_ns));
	if (names_thread)
		out = encode_recent(out, &writer->codec.threads, thread);
	if (has_reading)
		out = encode_reading(writer, out, event);
	if (has_stack)
		out = encode_stack(writer, out, &event->stack);
	if (type == EVENT_SWITCH) {
		uint64_t next = thread_key(event->swap.next_pid, event->swap.next_tid);
		uint8_t how = event->swap.next_role | event->swap.reason << 2;

		cpu_codec_switch(writer->cpu, event);
		out = encode_recent(out, &writer->codec.threads, next);
		*out++ = how;
	} else if (type != EVENT_WAKEUP) {
		out = encode_details(writer, out, event);
		cpu_codec_follow(writer->cpu, event);
	}
	writer->pending.count = out - writer->pending.items;
}

void event_writer_put(struct event_writer *writer, const struct event *event)
{
	if (event->cpu != writer->cpu_number)
		change_cpu(writer, event->cpu);
	vec_reserve(&writer->pending, writer->pending.count + MAX_EVENT_BYTES);
	put_event(writer, event, event->type, event->reading, event->stack.id);
	writer->room_until = MIN(writer->pending.capacity - MAX_EVENT_BYTES, CHUNK_TARGET_BYTES);
}

/* A busy machine yields far more of these two than of all the rest. */
static int take_shortcut(struct sink *sink, struct event *event, struct error *err)
{
	struct event_writer *writer = container_of(sink, struct event_writer, shortcut);
	bool fits = event->cpu == writer->cpu_number && writer->pending.count < writer->room_until;

	if (fits && event->type == EVENT_WAKEUP)
		put_event(writer, event, EVENT_WAKEUP, false, false);
	else if (fits && event->type == EVENT_SWITCH && event->reading && !event->stack.raw &&
		 !event->stack.id)
		put_event(writer, event, EVENT_SWITCH, true, false);
	else
		return sink_take(writer->long_way, event, err);
	return 0;
}

struct sink *event_writer_shortcut(struct event_writer *writer, struct sink *long_way)
{
	writer->shortcut.take = take_shortcut;
	writer->long_way = long_way;
	return &writer->shortcut;
}
