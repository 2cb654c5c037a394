// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/event_writer.h"

#define NO_CPU_YET INT32_MIN

/* More than any event takes. Its texts are in the tables. */
#define MAX_EVENT_BYTES ((size_t)(MAX_SLOTS + 16) * (MAX_VARINT_BYTES + 1))

#define TAG_OF_TYPE(type, tag) [EVENT_##type] = (tag),
static const uint8_t stored_tags[EVENT_TYPE_COUNT] = { STORED_EVENTS(TAG_OF_TYPE) };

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

static void put_cpu_state(struct event_writer *writer, struct cpu_writer *state)
{
	struct cpu_codec *cpu = &state->codec;
	auto_vec byte_vec body = { 0 };

	if (!state->chunk)
		cpu->thread = thread_key(PID_UNKNOWN, PID_UNKNOWN);
	state->chunk = writer->chunk;
	cpu->sp = 0;
	put_varint(&body, cpu->thread);
	put_varint(&body, cpu->role);
	put_varint(&body, table_writer_string(writer->tables, cpu->domain));
	put_varint(&body, cpu->reading_ns);
	for (uint32_t slot = 0; slot < writer->slot_count; slot++)
		put_varint(&body, cpu->values[slot]);
	put_record(&writer->pending, RECORD_CPU_STATE, &body);
}

static void change_cpu(struct event_writer *writer, int32_t cpu)
{
	struct cpu_writer *state = vec_slot(&writer->cpus, cpu + 1);

	writer->cpu_number = cpu;
	writer->cpu = &state->codec;
	vec_push(&writer->pending, TAG_CPU_CHANGE);
	put_varint(&writer->pending, cpu + 1);
	if (state->chunk != writer->chunk)
		put_cpu_state(writer, state);
}

/* Each encode function writes at @out, which has room, and returns the end of what it wrote. */

static out_of_line uint8_t *encode_unusual(uint8_t *out, struct recent *recent, uint64_t value,
					   uint64_t time_ns)
{
	/* With one place each, two values that share it would push each other out for ever. */
	size_t place = value * HASH_MULTIPLIER >> 57;
	size_t other = (value * HASH_MULTIPLIER >> 32) * HASH_MULTIPLIER >> 57;

	if (recent->values[other] == value) {
		*out++ = other;
		return out;
	}
	/* The time serves as the toss of a coin. */
	if (recent->values[place] && time_ns * HASH_MULTIPLIER >> 63)
		place = other;
	recent->values[place] = value;
	*out++ = place | RECENT_NEW;
	return encode_varint(out, value);
}

static in_line uint8_t *encode_recent(uint8_t *out, struct recent *recent, uint64_t value,
				      const struct event *event)
{
	size_t place = value * HASH_MULTIPLIER >> 57;

	_Static_assert(RECENT_COUNT == 1 << (64 - 57), "the hash must cover the table");
	if (unlikely(recent->values[place] != value))
		return encode_unusual(out, recent, value, event->time_ns);
	*out = place;
	return out + 1;
}

static in_line uint8_t *encode_reading(uint8_t *out, const struct event_writer *writer,
				       struct cpu_codec *cpu, const struct event *event)
{
	const uint64_t *reading = event->reading, clock_slots = writer->clock_slots;

	for (size_t slot = 0, count = writer->slot_count; slot < count; slot++) {
		uint64_t value = reading[slot], step = value - cpu->values[slot];

		cpu->values[slot] = value;
		if (unlikely(clock_slots >> slot & 1))
			step = zigzag(step - (event->time_ns - cpu->reading_ns));
		out = encode_varint(out, step);
	}
	cpu->reading_ns = event->time_ns;
	return out;
}

static out_of_line uint8_t *encode_stack(uint8_t *out, struct event_writer *writer,
					 const struct event *event)
{
	const struct call_stack *stack = &event->stack;
	const struct code *code = &writer->tables->catalog->code;
	const struct frame *leaf = &code->frames.items[code_leaf(code, stack->id)];
	uint64_t base = leaf->kind == FRAME_NAME ? 0 : stack->pc - leaf->offset;

	out = encode_varint(out, table_writer_stack(writer->tables, stack->id));
	out = encode_recent(out, &writer->codec.qualities,
			    stack->end | stack->last_method << 8 | stack->worst_method << 16,
			    event);
	out = encode_recent(out, &writer->codec.bases, base, event);
	out = encode_varint(out, zigzag(stack->sp - writer->cpu->sp));
	writer->cpu->sp = stack->sp;
	return out;
}

