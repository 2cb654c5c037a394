// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/event_writer.h"

#include "store/event_fields.h"
#include "util/alloc.h"

#define NO_CPU_YET INT32_MIN
#define PLACE_SHIFT (64 - __builtin_ctz(RECENT_COUNT)) /* leaves the top bits of a hash */

/* More than any event takes with its CPU's state, but for a tally's blocks. Texts are in the tables. */
#define MAX_EVENT_BYTES ((size_t)(3 * MAX_SLOTS + 24) * (MAX_VARINT_BYTES + 1))
#define MAX_BATCH_BYTES (BATCH_EVENTS * MAX_EVENT_BYTES + 2 * MAX_TALLY_BLOCKS * MAX_VARINT_BYTES)

#define TAG_OF_TYPE(type, tag) [EVENT_##type] = (tag),
static const uint8_t stored_tags[EVENT_TYPE_COUNT] = { STORED_EVENTS(TAG_OF_TYPE) };

void event_writer_fini(struct event_writer *writer)
{
	vec_fini(&writer->cpus);
	free(writer->bytes);
	free(writer->words);
}

static void begin_chunk(struct event_writer *writer)
{
	writer->bytes_end = writer->bytes;
	writer->ends = column_starts(writer->words);
	writer->chunk++;
	writer->cpu_number = NO_CPU_YET;
	writer->start_ns = writer->codec.time_ns;
	writer->codec = (struct chunk_codec){ .time_ns = writer->start_ns };
}

void event_writer_begin_run(struct event_writer *writer)
{
	writer->slot_count = catalog_last_run(writer->tables->catalog)->slot_count;
	writer->bytes = alloc_sparse(writer->bytes, CHUNK_TARGET_BYTES + MAX_BATCH_BYTES, 1);
	writer->words = alloc_sparse(writer->words, COLUMN_SLOTS + writer->slot_count,
				     COLUMN_ROWS * sizeof(uint32_t));
	/* With many slots a chunk has fewer events, so that their words stay within 2 MB. */
	writer->last_time = column_starts(writer->words).time - BATCH_EVENTS +
			    MIN(COLUMN_ROWS, CHUNK_TARGET_BYTES / 2 / (1 + writer->slot_count));
	writer->cpus.count = 0;
	begin_chunk(writer);
}

void event_writer_end_chunk(struct event_writer *writer, struct chunk_body *body)
{
	size_t size = writer->bytes_end - writer->bytes;

	if (size)
		columns_put(writer->words, &writer->ends, writer->slot_count, writer->start_ns,
			    body);
	vec_append(&body->bytes, writer->bytes, size);
	begin_chunk(writer);
}

/* What the encoding of a batch keeps in registers, in place of the writer's own fields. */
struct encoder {
	struct event_writer *writer;
	struct cpu_writer *cpu;
	uint64_t time_ns;
	uint32_t *time; /* the next row of COLUMN_TIMES */
	uint32_t *window; /* and of COLUMN_WINDOWS */
	size_t slot_count;
};

static in_line struct encoder encoder_begin(struct event_writer *writer, size_t slot_count)
{
	return (struct encoder){ writer,
				 writer->cpu,
				 writer->codec.time_ns,
				 writer->ends.time,
				 writer->ends.window,
				 slot_count };
}

static in_line void encoder_end(const struct encoder *encoder, uint8_t *out)
{
	struct event_writer *writer = encoder->writer;

	writer->bytes_end = out;
	writer->codec.time_ns = encoder->time_ns;
	writer->ends.time = encoder->time;
	writer->ends.window = encoder->window;
}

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

static in_line uint8_t *encode_word(uint8_t *out, uint64_t number, uint32_t *word)
{
	*word = number;
	if (likely(number < WORD_GOES_ON))
		return out;
	*word |= WORD_GOES_ON;
	return encode_varint(out, number >> WORD_BITS);
}

static out_of_line uint8_t *encode_cpu_state(uint8_t *out, struct event_writer *writer,
					     struct cpu_writer *state)
{
	struct cpu_codec *cpu = &state->codec;
	uint8_t *body = out + 1 + MAX_VARINT_BYTES, *end;

