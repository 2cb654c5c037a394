// SPDX-License-Identifier: GPL-2.0-or-later
#include "perf_harness.h"

#include "../lib/memory_input.h"

struct checker {
	struct sink sink;
	struct catalog catalog;
	uint64_t now_ns;
	volatile uint64_t sum; /* of all that events point to, so that a sanitizer sees it read */
};

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void read_stack(struct checker *checker, const struct raw_stack *raw)
{
	for (uint32_t i = 0; i < raw->kernel_depth; i++)
		checker->sum += raw->kernel_chain[i];
	for (uint32_t i = 0; i < raw->user_depth; i++)
		checker->sum += raw->user_chain[i];
	for (uint32_t i = 0; i < raw->piece_count; i++)
		checker->sum += raw->pieces[i].data[raw->pieces[i].size - 1];
}

static void check_event(struct sink *sink, const struct event *event)
{
	struct checker *checker = container_of(sink, struct checker, sink);

	require(event->cpu >= CPU_UNKNOWN && event->cpu < MAX_CPUS);
	require(event->pid >= PID_UNKNOWN && event->tid >= PID_UNKNOWN);
	if (event->time_ns != TIME_UNKNOWN) {
		require(event->time_ns >= checker->now_ns);
		checker->now_ns = event->time_ns;
	}
	if (event->stack.raw)
		read_stack(checker, event->stack.raw);
	for (uint32_t i = 0; event->type == EVENT_SAMPLE && i < event->sample.value_count; i++)
		require(event->sample.values[i].counter < checker->catalog.counters.count);
	if (event_places_code(event)) {
		require(event->map.start < event->map.end);
		checker->sum += strlen(event->map.path);
	}
	if (event->type == EVENT_NAMED)
		checker->sum += strlen(event->named.name) + strlen(event->named.detail);
}

static int take(struct sink *sink, struct event *events, size_t count,
		struct error *err maybe_unused)
{
	for_each_event(event, events, count)
		check_event(sink, event);
	return 0;
}

void fuzz_import(const struct source_format *format, const uint8_t *data, size_t size)
{
	struct source_options options = { .wants_named = true };
	struct checker checker = { .sink.take = take };
	struct error err;

	catalog_init(&checker.catalog);
	input_read_memory(format, data, size, &options, &checker.catalog, &checker.sink, &err);
	catalog_fini(&checker.catalog);
}
