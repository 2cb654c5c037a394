// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/event_writer.h"

#include "store/burst.h"

#define SHORTEST_BURST 8 /* fewer contexts compress better one by one */
#define NO_CPU_YET INT32_MIN
#define PLACE_SHIFT (64 - __builtin_ctz(RECENT_COUNT)) /* leaves the top bits of a hash */

/* More than any event takes, but for a tally's blocks. Its texts are in the tables. */
#define MAX_EVENT_BYTES ((size_t)(2 * MAX_SLOTS + 16) * (MAX_VARINT_BYTES + 1))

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
	put_varint(&body, thread_to_file(cpu->thread));
	put_varint(&body, cpu->role);
	put_varint(&body, table_writer_string(writer->tables, cpu->domain));
	put_varint(&body, cpu->reading_ns);
	for (uint32_t slot = 0; slot < writer->slot_count; slot++)
		put_varint(&body, cpu->values[slot]);
	if (cpu->context)
		put_varint(&body, table_writer_string(writer->tables, cpu->context));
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

/* What the encoding of a CPU's events keeps in registers. A copy of the writer's own fields. */
struct encoder {
	struct event_writer *writer;
	struct cpu_codec *cpu;
	uint64_t time_ns;
	size_t slot_count;
	uint64_t clock_slots;
};

/* Each encode function writes at @out, which has room, and returns the end of what it wrote. */

/*
 * A value has two places in its table of recent ones, since two values that shared a single place
 * would push each other out for ever. This is for a @value that is not at its first @place. The
 * file has it as @number.
 */
static out_of_line uint8_t *encode_unusual(uint8_t *out, struct recent *recent, size_t place,
					   uint64_t value, uint64_t number, uint64_t time_ns)
{
	size_t other = (value * HASH_MULTIPLIER >> 32) * HASH_MULTIPLIER >> PLACE_SHIFT;

	if (recent->values[other] == value) {
		*out++ = other;
		return out;
	}
	/* The time serves as the toss of a coin. */
	if (recent->values[place] && time_ns * HASH_MULTIPLIER >> 63)
		place = other;
	recent->values[place] = value;
	*out++ = place | RECENT_NEW;
	return encode_varint(out, number);
}

static in_line uint8_t *encode_recent(uint8_t *out, struct recent *recent, uint64_t value,
				      uint64_t time_ns)
{
	size_t place = value * HASH_MULTIPLIER >> PLACE_SHIFT;

	if (unlikely(recent->values[place] != value))
		return encode_unusual(out, recent, place, value, value, time_ns);
	*out = place;
	return out + 1;
}

/* The same, with a cheaper first place: the tid's low bits, and whether the pid is unknown. */
static in_line uint8_t *encode_thread(uint8_t *out, struct event_writer *writer, uint64_t thread,
				      uint64_t time_ns)
{
	struct recent *recent = &writer->codec.threads;
	size_t place = (thread >> 31) % RECENT_COUNT;

	if (unlikely(recent->values[place] != thread))
		return encode_unusual(out, recent, place, thread, thread_to_file(thread), time_ns);
	*out = place;
	return out + 1;
}

static in_line uint8_t *encode_reading(uint8_t *out, const struct encoder *encoder,
				       const uint64_t *reading)
{
	struct cpu_codec *cpu = encoder->cpu;
	size_t slot = 0;

	/* A run that has readings has at least one slot. */
	do {
		uint64_t value = reading[slot], step = value - cpu->values[slot];

		cpu->values[slot] = value;
		if (unlikely(encoder->clock_slots) && encoder->clock_slots >> slot & 1)
			step = zigzag(step - (encoder->time_ns - cpu->reading_ns));
		out = encode_varint(out, step);
	} while (++slot < encoder->slot_count);
	cpu->reading_ns = encoder->time_ns;
	return out;
}

static out_of_line uint8_t *encode_stack(uint8_t *out, struct event_writer *writer,
					 const struct event *event)
{
	const struct call_stack *stack = &event->stack;
	const struct code *code = &writer->tables->catalog->code;
	const struct frame *leaf = &code->frames.items[code_leaf(code, stack->id)];
	uint64_t base = leaf->kind == FRAME_NAME ? 0 : stack->pc - leaf->offset;
	uint64_t quality = stack->end | stack->last_method << 8 | stack->worst_method << 16;

	out = encode_varint(out, table_writer_stack(writer->tables, stack->id));
	out = encode_recent(out, &writer->codec.qualities, quality, event->time_ns);
	out = encode_recent(out, &writer->codec.bases, base, event->time_ns);
	out = encode_varint(out, zigzag(stack->sp - writer->cpu->sp));
	writer->cpu->sp = stack->sp;
	return out;
}

