// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/event_reader.h"

#include "store/burst.h"

/* A tag that is not listed gives 0, which is no type that is stored. */
#define TYPE_OF_TAG(type, tag) [tag] = EVENT_##type,
static const uint8_t stored_types[] = { STORED_EVENTS(TYPE_OF_TAG) };

void event_reader_fini(struct event_reader *reader)
{
	sparse_fini(&reader->cpus);
	vec_fini(&reader->blocks);
	vec_fini(&reader->meters);
	columns_fini(&reader->columns);
}

/* The slots of @run that count nanoseconds. */
static uint64_t clock_slots(const struct catalog *catalog, const struct run *run)
{
	uint64_t slots = 0;

	for (uint32_t slot = 0; slot < run->slot_count; slot++)
		slots |= (uint64_t)catalog->counters.items[run->slot_counters[slot]].nanoseconds
			 << slot;
	return slots;
}

void event_reader_begin_run(struct event_reader *reader)
{
	const struct catalog *catalog = reader->tables->catalog;

	reader->slot_count = catalog_last_run(catalog)->slot_count;
	reader->clock_slots = clock_slots(catalog, catalog_last_run(catalog));
	sparse_clear(&reader->cpus);
	reader->gaps = 0;
}

static void change_cpu(struct event_reader *reader, int32_t number)
{
	reader->cpu_number = number;
	reader->cpu = sparse_slot(&reader->cpus, number + 1);
}

void event_reader_next_chunk(struct event_reader *reader)
{
	memset(&reader->codec, 0, sizeof(reader->codec));
	reader->meters.count = 0;
	reader->has_columns = false;
	change_cpu(reader, CPU_UNKNOWN);
}

void event_reader_columns(struct event_reader *reader, struct bytes *in)
{
	columns_get(in, reader->slot_count, &reader->columns);
	reader->has_columns = !in->overrun;
	reader->codec.time_ns = reader->columns.start_ns;
}

static struct event cpu_event(const struct event_reader *reader, enum event_type type)
{
	const struct cpu_codec *cpu = &reader->cpu->codec;
	struct event event = event_of(type);

	event.cpu = reader->cpu_number;
	event.pid = key_pid(cpu->thread);
	event.tid = key_tid(cpu->thread);
	event.time_ns = cpu->reading_ns;
	return event;
}

/* What the CPU counted during missing chunks is lost; from here on it has owners again. */
static int bridge_gap(struct event_reader *reader, bool was_started, struct error *err)
{
	static const uint64_t zeros[MAX_SLOTS];
	const struct cpu_codec *cpu = &reader->cpu->codec;
	struct event events[] = { cpu_event(reader, EVENT_READING), cpu_event(reader, EVENT_LOSS),
				  cpu_event(reader, EVENT_CURRENT), cpu_event(reader, EVENT_DOMAIN),
				  cpu_event(reader, EVENT_CONTEXT) };

	events[0].reading = zeros;
	events[0].cause = READING_START;
	events[2].reading = reader->cpu->values;
	events[2].role = cpu->role;
	events[3].domain = cpu->domain;
	events[4].context.name = cpu->context;
	for (size_t i = was_started; i < ARRAY_SIZE(events) - !cpu->context; i++) {
		if (batch_send(&reader->batch, &events[i], err) < 0)
			return error_result(err);
	}
	return 0;
}

int event_reader_restate(struct event_reader *reader, struct bytes *in, struct error *err)
{
	struct cpu_codec *cpu = &reader->cpu->codec;
	bool was_started = cpu->reading_ns, after_gap = reader->cpu->gaps != reader->gaps;

	reader->cpu->gaps = reader->gaps;
	cpu->sp = 0;
	cpu->thread = thread_from_file(bytes_varint(in));
	cpu->role = get_below(in, ROLE_IDLE + 1);
	cpu->domain = table_reader_string(reader->tables, in);
	cpu->reading_ns = bytes_varint(in);
	for (uint32_t slot = 0; slot < reader->slot_count; slot++)
		reader->cpu->values[slot] = bytes_varint(in);
	cpu->context = bytes_left(in) ? table_reader_string(reader->tables, in) : 0;
	if (after_gap && cpu->reading_ns && reader->cpu_number != CPU_UNKNOWN && !in->overrun)
		return bridge_gap(reader, was_started, err);
	return 0;
}

