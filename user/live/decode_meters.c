// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/decode_meters.h"

int meters_decode(struct lane *lane, uint64_t limit_ns, struct error *err)
{
	struct tracker *tracker = lane->context;
	struct raw_meter raw;

	for (; lane->at < lane->end; lane->at += sizeof(raw)) {
		struct event event = event_of(EVENT_METER);
		int index;

		if ((size_t)(lane->end - lane->at) < sizeof(raw))
			return fail(err, EBADMSG,
				    "the raw data has a cut uncore or energy reading");
		memcpy(&raw, lane->at, sizeof(raw));
		lane->time_ns = raw.time_ns;
		if (raw.time_ns > limit_ns)
			break;
		raw.name[sizeof(raw.name) - 1] = raw.unit[sizeof(raw.unit) - 1] = '\0';
		index = meters_add(&tracker->catalog->meters, raw.name, raw.unit, raw.scale, err);
		if (index < 0)
			return index;
		event.time_ns = raw.time_ns;
		event.meter = (struct meter_reading){ .index = index,
						      .flags = raw.flags,
						      .count = raw.count,
						      .measured_ns = raw.measured_ns };
		if (tracker_send(tracker, &event, err) < 0)
			return error_result(err);
	}
	return 0;
}
