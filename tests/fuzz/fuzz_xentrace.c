// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a Xen trace into the timeline, and checks what the timeline promises of any input. */
#include "analyse/ledger/tagger.h"
#include "analyse/sched/timeline.h"
#include "../lib/memory_input.h"
#include "import/xentrace/records.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct checker {
	struct sink sink;
	struct timeline *timeline;
	uint64_t time_ns;
	u64_vec cpu_ends_ns, thread_ends_ns;
};

static void check_follows(uint64_t *end_ns, const struct slice *slice)
{
	if (slice->start_ns < *end_ns || slice->end_ns < slice->start_ns)
		abort();
	*end_ns = slice->end_ns;
}

static void check_slice(void *argument, const struct slice *slice)
{
	struct checker *checker = argument;

	if (slice->kind == SLICE_RUN && slice->cpu != CPU_UNKNOWN)
		check_follows(vec_slot(&checker->cpu_ends_ns, slice->cpu), slice);
	if (slice->role == ROLE_TARGET)
		check_follows(vec_slot(&checker->thread_ends_ns, slice->thread), slice);
}

static void check_event(struct sink *sink, const struct event *event)
{
	struct checker *checker = container_of(sink, struct checker, sink);

	if (event->time_ns < checker->time_ns)
		abort();
	if (event->time_ns != TIME_UNKNOWN)
		checker->time_ns = event->time_ns;
	timeline_take(checker->timeline, event);
}

static int take(struct sink *sink, struct event *events, size_t count,
		struct error *err maybe_unused)
{
	for_each_event(event, events, count)
		check_event(sink, event);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct source_options options = { .wants_named = true, .tsc_hz = size % 8 ? 0 : 1 };
	struct checker checker = { .sink.take = take };
	struct catalog catalog;
	struct filter filter;
	struct tagger tagger;
	struct error err;

	catalog_init(&catalog);
	filter_init(&filter, NULL, &catalog);
	checker.timeline = timeline_new(&catalog, &filter, check_slice, &checker);
	tagger_init(&tagger, &catalog, &filter, &checker.sink);
	input_read_memory(&xentrace_format, data, size, &options, &catalog, &tagger.sink, &err);
	tagger_fini(&tagger);
	timeline_free(checker.timeline);
	vec_fini(&checker.cpu_ends_ns);
	vec_fini(&checker.thread_ends_ns);
	catalog_fini(&catalog);
	return 0;
}