static inline uint64_t get_recent(struct bytes *in, struct recent *recent)
{
	uint8_t place = bytes_u8(in);

	if (unlikely(place & RECENT_NEW))
		recent->values[place & ~RECENT_NEW] = bytes_varint(in);
	return recent->values[place & ~RECENT_NEW];
}

/* Returns the column's next row; or NULL, with @in overrun. */
static in_line const uint32_t *take_row(struct column_cursor *column, struct bytes *in)
{
	if (likely(column->at < column->end))
		return column->at++;
	in->overrun = true;
	return NULL;
}

static in_line uint64_t number_of_word(uint32_t word, struct bytes *in)
{
	return likely(word < WORD_GOES_ON) ? word :
					     bytes_varint(in) << WORD_BITS | (word - WORD_GOES_ON);
}

static in_line uint64_t take_number(struct column_cursor *column, struct bytes *in)
{
	const uint32_t *row = take_row(column, in);

	return row ? number_of_word(*row, in) : 0;
}

static in_line void take_rises(struct event_reader *reader, struct bytes *in, uint32_t window,
			       uint64_t *reading)
{
	struct columns *columns = &reader->columns;
	const uint32_t *row = take_row(&columns->readings, in);
	uint64_t *values = reader->cpu->values;
	uint32_t word = 0;

	for (size_t slot = 0; row && slot < reader->slot_count; slot++) {
		struct predictor predictor = columns->predictors[slot];
		uint32_t basis = predictor.follows_slot ? word : window;

		word = row[slot * columns->reading_count];
		if (predictor.factor)
			word = unzigzag(word) + predict(predictor.factor, basis);
		reading[slot] = values[slot] += number_of_word(word, in);
	}
}

/* The same in a chunk without columns. */
static in_line void get_rises(struct event_reader *reader, struct bytes *in, uint64_t window_ns,
			      uint64_t *reading)
{
	uint64_t *values = reader->cpu->values;

	for (uint32_t slot = 0; slot < reader->slot_count; slot++) {
		uint64_t number = bytes_varint(in);

		reading[slot] = values[slot] +=
			reader->clock_slots >> slot & 1 ? unzigzag(number) + window_ns : number;
	}
}

static in_line void get_reading(struct event_reader *reader, struct bytes *in, bool has_columns,
				struct event *event)
{
	struct cpu_codec *cpu = &reader->cpu->codec;
	uint64_t *reading = &reader->readings[reader->batch.count * reader->slot_count];

	if (has_columns)
		take_rises(reader, in, event->time_ns - cpu->reading_ns, reading);
	else
		get_rises(reader, in, event->time_ns - cpu->reading_ns, reading);
	cpu->reading_ns = event->time_ns;
	event->reading = reading;
	in->overrun |= !reader->slot_count || event->cpu == CPU_UNKNOWN;
}

/* A later release may know more ways for a stack to end, and more methods. */
static uint8_t known_or_zero(uint8_t value, unsigned int count)
{
	return value < count ? value : 0;
}

static in_line uint64_t stack_of_number(struct chunk_codec *codec, uint64_t number)
{
	return number % 2 ? codec->highest_stack += number / 2 + 1 : number / 2;
}

static in_line void get_stack(struct event_reader *reader, struct bytes *in, bool has_columns,
			      struct call_stack *stack)
{
	const uint32_t *row = has_columns ? take_row(&reader->columns.stacks, in) : NULL;
	const struct code *code = &reader->tables->catalog->code;
	const struct frame *leaf;
	uint64_t id, quality, base;

