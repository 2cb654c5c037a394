// SPDX-License-Identifier: GPL-2.0-or-later
/* A NUL separates documents. Every sample must come in order, and refer to what exists. */
#include "../lib/memory_input.h"
#include "import/xctrace/tables.h"

#define MAX_DOCUMENTS 3

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct checker {
	struct sink sink;
	struct catalog catalog;
	uint64_t time_ns;
};

static void check_sample(struct sink *sink, const struct event *event)
{
	struct checker *checker = container_of(sink, struct checker, sink);
	const struct catalog *catalog = &checker->catalog;

	if (event->type != EVENT_SAMPLE)
		return;
	if (event->time_ns < checker->time_ns || event->cpu >= MAX_CPUS || !event->stack.id ||
	    event->stack.id >= catalog->code.stacks.count)
		abort();
	for (uint32_t i = 0; i < event->sample.value_count; i++) {
		if (event->sample.values[i].counter >= catalog->counters.count)
			abort();
	}
	checker->time_ns = event->time_ns;
}

static int take(struct sink *sink, struct event *events, size_t count,
		struct error *err maybe_unused)
{
	for_each_event(event, events, count)
		check_sample(sink, event);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct checker checker = { .sink.take = take };
	struct input input = { .format = &xctrace_format };
	const struct source_options options = { 0 };
	struct error err;

	for (size_t at = 0; at < size && input.streams.count < MAX_DOCUMENTS;) {
		size_t length = strnlen((const char *)data + at, size - at);

		stream_over(vec_add(&input.streams), data + at, length);
		at += length + 1;
	}
	xctrace_format.detect(data, size);
	catalog_init(&checker.catalog);
	input_read(&input, &options, &checker.catalog, &checker.sink, &err);
	input_close(&input);
	catalog_fini(&checker.catalog);
	return 0;
}
