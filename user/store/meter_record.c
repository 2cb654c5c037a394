// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/meter_record.h"

void meters_record_put(const meter_vec *meters, byte_vec *out)
{
	auto_vec byte_vec body = { 0 };

	if (!meters->count)
		return;
	put_varint(&body, meters->count);
	vec_for_each(meter, meters) {
		uint64_t scale;

		memcpy(&scale, &meter->scale, sizeof(scale));
		put_text(&body, meter->name);
		put_text(&body, meter->unit);
		put_varint(&body, scale);
	}
	put_record(out, RECORD_METERS, &body);
}

void meters_record_get(struct bytes *in, meter_vec *meters, id_vec *indices)
{
	indices->count = 0;
	for (uint64_t left = get_below(in, MAX_METERS + 1); left && !in->overrun; left--) {
		const char *name = bytes_string(in);
		const char *unit = bytes_string(in);
		uint64_t bits = bytes_varint(in);
		struct error ignored;
		double scale;
		int index;

		memcpy(&scale, &bits, sizeof(scale));
		index = meters_add(meters, name, unit, scale, &ignored);
		if (index < 0)
			in->overrun = true;
		else
			vec_push(indices, index);
	}
}

void meters_record_seek(struct bytes chunk, meter_vec *meters)
{
	auto_vec id_vec indices = { 0 };

	while (!chunk.overrun && bytes_left(&chunk) && !(*chunk.at & TAG_EVENT)) {
		uint8_t type = bytes_u8(&chunk);
		struct bytes body = bytes_split(&chunk, bytes_varint(&chunk));

		if (type == RECORD_METERS)
			meters_record_get(&body, meters, &indices);
	}
}

int meters_check_append(const char *path, const meter_vec *earlier, const meter_vec *now,
			struct error *err)
{
	bool same = earlier->count == now->count;

	for (size_t i = 0; same && i < now->count; i++)
		same = !strcmp(earlier->items[i].name, now->items[i].name) &&
		       !strcmp(earlier->items[i].unit, now->items[i].unit);
	if (same)
		return 0;
	error_set(
		err, EINVAL,
		"cannot append other uncore or energy events to %s; name another file, or use its own: %s",
		path, earlier->count ? "" : "none");
	vec_for_each(meter, earlier)
		error_set(err, EINVAL, "%s%s%s", err->message, meter == earlier->items ? "" : ",",
			  meter->name);
	return error_result(err);
}