	id = row ? stack_of_number(&reader->codec, number_of_word(*row, in)) : bytes_varint(in);
	stack->id = table_reader_stack(reader->tables, id, in);
	quality = get_recent(in, &reader->codec.qualities);
	base = get_recent(in, &reader->codec.bases);
	stack->end = known_or_zero(quality, END_COUNT);
	stack->last_method = known_or_zero(quality >> 8, METHOD_COUNT);
	stack->worst_method = known_or_zero(quality >> 16, METHOD_COUNT);
	stack->sp = reader->cpu->codec.sp += unzigzag(
		row ? number_of_word(row[reader->columns.stack_count], in) : bytes_varint(in));
	/* Only dump shows the PC, and finding the leaf costs two cache misses. */
	if (!reader->wants_pc)
		return;
	leaf = &code->frames.items[code_leaf(code, stack->id)];
	stack->pc = leaf->kind == FRAME_NAME ? 0 : base + leaf->offset;
}

static void get_switch(struct event_reader *reader, struct bytes *in, struct event *event)
{
	uint64_t next = thread_from_file(get_recent(in, &reader->codec.threads));
	uint8_t how = bytes_u8(in);

	event->context_switch.next_pid = key_pid(next);
	event->context_switch.next_tid = key_tid(next);
	event->context_switch.next_role = known_or_zero(how & 3, ROLE_IDLE + 1);
	event->context_switch.reason = known_or_zero(how >> 2, LEAVE_DEAD + 1);
}

static void get_mapping(struct event_reader *reader, struct bytes *in, struct mapping *map)
{
	const struct catalog *catalog = reader->tables->catalog;

	map->binary = table_reader_binary(reader->tables, in);
	map->start = bytes_varint(in);
	map->end = map->start + bytes_varint(in);
	map->file_offset = bytes_varint(in);
	map->path = catalog_text(catalog, catalog->code.binaries.items[map->binary].path);
	in->overrun |= !map->binary;
}

static void get_tally(struct event_reader *reader, struct bytes *in, struct event *event)
{
	const struct code *code = &reader->tables->catalog->code;
	struct block_count *blocks;
	uint64_t id = 0;

	event->tally.domain = table_reader_string(reader->tables, in);
	event->tally.region = table_reader_string(reader->tables, in);
	event->tally.count = get_below(in, MIN(bytes_left(in), MAX_TALLY_BLOCKS + 1));
	event->tally.blocks = blocks = vec_reserve(&reader->blocks, event->tally.count);
	for (uint32_t i = 0; i < event->tally.count; i++) {
		id += unzigzag(bytes_varint(in));
		blocks[i].block = table_reader_stack(reader->tables, id, in);
		blocks[i].executions = bytes_varint(in);
		in->overrun |= code->stacks.items[blocks[i].block].depth > MAX_BLOCK_LENGTH;
	}
}

static void get_meter(struct event_reader *reader, struct bytes *in, struct event *event)
{
	uint64_t place = get_below(in, reader->meters.count);

	event->meter.index = in->overrun ? 0 : reader->meters.items[place];
	event->meter.flags = bytes_varint(in);
	event->meter.count = bytes_varint(in);
	event->meter.measured_ns = bytes_varint(in);
	/* The tagger gives it no owner, so it must bring nothing that needs one. */
	in->overrun |= event->reading || event->stack.id;
}

static void get_context(struct event_reader *reader, struct bytes *in, struct event *event)
{
	uint64_t number = bytes_varint(in);
	enum context_form form = number % CONTEXT_FORMS;

	event->context.name = table_reader_string_of(reader->tables, number / CONTEXT_FORMS, in);
	event->context.entries =
		form == CONTEXT_SUMMED ? bytes_varint(in) : form == CONTEXT_ENTERED;
	event->context.borders =
		form == CONTEXT_SUMMED ? bytes_varint(in) : form != CONTEXT_RESTATED;
}

static void get_wait(struct event_reader *reader, struct bytes *in, struct wait *wait)
{
	uint64_t reason;

	wait->lock = bytes_varint(in);
	wait->lock_name = table_reader_string(reader->tables, in);
	reason = bytes_varint(in);
	wait->reason = reason < REASON_COUNT ? reason : REASON_UNKNOWN;
	wait->context = table_reader_string(reader->tables, in);
}