/* The fields that every event has. */
static in_line uint8_t *encode_head(uint8_t *out, struct encoder *encoder,
				    const struct event *event, uint8_t tag)
{
	uint64_t thread = thread_key(event->pid, event->tid), before_ns = encoder->time_ns;
	uint8_t *first = out;

	encoder->time_ns = event->time_ns;
	out = encode_varint(out + 1, zigzag(encoder->time_ns - before_ns));
	if (thread != encoder->cpu->thread) {
		tag |= TAG_THREAD;
		out = encode_thread(out, encoder->writer, thread, encoder->time_ns);
	}
	if (event->reading) {
		tag |= TAG_READING;
		out = encode_reading(out, encoder, event->reading);
	}
	if (unlikely(event->stack.id)) {
		tag |= TAG_STACK;
		out = encode_stack(out, encoder->writer, event);
	}
	*first = TAG_EVENT | tag;
	return out;
}

static in_line uint8_t *encode_switch(uint8_t *out, struct encoder *encoder,
				      const struct event *event)
{
	const struct context_switch *change = &event->context_switch;

	out = encode_head(out, encoder, event, stored_tags[EVENT_SWITCH]);
	cpu_codec_switch(encoder->cpu, change);
	out = encode_thread(out, encoder->writer, encoder->cpu->thread, encoder->time_ns);
	*out = change->next_role + 4 * change->reason;
	return out + 1;
}

/* An extension, whose body is so short that its length takes one byte. */
static in_line uint8_t *encode_context(uint8_t *out, struct encoder *encoder,
				       const struct event *event)
{
	uint32_t entries = event->context.entries, borders = event->context.borders;
	uint64_t name = table_writer_string(encoder->writer->tables, event->context.name);
	uint8_t *body = encode_head(out, encoder, event, TAG_EXTENSION) + 2;

	encoder->cpu->context = event->context.name;
	if (likely(borders <= 1 && entries <= borders)) {
		out = encode_varint(body, name * CONTEXT_FORMS + borders + entries);
	} else {
		out = encode_varint(body, name * CONTEXT_FORMS + CONTEXT_SUMMED);
		out = encode_varint(encode_varint(out, entries), borders);
	}
	body[-2] = stored_tags[EVENT_CONTEXT];
	body[-1] = out - body;
	return out;
}

/* Encode one or more contexts from *@next on, and leave it at the last. */
static out_of_line uint8_t *encode_contexts(uint8_t *out, struct encoder encoder,
					    const struct event **next, const struct event *end)
{
	const struct event *event = *next;
	struct burst burst;

	burst.count = 0;
	if (end - event >= SHORTEST_BURST)
		burst_gather(event, end, &encoder.writer->tables->tables[TABLE_STRINGS],
			     encoder.slot_count, &burst);
	*next += MAX(burst.count, 1) - 1;
	if (burst.count < SHORTEST_BURST) {
		for (; event <= *next; event++)
			out = encode_context(out, &encoder, event);
		return out;
	}
	out = encode_head(out, &encoder, *next, TAG_EXTENSION);
	encoder.cpu->context = (*next)->context.name;
	return burst_encode(encode_varint(out, TAG_BURST), &burst, encoder.slot_count);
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

static uint8_t *encode_tally(uint8_t *out, struct event_writer *writer, const struct event *event)
{
	uint64_t before = 0;

	out = encode_string(out, writer, event->tally.domain);
	out = encode_string(out, writer, event->tally.region);
	out = encode_varint(out, event->tally.count);
	for (uint32_t i = 0; i < event->tally.count; i++) {
		uint64_t id = table_writer_stack(writer->tables, event->tally.blocks[i].block);

		out = encode_varint(out, zigzag(id - before));
		out = encode_varint(out, event->tally.blocks[i].executions);
		before = id;
	}
	return out;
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
	case EVENT_ASLEEP:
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
		return encode_thread(out, writer,
				     thread_key(event->fork.parent_pid, event->fork.parent_tid),
				     event->time_ns);
	case EVENT_EXEC:
		out = encode_string(out, writer, event->exec.comm);
		return encode_varint(
			out, event->exec.old_tid == event->tid ? 0 : (uint32_t)event->exec.old_tid);
	case EVENT_RENAME:
		return encode_string(out, writer, event->comm);
	case EVENT_LOSS:
		return encode_varint(out, event->lost_records);
	case EVENT_TURN:
		return encode_varint(out, event->set);
	case EVENT_STROBE:
		return encode_varint(out, event->is_blank);
	case EVENT_TALLY:
		return encode_tally(out, writer, event);
	case EVENT_METER:
		out = encode_varint(encode_varint(out, event->meter.index), event->meter.flags);
		return encode_varint(encode_varint(out, event->meter.count),
				     event->meter.measured_ns);
	case EVENT_OVERHEAD:
		for (uint32_t slot = 0; slot < writer->slot_count; slot++)
			out = encode_varint(out, event->overhead[slot]);
		return out;
	case EVENT_WAKER:
		return encode_string(out, writer, event->interrupt);
	case EVENT_WAIT:
	case EVENT_CONTEND:
	case EVENT_ACQUIRE:
		out = encode_string(encode_varint(out, event->wait.lock), writer,
				    event->wait.lock_name);
		return encode_string(encode_varint(out, event->wait.reason), writer,
				     event->wait.context);
	case EVENT_NAMED:
		return encode_text(encode_text(out, writer, event->named.name), writer,
				   event->named.detail);
	default:
		return out;
	}
}

