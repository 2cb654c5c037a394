// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/aux_events.h"

#include <inttypes.h>
#include <stdio.h>

#include "util/alloc.h"

#define USUAL_SPE_COUNTERS 8 /* the others are added when a record first has them */
#define MAX_DETAIL_SIZE 256

/* The latencies come first, in the order of enum spe_latency. The events have perf's names. */
static const struct {
	const char *name;
	enum spe_event event;
} spe_counters[SPE_COUNTER_COUNT] = {
	{ "latency", 0 },
	{ "issue-latency", 0 },
	{ "translation-latency", 0 },
	{ "l1d-miss", SPE_L1D_MISS },
	{ "llc-miss", SPE_LLC_MISS },
	{ "tlb-miss", SPE_TLB_MISS },
	{ "branch-miss", SPE_BRANCH_MISS },
	{ "remote-access", SPE_REMOTE_ACCESS },
	{ "l1d-access", SPE_L1D_ACCESS },
	{ "llc-access", SPE_LLC_ACCESS },
	{ "tlb-access", SPE_TLB_ACCESS },
};

static int spe_counter(struct aux_events *events, size_t which, struct error *err)
{
	if (events->counters[which] < 0)
		events->counters[which] = catalog_counter(events->emitter->file->catalog,
							  spe_counters[which].name, err);
	return events->counters[which];
}

/* The key in ->pending. An item with no time waits for the end, when every mapping is known. */
static uint64_t order_key(struct aux_events *events, const struct aux_decoder *decoder)
{
	events->emitter->withholds_exits |= decoder->time_ns == TIME_UNKNOWN;
	return decoder->time_ns;
}

int aux_events_init(struct aux_events *events, struct perf_emitter *emitter,
		    const struct aux_index *index, struct error *err)
{
	bool is_spe = index->type == AUX_ARM_SPE;

	*events = (struct aux_events){ .emitter = emitter, .index = index };
	if (!index->streams.count || !aux_type_has_decoder(index->type) ||
	    !(is_spe || emitter->source->options->wants_named))
		return 0;
	events->decoders = alloc_zeroed(index->streams.count, sizeof(*events->decoders));
	for (size_t i = 0; i < index->streams.count; i++) {
		struct aux_decoder *decoder = &events->decoders[i];

		aux_decoder_init(decoder, emitter->file->stream, index, &index->streams.items[i]);
		if (aux_decoder_next(decoder))
			heap_push(&events->pending,
				  (struct heap_entry){ order_key(events, decoder), i, decoder });
	}
	for (size_t i = 0; i < SPE_COUNTER_COUNT; i++) {
		events->counters[i] = NO_COUNTER;
		if (is_spe && i < USUAL_SPE_COUNTERS && spe_counter(events, i, err) < 0)
			return error_result(err);
	}
	return 0;
}

void aux_events_fini(struct aux_events *events)
{
	for (size_t i = 0; events->decoders && i < events->index->streams.count; i++)
		aux_decoder_fini(&events->decoders[i]);
	free(events->decoders);
	heap_fini(&events->pending);
}

/*
 * Prefer the thread that an SPE record itself names. The CPU's current thread is right only for an
 * item with a hardware timestamp; one that has the time of its AUX record takes its thread too.
 */
static int32_t thread_of(const struct perf_emitter *emitter, const struct aux_decoder *decoder)
{
	const struct perf_thread *cpu = perf_current(emitter, decoder->window.stream->cpu);
	const struct aux_range *piece = decoder->window.piece;
	bool is_announced = piece->time_ns != TIME_UNKNOWN && piece->tid != PID_UNKNOWN;

	if (decoder->spe.has_context && decoder->spe.context <= INT32_MAX)
		return (int32_t)decoder->spe.context;
	if (decoder->window.stream->cpu == CPU_UNKNOWN)
		return decoder->window.stream->tid;
	return cpu && (decoder->has_own_time || !is_announced) ? cpu->tid : piece->tid;
}

static int send_spe(struct aux_events *events, const struct spe_record *record, struct event event,
		    struct error *err)
{
	struct sample_value values[SPE_COUNTER_COUNT];
	const uint64_t *pc = &record->addresses[SPE_PC];
	struct event sample = event;
	struct raw_stack raw = { .kernel_chain = pc,
				 .kernel_depth = record->in_kernel,
				 .user_chain = pc,
				 .user_depth = !record->in_kernel };
	char detail[MAX_DETAIL_SIZE];

