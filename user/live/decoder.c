// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs and chunks. The records within are for decode_relay.c and decode_mappings.c. */
#include "live/module/decoder_parts.h"
#include "util/alloc.h"

struct decoder *decoder_new(struct catalog *catalog, struct sink *sink)
{
	struct decoder *decoder = alloc_one(struct decoder);

	decoder->catalog = catalog;
	decoder->batch.sink = sink;
	decoder->idle_name = catalog_string(catalog, "idle");
	return decoder;
}

static void forget_run(struct decoder *decoder)
{
	vec_for_each(lane, &decoder->relay)
		vec_fini(&lane->blocked);
	vec_fini(&decoder->relay);
	vec_fini(&decoder->mappings);
	map_fini(&decoder->cgroup_names);
	free(decoder->followed);
	decoder->followed = NULL;
	decoder->in_run = false;
	decoder->wants_scan = false;
}

void decoder_free(struct decoder *decoder)
{
	if (!decoder)
		return;
	merge_fini(&decoder->merge);
	forget_run(decoder);
	vec_fini(&decoder->pieces);
	free(decoder);
}

bool decoder_follows(const struct decoder *decoder, uint32_t pid)
{
	return pid && pid < PID_LIMIT &&
	       (!decoder->followed || decoder->followed[pid / 8] & 1U << pid % 8);
}

void decoder_follow(struct decoder *decoder, uint32_t pid, bool follow)
{
	if (!decoder->followed || pid >= PID_LIMIT)
		return;
	decoder->followed[pid / 8] &= ~(1U << pid % 8);
	decoder->followed[pid / 8] |= (unsigned int)follow << pid % 8;
}

bool decoder_wants_scan(struct decoder *decoder, uint32_t *cpu)
{
	bool wanted = decoder->wants_scan && decoder->begin.counters[0].period;

	decoder->wants_scan = false;
	*cpu = decoder->begin.cpu_count;
	return wanted;
}

int raw_counter_add(const struct raw_counter *raw, struct catalog *catalog, struct error *err)
{
	bool by_frequency = raw->flags & PMCSAMPLE_COUNTER_FREQUENCY;
	int index = catalog_counter(catalog, raw->name, err);
	struct counter *counter;

	if (index < 0)
		return index;
	counter = &catalog->counters.items[index];
	counter->nanoseconds = raw->nanoseconds;
	counter->period = by_frequency ? 0 : raw->period;
	counter->frequency_hz = by_frequency ? raw->period : 0;
	return index;
}

static int add_run(struct decoder *decoder, struct error *err)
{
	struct run_begin *begin = &decoder->begin;
	struct run *run = catalog_add_run(decoder->catalog);
	struct raw_counter off_cpu = { .name = OFF_CPU_COUNTER, .nanoseconds = true };

	run->start_ns = begin->start_ns;
	for (uint32_t slot = 0; slot < begin->counter_count; slot++) {
		int index;

		begin->counters[slot].name[RAW_NAME_SIZE - 1] = '\0';
		index = raw_counter_add(&begin->counters[slot], decoder->catalog, err);
		if (index < 0)
			return index;
		run->slot_counters[run->slot_count++] = index;
		run->trigger_slots |= begin->counters[slot].period ? 1U << slot : 0;
	}
	if (begin->session_flags & PMCSAMPLE_SESSION_OFF_CPU)
		return raw_counter_add(&off_cpu, decoder->catalog, err);
	return 0;
}

static void add_lanes(struct decoder *decoder)
{
	uint32_t cpu_count = decoder->begin.cpu_count;

	for (uint32_t cpu = 0; cpu < cpu_count; cpu++)
		vec_push(&decoder->relay,
			 (struct relay_lane){ .lane.read = relay_lane_read,
					      .decoder = decoder,
					      .on = { CPU_UNKNOWN, PID_UNKNOWN, PID_UNKNOWN } });
	for (uint32_t cpu = 0; cpu <= cpu_count; cpu++)
		vec_push(&decoder->mappings,
			 (struct mapping_lane){ .lane.read = mapping_lane_read,
						.decoder = decoder,
						.from_proc = cpu == cpu_count });
}

static int begin_run(struct decoder *decoder, const struct run_begin *begin, struct error *err)
{
	struct event event = event_of(EVENT_RUN_BEGIN);

	if (begin->cpu_count > MAX_CPUS || !begin->counter_count ||
	    begin->counter_count > PMCSAMPLE_MAX_COUNTERS ||
	    (begin->arch != PMCSAMPLE_ARCH_X86_64 && begin->arch != PMCSAMPLE_ARCH_ARM64))
		return fail(err, EBADMSG, "the raw data describes an impossible session");
	decoder->begin = *begin;
	if (add_run(decoder, err) < 0)
		return error_result(err);
	add_lanes(decoder);
	decoder->catalog->code.arch =
		begin->arch == PMCSAMPLE_ARCH_ARM64 ? ARCH_ARM64 : ARCH_X86_64;
	decoder->in_run = true;
	decoder->reading_size = PMCSAMPLE_READING_BYTES(begin->counter_count);
	decoder->progress = (struct progress){ 0 };
	decoder->stopwatch =
		(struct stopwatch){ .paused = begin->session_flags & PMCSAMPLE_SESSION_PAUSED,
				    .changed_ns = begin->start_ns };
	if (begin->target == PMCSAMPLE_TARGET_COMMAND || begin->target == PMCSAMPLE_TARGET_PROCESS)
		decoder->followed = alloc_zeroed(PID_LIMIT / 8, 1);
	decoder_follow(decoder, begin->target_pid, true);
	event.time_ns = decoder->now_ns = begin->start_ns;
	return decoder_send(decoder, &event, err);
}