static uint8_t *encode_extension(uint8_t *out, struct event_writer *writer,
				 const struct event *event)
{
	uint8_t *length = encode_varint(out, stored_tags[event->type]);
	uint8_t *body = length + MAX_VARINT_BYTES;
	size_t size = encode_body(body, writer, event) - body;

	return (uint8_t *)memmove(encode_varint(length, size), body, size) + size;
}

/* The encoder comes by value, so that the caller's stays in registers. */
static out_of_line uint8_t *encode_other(uint8_t *out, struct encoder encoder,
					 const struct event *event)
{
	uint8_t tag = stored_tags[event->type];

	out = encode_head(out, &encoder, event, tag > TAG_TYPE_MASK ? TAG_EXTENSION : tag);
	out = tag > TAG_TYPE_MASK ? encode_extension(out, encoder.writer, event) :
				    encode_body(out, encoder.writer, event);
	cpu_codec_follow(encoder.cpu, event);
	return out;
}

/* Put the events from @event on that are of the present CPU. Returns the first that is not. */
static const struct event *put_stretch(struct event_writer *writer, const struct event *event,
				       const struct event *end)
{
	struct encoder encoder = { writer, writer->cpu, writer->codec.time_ns, writer->slot_count,
				   writer->clock_slots };
	byte_vec *pending = &writer->pending;
	size_t blocks = unlikely(event->type == EVENT_TALLY) ? event->tally.count : 0;
	uint8_t *out;

	vec_reserve(pending, pending->count + (end - event) * MAX_EVENT_BYTES +
				     2 * blocks * MAX_VARINT_BYTES);
	out = pending->items + pending->count;
	/* Switches and wake-ups far outnumber the rest, so their code is in line. */
	for (int32_t cpu = event->cpu; event < end && event->cpu == cpu; event++) {
		if (event->type == EVENT_SWITCH) {
			out = encode_switch(out, &encoder, event);
		} else if (event->type == EVENT_WAKEUP) {
			out = encode_head(out, &encoder, event, stored_tags[EVENT_WAKEUP]);
		} else if (event->type == EVENT_CONTEXT) {
			const struct event *last = event;

			out = encode_contexts(out, encoder, &last, end);
			event = last;
			encoder.time_ns = event->time_ns;
		} else {
			out = encode_other(out, encoder, event);
			encoder.time_ns = event->time_ns;
		}
	}
	pending->count = out - pending->items;
	writer->codec.time_ns = encoder.time_ns;
	return event;
}

void event_writer_put(struct event_writer *writer, const struct event *events, size_t count)
{
	const struct event *event = events, *end = events + count;

	/* An event that is not stored is alone in its batch. */
	while (event < end && stored_tags[event->type]) {
		if (event->cpu != writer->cpu_number)
			change_cpu(writer, event->cpu);
		event = put_stretch(writer, event, end);
	}
}
