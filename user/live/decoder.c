// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/decoder.h"

#include "live/decode_meters.h"
#include "util/alloc.h"
#include "util/pool.h"
#include "util/scope.h"

void decoder_init(struct decoder *decoder, const struct backend *backend, struct catalog *catalog,
		  struct sink *sink)
{
	*decoder = (struct decoder){ { catalog, .batch.sink = sink }, .backend = backend };
}

static void drop_lanes(struct decoder *decoder)
{
	vec_for_each(lane, &decoder->lanes)
		packets_fini(&lane->packets);
	vec_fini(&decoder->lanes);
	if (decoder->decoding)
		decoder->backend->decoding_free(take_pointer(&decoder->decoding));
}

void decoder_fini(struct decoder *decoder)
{
	pool_free(decoder->pool);
	heap_fini(&decoder->waiting);
	packets_fini(&decoder->spent);
	drop_lanes(decoder);
	free(decoder->tracker.followed);
}

static void open_first_packet(struct lane *lane)
{
	lane->at = (const uint8_t *)lane->packets.first->data;
	lane->end = lane->at + lane->packets.first->header.size;
}

static void add_to_lane(struct decoder *decoder, struct lane *lane, struct packet *packet)
{
	bool was_empty = !lane->packets.first;

	packets_add(&lane->packets, packet);
	if (decoder->pool && !lane->unscouted && packet->header.kind == PACKET_RECORDS)
		lane->unscouted = packet;
	if (!was_empty)
		return;
	open_first_packet(lane);
	/* Time 0 gives it the next turn, in which its reader finds the true time. */
	heap_push(&decoder->waiting, (struct heap_entry){ 0, lane->cpu, lane });
}

/* How far the earliest lane may be read before another has its turn. */
static uint64_t limit_of_turn(const struct heap *lanes, uint64_t watermark_ns)
{
	for (size_t child = 1; child < MIN(lanes->entries.count, 3); child++)
		watermark_ns = MIN(watermark_ns, lanes->entries.items[child].key);
	return watermark_ns;
}

/* Each CPU keeps to one scout, which then remembers its threads' last stacks. */
static void scout_lanes(void *argument, size_t scout)
{
	struct decoder *decoder = argument;

	for (size_t cpu = scout; cpu <= decoder->tracker.begin.cpu_count;
	     cpu += decoder->scouts->count) {
		struct lane *lane = &decoder->lanes.items[cpu];

		for (; lane->unscouted; lane->unscouted = lane->unscouted->next)
			decoder->backend->scout(decoder->decoding, lane->unscouted, decoder->scouts,
						scout);
	}
}

/* Read every record up to @watermark_ns, in time order. */
static int merge_lanes(struct decoder *decoder, uint64_t watermark_ns, struct error *err)
{
	const struct heap_entry *first;

	if (decoder->pool) {
		decoder->scouts->brief(decoder->scouts);
		pool_run(decoder->pool, scout_lanes, decoder);
	}
	while ((first = heap_least(&decoder->waiting)) && first->key <= watermark_ns) {
		struct lane *lane = first->item;

		if (lane->read(lane, limit_of_turn(&decoder->waiting, watermark_ns), err) < 0)
			return error_result(err);
		if (lane->at < lane->end) {
			heap_rekey(&decoder->waiting, lane->time_ns);
			continue;
		}
		packets_add(&decoder->spent, packets_take(&lane->packets));
		if (lane->packets.first)
			open_first_packet(lane);
		else
			heap_pop(&decoder->waiting);
	}
	return 0;
}

static void add_lanes(struct decoder *decoder, lane_reader *read, void *context)
{
	for (uint32_t cpu = 0; cpu <= decoder->tracker.begin.cpu_count; cpu++)
		vec_push(&decoder->lanes, (struct lane){ read, context, .cpu = cpu });
}