static void store_results(const struct decoder *decoder, const struct run_end *end)
{
	const struct stopwatch *stopwatch = &decoder->stopwatch;
	const struct pmcsample_status *status = &end->status;
	struct run *run = catalog_last_run(decoder->catalog);
	uint64_t last_ns = end->command_ended_run && stopwatch->saw_exit ?
				   stopwatch->at_exit_ns :
				   stopwatch_read(stopwatch, decoder->now_ns);

	run->finished = true;
	run->failed = end->failed;
	run->has_exit_status = end->has_exit_status;
	run->exit_status = end->exit_status;
	run->elapsed_ns = last_ns - MIN(last_ns, stopwatch->at_exec_ns);
	memcpy(run->totals, status->totals, sizeof(run->totals));
	run->invalid_slots |= status->health.invalid;
	run->lower_bound_slots |= status->health.throttled;
	run->operations = end->operations > 0 ? end->operations : 0;
	run->throttled = status->throttles;
	run->shed_stacks = status->shed_stacks;
	run->dropped_marks = status->dropped_marks;
	run->unreported_losses =
		status->lost_records - MIN(status->lost_records, decoder->progress.lost_records);
}

/* @end is NULL for a run that was cut short. */
static int end_run(struct decoder *decoder, const struct run_end *end, struct error *err)
{
	struct event event = event_of(EVENT_RUN_END);

	if (merge_advance(&decoder->merge, UINT64_MAX, err) < 0)
		return error_result(err);
	if (end)
		store_results(decoder, end);
	forget_run(decoder);
	decoder->progress.ended = true;
	event.time_ns = decoder->now_ns;
	return decoder_send(decoder, &event, err);
}

int decoder_cut(struct decoder *decoder, struct error *err)
{
	if (!decoder->in_run)
		return 0;
	return end_run(decoder, NULL, err) < 0 ? error_result(err) : 1;
}

static int advance(struct decoder *decoder, const struct chunk *chunk, struct error *err)
{
	struct event event = event_of(EVENT_INTERVAL);
	uint64_t time_ns = chunk->data[0];

	if (merge_advance(&decoder->merge, time_ns, err) < 0)
		return error_result(err);
	decoder->progress.elapsed_ns = time_ns - MIN(time_ns, decoder->begin.start_ns);
	if (chunk->header.kind == CHUNK_WATERMARK)
		return batch_flush(&decoder->batch, err);
	event.time_ns = time_ns;
	return decoder_send(decoder, &event, err);
}

static struct lane *lane_of(struct decoder *decoder, const struct packet_header *header)
{
	if (header->size % sizeof(uint64_t))
		return NULL;
	if (header->kind == CHUNK_RELAY && header->cpu < decoder->relay.count)
		return &decoder->relay.items[header->cpu].lane;
	if (header->kind == CHUNK_MAPPINGS && header->cpu < decoder->mappings.count)
		return &decoder->mappings.items[header->cpu].lane;
	return NULL;
}

int decoder_take(struct decoder *decoder, struct chunk *chunk, struct error *err)
{
	const struct packet_header *header = &chunk->header;
	struct lane *lane = lane_of(decoder, header);
	bool is_time = header->kind == CHUNK_WATERMARK || header->kind == CHUNK_INTERVAL;

	if (lane) {
		merge_add(&decoder->merge, lane, chunk);
		return 0;
	}
	chunks_add(&decoder->merge.spent, chunk);
	if (!decoder->in_run && header->kind == CHUNK_BEGIN &&
	    header->size == sizeof(struct run_begin))
		return begin_run(decoder, (const void *)chunk->data, err);
	if (decoder->in_run && is_time && header->size == sizeof(uint64_t))
		return advance(decoder, chunk, err);
	if (decoder->in_run && header->kind == CHUNK_END && header->size == sizeof(struct run_end))
		return end_run(decoder, (const void *)chunk->data, err);
	return fail(err, EBADMSG, "the raw data has a misplaced chunk, of kind %u and %u bytes",
		    header->kind, header->size);
}

struct chunk *decoder_spent(struct decoder *decoder)
{
	return chunks_take(&decoder->merge.spent);
}

const struct progress *decoder_progress(const struct decoder *decoder)
{
	return &decoder->progress;
}
