// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/module/relay_lane.h"

#include "store/event_writer.h"

int relay_lane_damaged(const struct relay_lane *cpu, struct error *err)
{
	return fail(err, EBADMSG, "the buffer of CPU %td holds a damaged record",
		    cpu - cpu->decoder->relay.items);
}

/* Write the switches and wake-ups that come next, up to any other record. */
static out_of_line void take_shortcut(struct relay_lane *cpu, uint64_t limit_ns)
{
	struct decoder *decoder = cpu->decoder;
	struct event_encoder encoder = event_writer_borrow(decoder->shortcut, cpu->cpu);
	const size_t reading_size = decoder->reading_size;
	const struct pmcsample_reading *last_switch = NULL;
	const uint8_t *at = cpu->lane.at, *last = cpu->lane.end - reading_size;
	uint64_t now_ns = decoder->now_ns;

	while (likely(at <= last && encoder.out < encoder.limit)) {
		const struct pmcsample_header *header = (const void *)at;
		uint64_t time_ns = header->time_ns;

		if (unlikely(time_ns > limit_ns || time_ns < now_ns))
			break;
		if (header->type == PMCSAMPLE_RECORD_SWITCH && header->size == reading_size) {
			last_switch = (const void *)at;
			encode_switch(&encoder, time_ns, (const uint64_t *)last_switch->values,
				      switch_of(last_switch));
			at += reading_size;
		} else if (header->type == PMCSAMPLE_RECORD_WAKEUP &&
			   header->size == sizeof(*header)) {
			encode_wakeup(&encoder, time_ns, (int32_t)header->tid);
			at += sizeof(*header);
		} else {
			break;
		}
		now_ns = time_ns;
	}
	event_writer_return(decoder->shortcut, &encoder);
	if (last_switch)
		put_on_cpu(cpu, last_switch);
	cpu->lane.at = at;
	decoder->now_ns = now_ns;
}

static bool may_take_shortcut(const struct relay_lane *cpu, uint64_t limit_ns)
{
	const struct pmcsample_header *header = (const void *)cpu->lane.at;

	return (header->type == PMCSAMPLE_RECORD_SWITCH ||
		header->type == PMCSAMPLE_RECORD_WAKEUP) &&
	       cpu->decoder->shortcut && cpu->cpu != CPU_UNKNOWN && !cpu->blocked.count &&
	       (size_t)(cpu->lane.end - cpu->lane.at) >= cpu->decoder->reading_size &&
	       header->time_ns <= limit_ns;
}

int relay_lane_read(struct lane *lane, uint64_t limit_ns, struct error *err)
{
	struct relay_lane *cpu = container_of(lane, struct relay_lane, lane);
	int result = 0;

	while (!result && lane->at < lane->end) {
		if (may_take_shortcut(cpu, limit_ns))
			take_shortcut(cpu, limit_ns);
		if (lane->at < lane->end)
			result = relay_record_read(cpu, limit_ns, err);
	}
	return MIN(result, 0);
}