	sample.type = EVENT_SAMPLE;
	sample.stack = (struct call_stack){ .raw = &raw, .pc = *pc };
	sample.sample.values = values;
	for (size_t i = 0; i < SPE_COUNTER_COUNT; i++) {
		uint64_t value = i < SPE_LATENCY_COUNT ?
					 record->latencies[i] :
					 record->events >> spe_counters[i].event & 1;

		if (value && spe_counter(events, i, err) < 0)
			return error_result(err);
		if (value)
			values[sample.sample.value_count++] =
				(struct sample_value){ events->counters[i], value };
	}
	if (perf_emit(events->emitter, &sample, err))
		return error_result(err);
	if (!events->emitter->source->options->wants_named)
		return 0;
	spe_describe(record, detail, sizeof(detail));
	return perf_emit_named(events->emitter, event, "arm_spe", detail, err);
}

static int send_item(struct aux_events *events, const struct aux_decoder *decoder,
		     struct error *err)
{
	const struct intel_pt_packet *packet = &decoder->packet;
	struct event event = event_of(EVENT_NAMED);
	char detail[MAX_DETAIL_SIZE];

	event.cpu = decoder->window.stream->cpu;
	event.tid = thread_of(events->emitter, decoder);
	event.pid = perf_pid_of(events->emitter, event.tid);
	event.time_ns = decoder->time_ns;
	if (decoder->item == AUX_ITEM_SPE)
		return send_spe(events, &decoder->spe, event, err);
	if (decoder->item == AUX_ITEM_GAP)
		return perf_emit_named(events->emitter, event, "aux_gap", "", err);
	snprintf(detail, sizeof(detail), "%s%s%s", packet->name, *packet->detail ? " " : "",
		 packet->detail);
	return perf_emit_named(events->emitter, event, "intel_pt", detail, err);
}

int aux_events_send_before(struct aux_events *events, uint64_t time_ns, struct error *err)
{
	const struct heap_entry *least;

	while ((least = heap_least(&events->pending)) &&
	       (least->key < time_ns || time_ns == TIME_UNKNOWN)) {
		struct aux_decoder *decoder = least->item;

		if (send_item(events, decoder, err))
			return error_result(err);
		if (aux_decoder_next(decoder))
			heap_rekey(&events->pending, order_key(events, decoder));
		else
			heap_pop(&events->pending);
	}
	return 0;
}

static void warn_of_losses(const struct aux_events *events)
{
	struct catalog *catalog = events->emitter->file->catalog;
	uint64_t missing = 0, truncated = 0, unconverted = 0;

	for (size_t i = 0; i < events->index->streams.count; i++) {
		missing += events->index->streams.items[i].missing_bytes;
		truncated += events->index->streams.items[i].truncated;
		unconverted += events->decoders[i].unconverted_times;
	}
	/* The warning about a cut file covers the data that went with its end. */
	if ((missing && !catalog->census.incomplete) || truncated)
		warnings_add(
			&catalog->warnings,
			"the AUX streams have gaps (missing bytes: %" PRIu64
			"; truncations: %" PRIu64
			"); 'pmccollect aux' lists them, and a larger 'perf record -m ,SIZE' avoids them",
			missing, truncated);
	/* Bare records, with no perf.data around them, are not expected to have a clock. */
	if (unconverted && events->emitter->file->attrs.list.count)
		warnings_add(
			&catalog->warnings,
			"hardware timestamps that cannot be converted, for lack of a usable TIME_CONV record: %" PRIu64
			"; the times of their AUX records stand in",
			unconverted);
}

static void warn_of_undecoded(const struct aux_events *events)
{
	uint32_t type = events->index->type;

	warnings_add(
		&events->emitter->file->catalog->warnings,
		"the %s trace in this file %s; 'pmccollect aux' extracts it", aux_type_name(type),
		aux_type_has_decoder(type) ?
			"gives no samples, but 'pmccollect dump' shows its packets" :
		type == AUX_INTEL_PT ?
			"is not decoded, because this build lacks libipt (install libipt-dev and build again)" :
			"is not decoded");
}

int aux_events_finish(struct aux_events *events, struct error *err)
{
	if (aux_events_send_before(events, TIME_UNKNOWN, err))
		return error_result(err);
	if (events->decoders)
		warn_of_losses(events);
	else if (events->index && events->index->streams.count)
		warn_of_undecoded(events);
	return 0;
}
