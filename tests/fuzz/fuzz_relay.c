// SPDX-License-Identifier: GPL-2.0-or-later
/* Raw data through the decoder, and its events through the accounting. */
#include "analyse/ledger/accounting.h"
#include "analyse/ledger/tagger.h"
#include "live/decoder.h"
#include "util/bytes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct checker {
	struct sink sink;
	struct sink *next;
	uint64_t time_ns;
	volatile uint64_t sum;
};

/* Time must not go back, and the sanitiser must accept all that an event points to. */
static void check(struct checker *checker, const struct event *event)
{
	const struct raw_stack *raw = event->stack.raw;

	if (event->type != EVENT_RUN_BEGIN && event->time_ns < checker->time_ns)
		abort();
	checker->time_ns = event->time_ns;
	if (event_places_code(event) && event->type != EVENT_UNMAP_ALL)
		checker->sum += strlen(event->map.path);
	for (uint32_t i = 0; raw && i < raw->kernel_depth; i++)
		checker->sum += raw->kernel_chain[i];
	for (uint32_t i = 0; raw && i < raw->piece_count; i++) {
		if (raw->pieces[i].size)
			checker->sum += raw->pieces[i].data[raw->pieces[i].size - 1];
	}
	for (uint32_t i = 0; raw && i < raw->chain.count; i++)
		checker->sum += raw->chain.links[i];
	if (raw && raw->forecast && *raw->forecast != (uint32_t)raw->user_pc)
		abort();
}

static void brief(struct scouts *scouts maybe_unused)
{
}

/* Some samples get their own PC as a forecast, which must come back with no other. */
static void expect(const struct scouts *scouts maybe_unused, const uint32_t *words)
{
	(void)*(const volatile uint32_t *)words;
}

static void forecast(struct scouts *scouts maybe_unused, size_t scout maybe_unused,
		     int32_t pid maybe_unused, int32_t tid maybe_unused,
		     const struct raw_stack *raw, id_vec *out)
{
	if (raw->user_pc % 3)
		vec_push(out, raw->user_pc);
}

static int take(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct checker *checker = container_of(sink, struct checker, sink);

	for_each_event(event, events, count) {
		check(checker, event);
		if (count > 1 && event->type != EVENT_SWITCH && event->type != EVENT_WAKEUP &&
		    event->type != EVENT_CONTEXT && event->type != EVENT_REGION)
			abort();
	}
	return sink_take(checker->next, events, count, err);
}

static void decode(struct bytes bytes, struct decoder *decoder)
{
	struct error err;

	bytes_take(&bytes, RAW_MAGIC_SIZE);
	for (;;) {
		struct packet_header header;
		const void *data;

		bytes_copy(&bytes, sizeof(header), &header);
		data = bytes_take(&bytes, header.size);
		if (bytes.overrun)
			break;
		if (decoder_take(decoder, packet_of(header.kind, header.cpu, data, header.size),
				 &err) < 0)
			return;
		for (struct packet *spent; (spent = packets_take(&decoder->spent));)
			free(spent);
	}
	decoder_cut(decoder, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct backend *backend = size >= RAW_MAGIC_SIZE ? backend_of_raw(data) : NULL;
	struct catalog catalog;
	struct filter filter;
	struct tagger tagger;
	struct checker checker = { .sink.take = take, .next = &tagger.sink };
	struct accounting *accounting;
	struct scouts scouts = { 2, brief, forecast, expect };
	struct decoder decoder;

	catalog_init(&catalog);
	filter_init(&filter, NULL, &catalog);
	accounting = accounting_new(&catalog, &filter, &(struct accounting_client){ 0 });
	tagger_init(&tagger, &catalog, &filter, accounting_sink(accounting));
	decoder_init(&decoder, backend ?: backend_choose(BACKEND_MODULE), &catalog, &checker.sink);
	/* Threads are slow to start, so few inputs get them. */
	decoder.scouts = size % 64 == 0 ? &scouts : NULL;
	decode(bytes_over(data, size), &decoder);
	decoder_fini(&decoder);
	tagger_fini(&tagger);
	accounting_free(accounting);
	filter_fini(&filter);
	catalog_fini(&catalog);
	return 0;
}