static void get_details(struct event_reader *reader, struct bytes *in, struct event *event)
{
	struct table_reader *tables = reader->tables;
	uint64_t number;

	switch (event->type) {
	case EVENT_SWITCH:
		get_switch(reader, in, event);
		break;
	case EVENT_READING:
		number = bytes_varint(in);
		event->cause = number < READING_CAUSE_COUNT ? number : READING_REQUESTED;
		break;
	case EVENT_CURRENT:
		event->role = get_below(in, ROLE_IDLE + 1);
		break;
	case EVENT_DOMAIN:
	case EVENT_ASLEEP:
		event->domain = table_reader_string(tables, in);
		break;
	case EVENT_REGION:
		event->region.name = table_reader_string(tables, in);
		event->region.restated = bytes_varint(in) & 1;
		break;
	case EVENT_MAP:
		get_mapping(reader, in, &event->map);
		break;
	case EVENT_KERNEL_SYMBOL:
		get_mapping(reader, in, &event->map);
		event->map.path = catalog_text(tables->catalog, table_reader_string(tables, in));
		break;
	case EVENT_FORK:
		number = thread_from_file(get_recent(in, &reader->codec.threads));
		event->fork.parent_pid = key_pid(number);
		event->fork.parent_tid = key_tid(number);
		break;
	case EVENT_EXEC:
		event->exec.comm = table_reader_string(tables, in);
		event->exec.old_tid = (int32_t)bytes_varint(in);
		break;
	case EVENT_RENAME:
		event->comm = table_reader_string(tables, in);
		break;
	case EVENT_LOSS:
		event->lost_records = bytes_varint(in);
		break;
	case EVENT_TURN:
		event->set = get_below(in, MAX_SETS + 1);
		break;
	case EVENT_STROBE:
		event->is_blank = bytes_varint(in) & 1;
		break;
	case EVENT_TALLY:
		get_tally(reader, in, event);
		break;
	case EVENT_METER:
		get_meter(reader, in, event);
		break;
	case EVENT_CONTEXT:
		get_context(reader, in, event);
		break;
	case EVENT_OVERHEAD:
		for (uint32_t slot = 0; slot < reader->slot_count; slot++)
			reader->overhead[slot] = bytes_varint(in);
		event->overhead = reader->overhead;
		break;
	case EVENT_WAKER:
		event->interrupt = table_reader_string(tables, in);
		break;
	case EVENT_WAIT:
	case EVENT_CONTEND:
	case EVENT_ACQUIRE:
		get_wait(reader, in, &event->wait);
		break;
	case EVENT_NAMED:
		event->named.name = catalog_text(tables->catalog, table_reader_string(tables, in));
		event->named.detail =
			catalog_text(tables->catalog, table_reader_string(tables, in));
		break;
	default:
		break;
	}
}

/* All but the type's own fields. Inlined over a local reader, which then stays in registers. */
static in_line void get_common(struct event_reader *reader, uint8_t tag, struct bytes *in,
			       bool has_columns, struct event *event)
{
	uint64_t thread = reader->cpu->codec.thread;

	/* In two parts, since gcc clears anything larger with a slow string instruction. */
	memset(event, 0, offsetof(struct event, map));
	memset(&event->map, 0, offsetof(struct event, tags) - offsetof(struct event, map));
	event->type = stored_types[tag & TAG_TYPE_MASK];
	event->cpu = reader->cpu_number;
	event->time_ns = reader->codec.time_ns +=
		has_columns ? take_number(&reader->columns.times, in) : unzigzag(bytes_varint(in));
	if (tag & TAG_THREAD)
		thread = thread_from_file(get_recent(in, &reader->codec.threads));
	event->pid = key_pid(thread);
	event->tid = key_tid(thread);
	if (tag & TAG_READING)
		get_reading(reader, in, has_columns, event);
	if (tag & TAG_STACK)
		get_stack(reader, in, has_columns, &event->stack);
}

/* Send each context of a burst. @head has the time of the last, and the CPU has its reading. */
static out_of_line int send_burst(struct event_reader *reader, struct bytes *in, struct event head,
				  struct error *err)
{
	struct cpu_codec *cpu = &reader->cpu->codec;
	struct batch *batch = &reader->batch;
	struct burst burst;

