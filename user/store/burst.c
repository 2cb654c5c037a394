// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/burst.h"

/* Whether @event is one border of @thread on @cpu, and has a reading. */
static in_line bool is_border(const struct event *event, int32_t cpu, uint64_t thread)
{
	return event->type == EVENT_CONTEXT && event->cpu == cpu &&
	       thread_key(event->pid, event->tid) == thread && event->reading &&
	       event->context.borders == 1 && event->context.entries <= 1;
}

static in_line size_t gather(const struct event *event, size_t most, struct written_table strings,
			     size_t slot_count, struct burst *burst)
{
	const uint64_t thread = thread_key(event->pid, event->tid), *before = event->reading;
	const int32_t cpu = event->cpu;
	uint64_t before_ns = event->time_ns;
	size_t i = 0;

	for (; i < most && is_border(event, cpu, thread); i++, event++) {
		uint64_t id = written_id(&strings, event->context.name);
		uint64_t name = 2 * id + event->context.entries;
		uint64_t step_ns = event->time_ns - before_ns;
		/* A name that the file does not have yet sets every bit. */
		uint64_t all_bits = (id - 1) | name | step_ns;

		burst->names[i] = htole16(name);
		burst->steps[0][i] = htole16(step_ns);
		for (size_t slot = 0; slot < slot_count; slot++) {
			uint64_t step = event->reading[slot] - before[slot];

			burst->steps[1 + slot][i] = htole16(step);
			all_bits |= step;
		}
		if (all_bits > UINT16_MAX)
			break;
		before = event->reading;
		before_ns = event->time_ns;
	}
	return i;
}

void burst_gather(const struct event *first, const struct event *end,
		  const struct written_table *strings, size_t slot_count, struct burst *burst)
{
	size_t most = MIN(end - first, MAX_BURST);

	/* Two counters are the default, and a constant lets the compiler unroll their loop. */
	burst->count = slot_count == 2 ? gather(first, most, *strings, 2, burst) :
					 gather(first, most, *strings, slot_count, burst);
}

uint8_t *burst_encode(uint8_t *out, const struct burst *burst, size_t slot_count)
{
	size_t names_size = burst->count * sizeof(uint16_t);
	size_t steps_size = names_size - sizeof(uint16_t);

	out = encode_varint(out, 1 + names_size + (1 + slot_count) * steps_size);
	*out++ = burst->count;
	out = mempcpy(out, burst->names, names_size);
	for (size_t column = 0; column <= slot_count; column++)
		out = mempcpy(out, &burst->steps[column][1], steps_size);
	return out;
}

void burst_decode(struct bytes *in, size_t slot_count, struct burst *burst)
{
	burst->count = get_below(in, MAX_BURST + 1);
	in->overrun |= !burst->count;
	if (in->overrun)
		return;
	bytes_copy(in, burst->count * sizeof(uint16_t), burst->names);
	for (size_t column = 0; column <= slot_count; column++) {
		burst->steps[column][0] = 0;
		bytes_copy(in, (burst->count - 1) * sizeof(uint16_t), &burst->steps[column][1]);
	}
}

uint64_t burst_rise(const struct burst *burst, size_t column)
{
	uint64_t rise = 0;

	for (size_t i = 1; i < burst->count; i++)
		rise += le16toh(burst->steps[column][i]);
	return rise;
}