	if (!state->chunk)
		cpu->thread = thread_key(PID_UNKNOWN, PID_UNKNOWN);
	state->chunk = writer->chunk;
	cpu->sp = 0;
	end = encode_varint(encode_varint(body, thread_to_file(cpu->thread)), cpu->role);
	end = encode_varint(end, table_writer_string(writer->tables, cpu->domain));
	end = encode_varint(end, cpu->reading_ns);
	for (uint32_t slot = 0; slot < writer->slot_count; slot++)
		end = encode_varint(end, state->values[slot]);
	if (cpu->context)
		end = encode_varint(end, table_writer_string(writer->tables, cpu->context));
	*out = RECORD_CPU_STATE;
	return encode_sized(out + 1, body, end);
}

static in_line uint8_t *encode_cpu(uint8_t *out, struct encoder *encoder, int32_t number)
{
	struct event_writer *writer = encoder->writer;
	size_t size = sizeof(struct cpu_writer) + encoder->slot_count * sizeof(uint64_t);
	size_t place = (uint32_t)(number + 1) * size;

	if (unlikely(place >= writer->cpus.count))
		vec_extend(&writer->cpus, place + size);
	writer->cpu_number = number;
	writer->cpu = encoder->cpu = (struct cpu_writer *)(writer->cpus.items + place);
	*writer->ends.cpu++ = number + 1;
	*out++ = TAG_CPU_CHANGE;
	return likely(encoder->cpu->chunk == writer->chunk) ?
		       out :
		       encode_cpu_state(out, writer, encoder->cpu);
}

static in_line uint8_t *encode_reading(uint8_t *out, struct encoder *encoder,
				       const uint64_t *reading)
{
	struct cpu_writer *cpu = encoder->cpu;
	uint32_t *word = encoder->window++;

	*word = encoder->time_ns - cpu->codec.reading_ns;
	cpu->codec.reading_ns = encoder->time_ns;
#pragma GCC unroll 2
	for (size_t slot = 0; slot < encoder->slot_count; slot++) {
		uint64_t value = reading[slot], rise = value - cpu->values[slot];

		cpu->values[slot] = value;
		out = encode_word(out, rise, word += COLUMN_ROWS);
	}
	return out;
}

static in_line uint8_t *encode_stack(uint8_t *out, struct event_writer *writer,
				     const struct event *event)
{
	const struct call_stack *stack = &event->stack;
	const struct code *code = &writer->tables->catalog->code;
	const struct frame *leaf = &code->frames.items[code_leaf(code, stack->id)];
	uint64_t base = leaf->kind == FRAME_NAME ? 0 : stack->pc - leaf->offset;
	uint64_t quality = stack->end | stack->last_method << 8 | stack->worst_method << 16;
	uint64_t id = table_writer_stack(writer->tables, stack->id);
	uint64_t highest = writer->codec.highest_stack;
	uint32_t *row = writer->ends.stack++;

	/* Most stacks of a large program are new, and so come just after the highest. */
	writer->codec.highest_stack = MAX(highest, id);
	out = encode_word(out, id > highest ? 2 * (id - highest) - 1 : 2 * id, row);
	out = encode_recent(out, &writer->codec.qualities, quality, event->time_ns);
	out = encode_recent(out, &writer->codec.bases, base, event->time_ns);
	out = encode_word(out, zigzag(stack->sp - writer->cpu->codec.sp), row + COLUMN_ROWS);
	writer->cpu->codec.sp = stack->sp;
	return out;
}

/* Few events but samples have one, so for the others it stays out of their loop. */
static out_of_line uint8_t *encode_rare_stack(uint8_t *out, struct event_writer *writer,
					      const struct event *event)
{
	return encode_stack(out, writer, event);
}

/* The fields that every event has. */
static in_line uint8_t *encode_head(uint8_t *out, struct encoder *encoder,
				    const struct event *event, uint8_t tag)
{
	uint64_t thread = thread_key(event->pid, event->tid), before_ns = encoder->time_ns;
	bool is_sample = tag == stored_tags[EVENT_SAMPLE];
	uint8_t *first = out;

	encoder->time_ns = event->time_ns;
	out = encode_word(out + 1, encoder->time_ns - before_ns, encoder->time++);
	if (thread != encoder->cpu->codec.thread) {
		tag |= TAG_THREAD;
		out = encode_thread(out, encoder->writer, thread, encoder->time_ns);
	}
	if (event->reading) {
		tag |= TAG_READING;
		out = encode_reading(out, encoder, event->reading);
	}
	if (event->stack.id) {
		tag |= TAG_STACK;
		out = is_sample ? encode_stack(out, encoder->writer, event) :
				  encode_rare_stack(out, encoder->writer, event);
	}
	*first = TAG_EVENT | tag;
	return out;
}