	in->overrun |= !head.reading;
	burst_decode(in, reader->slot_count, &burst);
	if (in->overrun)
		return 0;
	head.type = EVENT_CONTEXT;
	head.context.borders = 1;
	head.time_ns -= burst_rise(&burst, 0);
	for (uint32_t slot = 0; slot < reader->slot_count; slot++)
		reader->cpu->values[slot] -= burst_rise(&burst, 1 + slot);

	for (size_t i = 0; i < burst.count; i++) {
		uint64_t *reading = &reader->readings[batch->count * reader->slot_count];
		uint16_t name = le16toh(burst.names[i]);

		head.context.name = table_reader_string_of(reader->tables, name / 2, in);
		if (in->overrun)
			return 0;
		cpu->context = head.context.name;
		head.context.entries = name % 2;
		head.time_ns += le16toh(burst.steps[0][i]);
		head.reading = reading;
		for (uint32_t slot = 0; slot < reader->slot_count; slot++)
			reading[slot] = reader->cpu->values[slot] +=
				le16toh(burst.steps[1 + slot][i]);
		batch->events[batch->count] = head;
		if (batch_commit(batch, err) < 0)
			return error_result(err);
	}
	return 0;
}

/*
 * The rest of an event that is not a sample. Returns 1 if it is to be sent, or a failure. Returns 0
 * for a burst, which is sent here, and for an extension that a later release has defined. If that
 * had a reading, its window joins the CPU's next one.
 */
static int get_rest(struct event_reader *reader, uint8_t tag, struct bytes *in, struct event *event,
		    struct error *err)
{
	if (likely((tag & TAG_TYPE_MASK) != TAG_EXTENSION)) {
		in->overrun |= !event->type;
		get_details(reader, in, event);
	} else {
		uint64_t number = bytes_varint(in);
		struct bytes body = bytes_split(in, bytes_varint(in));

		if (number == TAG_BURST && !in->overrun) {
			int status = send_burst(reader, &body, *event, err);

			in->overrun |= body.overrun;
			return status;
		}
		event->type = number < ARRAY_SIZE(stored_types) ? stored_types[number] : 0;
		get_details(reader, &body, event);
		in->overrun |= body.overrun || number <= TAG_TYPE_MASK;
		reader->tables->catalog->census.unknown_records += !event->type;
	}
	cpu_codec_follow(&reader->cpu->codec, event);
	return event->type != 0;
}

static in_line int read_events(struct event_reader *reader, struct bytes *chunk, bool has_columns,
			       struct error *err)
{
	struct bytes in = bytes_over(chunk->at, bytes_left(chunk));
	struct batch *batch = &reader->batch;
	int status = 0;

	while (status >= 0 && !in.overrun && bytes_left(&in) && *in.at & TAG_EVENT) {
		struct event *event = &batch->events[batch->count];
		uint8_t tag = bytes_u8(&in);

		if (tag == TAG_CPU_CHANGE) {
			uint64_t number = has_columns ? take_number(&reader->columns.cpus, &in) :
							bytes_varint(&in);

			in.overrun |= number > MAX_CPUS;
			change_cpu(reader, in.overrun ? CPU_UNKNOWN : (int32_t)number - 1);
			continue;
		}
		get_common(reader, tag, &in, has_columns, event);
		if (likely(event->type == EVENT_SAMPLE)) {
			event->sample.trigger_slot = get_below(&in, MAX(reader->slot_count, 1));
			status = 1;
		} else {
			*chunk = in;
			status = get_rest(reader, tag, chunk, event, err);
			in = *chunk;
		}
		if (likely(status > 0 && !in.overrun))
			status = event_may_share_batch(event) ? batch_commit(batch, err) :
								batch_send(batch, event, err);
	}
	*chunk = in;
	return MIN(status, 0);
}

int event_reader_read(struct event_reader *reader, struct bytes *chunk, struct error *err)
{
	return reader->has_columns ? read_events(reader, chunk, true, err) :
				     read_events(reader, chunk, false, err);
}