static int begin_run(struct decoder *decoder, struct run_begin *begin, struct error *err)
{
	const struct backend *backend = decoder->backend;

	if (begin->cpu_count > MAX_CPUS || !begin->counter_count ||
	    begin->counter_count > backend->max_counters ||
	    (begin->arch != ARCH_X86_64 && begin->arch != ARCH_ARM64))
		return fail(err, EBADMSG, "the raw data describes an impossible session");
	if (decoder->scouts && backend->scout && !decoder->pool &&
	    !(decoder->pool = pool_new(decoder->scouts->count, err)))
		return error_result(err);
	if (tracker_begin(&decoder->tracker, begin, err) < 0)
		return error_result(err);
	decoder->decoding = backend->decoding_new(&decoder->tracker);
	decoder->mappings = (struct mappings_reader){ &decoder->tracker, backend->decode_task,
						      decoder->decoding };
	add_lanes(decoder, backend->decode, decoder->decoding);
	add_lanes(decoder, mappings_decode, &decoder->mappings);
	if (backend->decode_samples)
		add_lanes(decoder, backend->decode_samples, decoder->decoding);
	vec_push(&decoder->lanes, (struct lane){ meters_decode, &decoder->tracker, .cpu = 0 });
	return 0;
}

/* @end is NULL for a run that was cut short. The totals that it has no room for are 0. */
static int end_run(struct decoder *decoder, const struct packet *end, struct error *err)
{
	const struct backend *backend = decoder->backend;
	auto_free void *totals = alloc_zeroed(backend->totals_bytes, 1);
	size_t size = end ? end->header.size - sizeof(struct run_end) : 0;
	struct tracker *tracker = &decoder->tracker;

	if (merge_lanes(decoder, UINT64_MAX, err) < 0)
		return error_result(err);
	drop_lanes(decoder);
	if (!end)
		return tracker_end(tracker, NULL, 0, err);
	memcpy(totals, end->data, size);
	return tracker_end(tracker, (const void *)((const char *)end->data + size),
			   backend->decode_totals(totals, catalog_last_run(tracker->catalog)), err);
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
	if (merge_lanes(decoder, event.time_ns, err) < 0)
		return error_result(err);
	tracker->progress.elapsed_ns = event.time_ns - MIN(event.time_ns, tracker->begin.start_ns);
	if (packet->header.kind == PACKET_WATERMARK)
		return batch_flush(&tracker->batch, err);
	return tracker_send(tracker, &event, err);
}

static struct lane *lane_of(struct decoder *decoder, const struct packet_header *header)
{
	uint32_t cpu_count = decoder->tracker.begin.cpu_count;

	if (!decoder->decoding || header->size % sizeof(uint64_t) || header->cpu > cpu_count)
		return NULL;
	if (header->kind == PACKET_RECORDS)
		return &decoder->lanes.items[header->cpu];
	if (header->kind == PACKET_METERS)
		return vec_last(&decoder->lanes);
	if (header->kind == PACKET_MAPPINGS)
		return &decoder->lanes.items[cpu_count + 1 + header->cpu];
	if (header->kind == PACKET_SAMPLES && decoder->backend->decode_samples)
		return &decoder->lanes.items[2 * (cpu_count + 1) + header->cpu];
	return NULL;
}

int decoder_take(struct decoder *decoder, struct packet *packet, struct error *err)
{
	const struct packet_header *header = &packet->header;
	struct lane *lane = lane_of(decoder, header);
	bool is_time = header->kind == PACKET_WATERMARK || header->kind == PACKET_INTERVAL;
	bool in_run = decoder->decoding;

	if (lane) {
		add_to_lane(decoder, lane, packet);
		return 0;
	}
	packets_add(&decoder->spent, packet);
	if (!in_run && header->kind == PACKET_BEGIN && header->size >= BEGIN_BYTES(0) &&
	    header->size >= BEGIN_BYTES(((struct run_begin *)packet->data)->counter_count))
		return begin_run(decoder, (void *)packet->data, err);
	if (in_run && header->kind == PACKET_TARGETS) {
		for (size_t i = 0; i < header->size / sizeof(uint64_t); i++)
			tracker_add_target(&decoder->tracker, (uint32_t)packet->data[i]);
		return 0;
	}
	if (in_run && is_time && header->size == sizeof(uint64_t))
		return advance(decoder, packet, err);
	if (in_run && header->kind == PACKET_END && header->size % sizeof(uint64_t) == 0 &&
	    header->size > sizeof(struct run_end) &&
	    header->size <= decoder->backend->totals_bytes + sizeof(struct run_end))
		return end_run(decoder, packet, err);
	return fail(err, EBADMSG, "the raw data has a misplaced packet, of kind %u and %u bytes",
		    header->kind, header->size);
}
