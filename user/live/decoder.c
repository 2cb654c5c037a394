// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/decoder.h"

#include "live/mappings.h"
#include "util/scope.h"

void decoder_init(struct decoder *decoder, const struct backend *backend, struct catalog *catalog,
		  struct sink *sink)
{
	*decoder = (struct decoder){ { catalog, .batch.sink = sink }, .backend = backend };
}

static void drop_lanes(struct decoder *decoder)
{
	vec_fini(&decoder->lanes);
	if (decoder->decoding)
		decoder->backend->decoding_free(take_pointer(&decoder->decoding));
}

void decoder_fini(struct decoder *decoder)
{
	merge_fini(&decoder->merge);
	drop_lanes(decoder);
	free(decoder->tracker.followed);
}

static int begin_run(struct decoder *decoder, struct run_begin *begin, struct error *err)
{
	const struct backend *backend = decoder->backend;

	if (begin->cpu_count > MAX_CPUS || !begin->counter_count ||
	    begin->counter_count > backend->max_counters ||
	    (begin->arch != ARCH_X86_64 && begin->arch != ARCH_ARM64))
		return fail(err, EBADMSG, "the raw data describes an impossible session");
	if (tracker_begin(&decoder->tracker, begin, err) < 0)
		return error_result(err);
	decoder->decoding = backend->decoding_new(&decoder->tracker);
	for (uint32_t cpu = 0; cpu < begin->cpu_count; cpu++)
		vec_push(&decoder->lanes,
			 (struct lane){ backend->decode, decoder->decoding, .cpu = cpu });
	for (uint32_t cpu = 0; cpu <= begin->cpu_count; cpu++)
		vec_push(&decoder->lanes,
			 (struct lane){ mappings_decode, &decoder->tracker, .cpu = cpu });
	return 0;
}

/* @data is that of the END packet, or NULL for a run that was cut short. */
static int end_run(struct decoder *decoder, const uint8_t *data, struct error *err)
{
	const struct backend *backend = decoder->backend;
	struct tracker *tracker = &decoder->tracker;

	if (merge_advance(&decoder->merge, UINT64_MAX, err) < 0)
		return error_result(err);
	drop_lanes(decoder);
	if (!data)
		return tracker_end(tracker, NULL, 0, err);
	return tracker_end(tracker, (const void *)(data + backend->totals_bytes),
			   backend->decode_totals(data, catalog_last_run(tracker->catalog)), err);
}

int decoder_cut(struct decoder *decoder, struct error *err)
{
	if (!decoder->decoding)
		return 0;
	return end_run(decoder, NULL, err) < 0 ? error_result(err) : 1;
}

static int advance(struct decoder *decoder, const struct packet *packet, struct error *err)
{
	struct tracker *tracker = &decoder->tracker;
	struct event event = event_of(EVENT_INTERVAL);

	event.time_ns = packet->data[0];
	if (merge_advance(&decoder->merge, event.time_ns, err) < 0)
		return error_result(err);
	tracker->progress.elapsed_ns = event.time_ns - MIN(event.time_ns, tracker->begin.start_ns);
	if (packet->header.kind == PACKET_WATERMARK)
		return batch_flush(&tracker->batch, err);
	return tracker_send(tracker, &event, err);
}

static struct lane *lane_of(struct decoder *decoder, const struct packet_header *header)
{
	uint32_t cpu_count = decoder->tracker.begin.cpu_count;

	if (!decoder->decoding || header->size % sizeof(uint64_t))
		return NULL;
	if (header->kind == PACKET_RECORDS && header->cpu < cpu_count)
		return &decoder->lanes.items[header->cpu];
	if (header->kind == PACKET_MAPPINGS && header->cpu <= cpu_count)
		return &decoder->lanes.items[cpu_count + header->cpu];
	return NULL;
}

int decoder_take(struct decoder *decoder, struct packet *packet, struct error *err)
{
	const struct packet_header *header = &packet->header;
	struct lane *lane = lane_of(decoder, header);
	bool is_time = header->kind == PACKET_WATERMARK || header->kind == PACKET_INTERVAL;
	bool in_run = decoder->decoding;

	if (lane) {
		merge_add(&decoder->merge, lane, packet);
		return 0;
	}
	packets_add(&decoder->merge.spent, packet);
	if (!in_run && header->kind == PACKET_BEGIN &&
	    header->size == BEGIN_BYTES(decoder->backend->max_counters))
		return begin_run(decoder, (void *)packet->data, err);
	if (in_run && is_time && header->size == sizeof(uint64_t))
		return advance(decoder, packet, err);
	if (in_run && header->kind == PACKET_END &&
	    header->size == decoder->backend->totals_bytes + sizeof(struct run_end))
		return end_run(decoder, (const void *)packet->data, err);
	return fail(err, EBADMSG, "the raw data has a misplaced chunk, of kind %u and %u bytes",
		    header->kind, header->size);
}
