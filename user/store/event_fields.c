// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/event_fields.h"

static uint8_t *encode_string(uint8_t *out, struct table_writer *tables, uint32_t string)
{
	return encode_varint(out, table_writer_string(tables, string));
}

static uint8_t *encode_text(uint8_t *out, struct table_writer *tables, const char *text)
{
	return encode_string(out, tables, catalog_string(tables->catalog, text));
}

static uint8_t *encode_mapping(uint8_t *out, struct table_writer *tables, const struct mapping *map)
{
	out = encode_varint(out, table_writer_binary(tables, map->binary));
	out = encode_varint(out, map->start);
	out = encode_varint(out, map->end - map->start);
	return encode_varint(out, map->file_offset);
}

static uint8_t *encode_tally(uint8_t *out, struct table_writer *tables, const struct event *event)
{
	uint64_t before = 0;

	out = encode_string(out, tables, event->tally.domain);
	out = encode_string(out, tables, event->tally.region);
	out = encode_varint(out, event->tally.count);
	for (uint32_t i = 0; i < event->tally.count; i++) {
		uint64_t id = table_writer_stack(tables, event->tally.blocks[i].block);

		out = encode_varint(out, zigzag(id - before));
		out = encode_varint(out, event->tally.blocks[i].executions);
		before = id;
	}
	return out;
}

static uint8_t *encode_body(uint8_t *out, struct table_writer *tables, size_t slot_count,
			    const struct event *event)
{
	switch (event->type) {
	case EVENT_READING:
		return encode_varint(out, event->cause);
	case EVENT_CURRENT:
		return encode_varint(out, event->role);
	case EVENT_DOMAIN:
	case EVENT_ASLEEP:
		return encode_string(out, tables, event->domain);
	case EVENT_MAP:
		return encode_mapping(out, tables, &event->map);
	case EVENT_KERNEL_SYMBOL:
		return encode_text(encode_mapping(out, tables, &event->map), tables,
				   event->map.path);
	case EVENT_EXEC:
		out = encode_string(out, tables, event->exec.comm);
		return encode_varint(
			out, event->exec.old_tid == event->tid ? 0 : (uint32_t)event->exec.old_tid);
	case EVENT_RENAME:
		return encode_string(out, tables, event->comm);
	case EVENT_LOSS:
		return encode_varint(out, event->lost_records);
	case EVENT_TURN:
		return encode_varint(out, event->set);
	case EVENT_STROBE:
		return encode_varint(out, event->is_blank);
	case EVENT_TALLY:
		return encode_tally(out, tables, event);
	case EVENT_METER:
		out = encode_varint(encode_varint(out, event->meter.index), event->meter.flags);
		return encode_varint(encode_varint(out, event->meter.count),
				     event->meter.measured_ns);
	case EVENT_OVERHEAD:
		for (size_t slot = 0; slot < slot_count; slot++)
			out = encode_varint(out, event->overhead[slot]);
		return out;
	case EVENT_WAKER:
		return encode_string(out, tables, event->interrupt);
	case EVENT_WAIT:
	case EVENT_CONTEND:
	case EVENT_ACQUIRE:
		out = encode_string(encode_varint(out, event->wait.lock), tables,
				    event->wait.lock_name);
		return encode_string(encode_varint(out, event->wait.reason), tables,
				     event->wait.context);
	case EVENT_NAMED:
		return encode_text(encode_text(out, tables, event->named.name), tables,
				   event->named.detail);
	default:
		return out;
	}
}

uint8_t *event_fields_encode(uint8_t *out, struct table_writer *tables, size_t slot_count,
			     uint8_t tag, const struct event *event)
{
	uint8_t *body;

	if (tag <= TAG_TYPE_MASK)
		return encode_body(out, tables, slot_count, event);
	out = encode_varint(out, tag);
	body = out + MAX_VARINT_BYTES;
	return encode_sized(out, body, encode_body(body, tables, slot_count, event));
}