static in_line uint8_t *encode_switch(uint8_t *out, struct encoder *encoder,
				      const struct event *event)
{
	const struct context_switch *change = &event->context_switch;

	out = encode_head(out, encoder, event, stored_tags[EVENT_SWITCH]);
	cpu_codec_switch(&encoder->cpu->codec, change);
	out = encode_thread(out, encoder->writer, encoder->cpu->codec.thread, encoder->time_ns);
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

	encoder->cpu->codec.context = event->context.name;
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

static in_line uint8_t *encode_region(uint8_t *out, struct encoder *encoder,
				      const struct event *event)
{
	out = encode_head(out, encoder, event, stored_tags[EVENT_REGION]);
	out = encode_varint(out, table_writer_string(encoder->writer->tables, event->region.name));
	*out = event->region.restated;
	return out + 1;
}

#define TWO_BYTE_LIMIT (1 << 14)

/* A @number below that as a varint of two bytes, even if one would do. */
static in_line uint64_t two_bytes(uint64_t number)
{
	return number + (number & ~0x7fULL) + 0x80;
}

/*
 * A context or a region in a series has a fixed size, so that one store writes it. Each of these
 * gives its bytes, the first lowest; or 0 if it does not fit, or the file lacks its name.
 */
#define SERIES_CONTEXT_BYTES 5
#define SERIES_REGION_BYTES 4

static in_line uint64_t series_context(const struct event *event, const struct written_table *names)
{
	uint64_t id = written_id(names, event->context.name);
	/* One test then covers both fields: a single border, with an entry or none. */
	uint64_t entries =
		pair_key(event->context.borders, event->context.entries) - pair_key(1, 0);
	uint64_t number = id * CONTEXT_FORMS + CONTEXT_RETURNED + entries;

	if (entries > 1 || id - 1 >= TWO_BYTE_LIMIT / CONTEXT_FORMS - 1)
		return 0;
	return (TAG_EVENT | TAG_READING | TAG_EXTENSION | stored_tags[EVENT_CONTEXT] << 8 |
		2 << 16) +
	       (two_bytes(number) << 24);
}

static in_line uint64_t series_region(const struct event *event, const struct written_table *names)
{
	uint64_t id = written_id(names, event->region.name);

	if ((!id && event->region.name) || id >= TWO_BYTE_LIMIT || event->region.restated)
		return 0;
	return (TAG_EVENT | TAG_READING | stored_tags[EVENT_REGION]) + (two_bytes(id) << 8);
}

/*
 * Contexts and regions come in long series from the CPU's own thread, as in a loop of system calls.
 * Encode those from *@next on that need nothing unusual, with the CPU's state in registers, and move
 * *@next past them. The event before them was of the same type and CPU, and had a reading.
 */
static in_line uint8_t *encode_series(uint8_t *out, struct encoder *encoder, enum event_type type,
				      const struct event **next, const struct event *end)
{
	const struct written_table strings = encoder->writer->tables->tables[TABLE_STRINGS];
	const struct event *event = *next;
	const uint64_t thread = encoder->cpu->codec.thread, *before = event[-1].reading;
	const int32_t cpu = event[-1].cpu;
	uint32_t *times = encoder->time, *windows = encoder->window;
	uint64_t time_ns = encoder->time_ns;
	size_t row = 0;

	for (; event < end && event->type == type && event->cpu == cpu; event++, row++) {
		uint64_t bytes = type == EVENT_CONTEXT ? series_context(event, &strings) :
							 series_region(event, &strings);
		uint64_t now_ns = event->time_ns, bits = now_ns - time_ns;
		const uint64_t *reading = event->reading;

		if (!bytes || thread_key(event->pid, event->tid) != thread || !reading ||
		    event->stack.id)
			break;
#pragma GCC unroll 2
		for (size_t slot = 0; slot < encoder->slot_count; slot++) {
			uint64_t rise = reading[slot] - before[slot];

			(windows + (1 + slot) * COLUMN_ROWS)[row] = rise;
			bits |= rise;
		}
		if (bits >= WORD_GOES_ON)
			break;
		times[row] = windows[row] = now_ns - time_ns;
		before = reading;
		time_ns = now_ns;
		bytes = htole64(bytes);
		memcpy(out, &bytes, sizeof(bytes));
		out += type == EVENT_CONTEXT ? SERIES_CONTEXT_BYTES : SERIES_REGION_BYTES;
	}
	for (size_t slot = 0; slot < encoder->slot_count; slot++)
		encoder->cpu->values[slot] = before[slot];
	encoder->cpu->codec.reading_ns = encoder->time_ns = time_ns;
	if (type == EVENT_CONTEXT)
		encoder->cpu->codec.context = event[-1].context.name;
	encoder->time += row;
	encoder->window += row;
	*next = event;
	return out;
}

static in_line uint8_t *encode_frequent(uint8_t *out, struct encoder *encoder, enum event_type type,
					const struct event *event)
{
	if (type == EVENT_CONTEXT)
		return encode_context(out, encoder, event);
	if (type == EVENT_REGION)
		return encode_region(out, encoder, event);
	if (type == EVENT_SWITCH)
		return event->type == EVENT_SWITCH ?
			       encode_switch(out, encoder, event) :
			       encode_head(out, encoder, event, stored_tags[EVENT_WAKEUP]);
	out = encode_head(out, encoder, event, stored_tags[EVENT_SAMPLE]);
	*out = event->reading ? event->sample.trigger_slot : 0;
	return out + 1;
}

/*
 * Each frequent @type of event has a loop of its own, which then fits in registers; wake-ups go with
 * switches. It puts @event and those after it that are of its type, and returns the first that is not.
 */
static in_line const struct event *put_frequent(struct event_writer *writer, enum event_type type,
						size_t slot_count, const struct event *event,
						const struct event *end)
{
	struct encoder encoder = encoder_begin(writer, slot_count);
	uint8_t *out = writer->bytes_end;

	do {
		if (event->cpu != writer->cpu_number)
			out = encode_cpu(out, &encoder, event->cpu);
		out = encode_frequent(out, &encoder, type, event++);
		if ((type == EVENT_CONTEXT || type == EVENT_REGION) && event[-1].reading)
			out = encode_series(out, &encoder, type, &event, end);
	} while (event < end &&
		 (event->type == type || (type == EVENT_SWITCH && event->type == EVENT_WAKEUP)));
	encoder_end(&encoder, out);
	return event;
}

/* One or two counters are usual, and a constant lets the compiler unroll their loop. */
#define DEFINE_PUT(name, type)                                                                     \
	static out_of_line const struct event *name(                                               \
		struct event_writer *writer, const struct event *event, const struct event *end)   \
	{                                                                                          \
		if (writer->slot_count == 2)                                                       \
			return put_frequent(writer, type, 2, event, end);                          \
		if (writer->slot_count == 1)                                                       \
			return put_frequent(writer, type, 1, event, end);                          \
		return put_frequent(writer, type, writer->slot_count, event, end);                 \
	}

DEFINE_PUT(put_samples, EVENT_SAMPLE)
DEFINE_PUT(put_switches, EVENT_SWITCH)
DEFINE_PUT(put_contexts, EVENT_CONTEXT)
DEFINE_PUT(put_regions, EVENT_REGION)

static out_of_line const struct event *put_other(struct event_writer *writer,
						 const struct event *event)
{
	struct encoder encoder = encoder_begin(writer, writer->slot_count);
	uint8_t *out = writer->bytes_end, tag = stored_tags[event->type];

	if (!tag)
		return event + 1;
	if (event->cpu != writer->cpu_number)
		out = encode_cpu(out, &encoder, event->cpu);
	out = encode_head(out, &encoder, event, tag > TAG_TYPE_MASK ? TAG_EXTENSION : tag);
	if (event->type == EVENT_FORK)
		out = encode_thread(out, writer,
				    thread_key(event->fork.parent_pid, event->fork.parent_tid),
				    event->time_ns);
	else
		out = event_fields_encode(out, writer->tables, writer->slot_count, tag, event);
	cpu_codec_follow(&encoder.cpu->codec, event);
	encoder_end(&encoder, out);
	return event + 1;
}

bool event_writer_put(struct event_writer *writer, const struct event *events, size_t count)
{
	for (const struct event *event = events, *end = events + count; event < end;) {
		if (event->type == EVENT_SAMPLE)
			event = put_samples(writer, event, end);
		else if (event->type == EVENT_SWITCH || event->type == EVENT_WAKEUP)
			event = put_switches(writer, event, end);
		else if (event->type == EVENT_CONTEXT)
			event = put_contexts(writer, event, end);
		else if (event->type == EVENT_REGION)
			event = put_regions(writer, event, end);
		else
			event = put_other(writer, event);
	}
	return writer->bytes_end <= writer->bytes + CHUNK_TARGET_BYTES &&
	       writer->ends.time <= writer->last_time;
}
