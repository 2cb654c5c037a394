// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/event_writer.h"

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

void event_writer_change_cpu(struct event_writer *writer, int32_t cpu)
{
	writer->cpu_number = cpu;
	writer->cpu = vec_slot(&writer->cpus, cpu + 1);
	vec_push(&writer->pending, TAG_CPU_CHANGE);
	put_varint(&writer->pending, cpu + 1);
	if (writer->cpu->chunk != writer->chunk)
		put_cpu_state(writer, writer->cpu);
}

static in_line void encode_stack(struct event_encoder *encoder, struct event_writer *writer,
				 const struct call_stack *stack)
{
	const struct code *code = &writer->tables->catalog->code;
	const struct frame *leaf = &code->frames.items[code_leaf(code, stack->id)];
	uint64_t base = leaf->kind == FRAME_NAME ? 0 : stack->pc - leaf->offset;

	encode_number(encoder, table_writer_stack(writer->tables, stack->id));
	encode_recent(encoder, &writer->codec.qualities,
		      stack->end | stack->last_method << 8 | stack->worst_method << 16);
	encode_recent(encoder, &writer->codec.bases, base);
	encode_number(encoder, zigzag(stack->sp - encoder->cpu->sp));
	encoder->cpu->sp = stack->sp;
}

static void encode_string(struct event_encoder *encoder, struct table_writer *tables,
			  uint32_t string)
{
	encode_number(encoder, table_writer_string(tables, string));
}

/* Returns the event's end. The encoder comes by value, so that the caller's stays in registers. */
static out_of_line uint8_t *encode_details(struct event_encoder encoder,
					   struct table_writer *tables, const struct event *event)
{
	switch (event->type) {
	case EVENT_SWITCH:
		encode_arrival(&encoder, event->context_switch);
		break;
	case EVENT_READING:
		encode_number(&encoder, event->cause);
		break;
	case EVENT_CURRENT:
		encode_number(&encoder, event->role);
		break;
	case EVENT_DOMAIN:
		encode_string(&encoder, tables, event->domain);
		break;
	case EVENT_REGION:
		encode_string(&encoder, tables, event->region.name);
		encode_number(&encoder, event->region.restated);
		break;
	case EVENT_MAP:
	case EVENT_KERNEL_SYMBOL:
		encode_number(&encoder, table_writer_binary(tables, event->map.binary));
		encode_number(&encoder, event->map.start);
		encode_number(&encoder, event->map.end - event->map.start);
		encode_number(&encoder, event->map.file_offset);
		break;
	case EVENT_FORK:
		encode_recent(&encoder, encoder.threads,
			      thread_key(event->fork.parent_pid, event->fork.parent_tid));
		break;
	case EVENT_EXEC:
		encode_string(&encoder, tables, event->exec.comm);
		encode_number(&encoder, event->exec.old_tid == event->tid ?
						0 :
						(uint32_t)event->exec.old_tid);
		break;
	case EVENT_RENAME:
		encode_string(&encoder, tables, event->comm);
		break;
	case EVENT_LOSS:
		encode_number(&encoder, event->lost_records);
		break;
	case EVENT_NAMED:
		encode_string(&encoder, tables, catalog_string(tables->catalog, event->named.name));
		encode_string(&encoder, tables,
			      catalog_string(tables->catalog, event->named.detail));
		break;
	default:
		break;
	}
	return encoder.out;
}

void event_writer_put(struct event_writer *writer, const struct event *event)
{
	struct event_encoder encoder = event_writer_borrow(writer, event->cpu);
	uint64_t thread = thread_key(event->pid, event->tid);
	uint8_t tag = event_tags[event->type] | (thread != encoder.cpu->thread ? TAG_THREAD : 0) |
		      (event->reading ? TAG_READING : 0) | (event->stack.id ? TAG_STACK : 0);

	encode_head(&encoder, tag, event->time_ns);
	if (thread != encoder.cpu->thread)
		encode_recent(&encoder, encoder.threads, thread);
	if (event->reading)
		encode_reading(&encoder, event->reading);
	if (event->stack.id)
		encode_stack(&encoder, writer, &event->stack);
	if (likely(event->type == EVENT_SAMPLE)) {
		encode_number(&encoder, event->reading ? event->sample.trigger_slot : 0);
	} else {
		encoder.out = encode_details(encoder, writer->tables, event);
		cpu_codec_follow(encoder.cpu, event);
	}
	event_writer_return(writer, &encoder);
}