/* The fields that every event has. For an extension they end with its number and a blank length. */
static in_line uint8_t *encode_head(uint8_t *out, struct event_writer *writer,
				    struct cpu_codec *cpu, const struct event *event,
				    unsigned int tag)
{
	uint64_t thread = thread_key(event->pid, event->tid);
	uint64_t step_ns = event->time_ns - writer->codec.time_ns;
	uint8_t *first = out;

	writer->codec.time_ns = event->time_ns;
	*first = TAG_EVENT | (tag > TAG_TYPE_MASK ? TAG_EXTENSION : tag);
	out = encode_varint(out + 1, zigzag(step_ns));
	if (thread != cpu->thread) {
		*first |= TAG_THREAD;
		out = encode_recent(out, &writer->codec.threads, thread, event);
	}
	if (event->reading) {
		*first |= TAG_READING;
		out = encode_reading(out, writer, cpu, event);
	}
	if (unlikely(event->stack.id)) {
		*first |= TAG_STACK;
		out = encode_stack(out, writer, event);
	}
	return tag > TAG_TYPE_MASK ? encode_varint(out, tag) + 1 : out;
}

static in_line uint8_t *encode_switch(uint8_t *out, struct event_writer *writer,
				      struct cpu_codec *cpu, const struct event *event)
{
	const struct context_switch *change = &event->context_switch;

	out = encode_head(out, writer, cpu, event, stored_tags[EVENT_SWITCH]);
	cpu_codec_switch(cpu, change);
	out = encode_recent(out, &writer->codec.threads, cpu->thread, event);
	*out = change->next_role | change->reason << 2;
	return out + 1;
}

static uint8_t *encode_string(uint8_t *out, struct event_writer *writer, uint32_t string)
{
	return encode_varint(out, table_writer_string(writer->tables, string));
}

static uint8_t *encode_text(uint8_t *out, struct event_writer *writer, const char *text)
{
	return encode_string(out, writer, catalog_string(writer->tables->catalog, text));
}

static uint8_t *encode_mapping(uint8_t *out, struct event_writer *writer, const struct mapping *map)
{
	out = encode_varint(out, table_writer_binary(writer->tables, map->binary));
	out = encode_varint(out, map->start);
	out = encode_varint(out, map->end - map->start);
	return encode_varint(out, map->file_offset);
}

/* The fields of the event's own type. */
static uint8_t *encode_body(uint8_t *out, struct event_writer *writer, const struct event *event)
{
	switch (event->type) {
	case EVENT_SAMPLE:
		return encode_varint(out, event->reading ? event->sample.trigger_slot : 0);
	case EVENT_READING:
		return encode_varint(out, event->cause);
	case EVENT_CURRENT:
		return encode_varint(out, event->role);
	case EVENT_DOMAIN:
		return encode_string(out, writer, event->domain);
	case EVENT_REGION:
		out = encode_string(out, writer, event->region.name);
		return encode_varint(out, event->region.restated);
	case EVENT_MAP:
		return encode_mapping(out, writer, &event->map);
	case EVENT_KERNEL_SYMBOL:
		return encode_text(encode_mapping(out, writer, &event->map), writer,
				   event->map.path);
	case EVENT_FORK:
		return encode_recent(out, &writer->codec.threads,
				     thread_key(event->fork.parent_pid, event->fork.parent_tid),
				     event);
	case EVENT_EXEC:
		out = encode_string(out, writer, event->exec.comm);
		return encode_varint(
			out, event->exec.old_tid == event->tid ? 0 : (uint32_t)event->exec.old_tid);
	case EVENT_RENAME:
		return encode_string(out, writer, event->comm);
	case EVENT_LOSS:
		return encode_varint(out, event->lost_records);
	case EVENT_NAMED:
		return encode_text(encode_text(out, writer, event->named.name), writer,
				   event->named.detail);
	default:
		return out;
	}
}

static out_of_line uint8_t *encode_other(uint8_t *out, struct event_writer *writer,
					 const struct event *event)
{
	unsigned int tag = stored_tags[event->type];
	uint8_t *body = encode_head(out, writer, writer->cpu, event, tag);

	out = encode_body(body, writer, event);
	/* Every extension so far is under 128 bytes, so its length takes one. */
	if (tag > TAG_TYPE_MASK)
		body[-1] = out - body;
	cpu_codec_follow(writer->cpu, event);
	return out;
}

void event_writer_put(struct event_writer *writer, const struct event *events, size_t count)
{
	const struct event *event = events, *end = events + count;
	byte_vec *pending = &writer->pending;

	/* An event that is not stored is alone in its batch. */
	while (event < end && stored_tags[event->type]) {
		int32_t number = event->cpu;
		struct cpu_codec *cpu;
		uint8_t *out;

		if (number != writer->cpu_number)
			change_cpu(writer, number);
		cpu = writer->cpu;
		vec_reserve(pending, pending->count + count * MAX_EVENT_BYTES);
		out = pending->items + pending->count;
		/* Switches and wake-ups far outnumber the rest, so their code is in line. */
		do {
			if (event->type == EVENT_SWITCH)
				out = encode_switch(out, writer, cpu, event);
			else if (event->type == EVENT_WAKEUP)
				out = encode_head(out, writer, cpu, event,
						  stored_tags[EVENT_WAKEUP]);
			else
				out = encode_other(out, writer, event);
		} while (++event < end && event->cpu == number);
		pending->count = out - pending->items;
	}
}
