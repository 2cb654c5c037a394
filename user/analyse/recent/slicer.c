// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/recent/slicer.h"

#include <signal.h>
#include <sys/mman.h>

#include "analyse/ledger/tagger.h"
#include "util/alloc.h"
#include "util/scope.h"

struct sliced_cpu {
	bool has_reading, has_overhead;
	uint64_t reading[MAX_SLOTS];
	uint64_t overhead[MAX_SLOTS];
};

struct slicer {
	struct sink sink;
	struct catalog *catalog;
	const struct frame_namer *namer;
	slice_taker *take;
	void *argument;
	struct filter no_filter;
	struct tagger tagger; /* follows what the next slice must be told */
	vec_of(struct sliced_cpu) cpus;
	event_vec opening; /* the first events of the next slice */

	/* The slice in hand. */
	struct writer *writer; /* NULL between two */
	int fd; /* the writer's */
	uint64_t totals[MAX_SLOTS];
	bool has_losses;
};

static int send_one(struct slicer *slicer, struct event event, struct error *err)
{
	event.time_ns = catalog_last_run(slicer->catalog)->start_ns;
	return sink_take(&slicer->tagger.sink, &event, 1, err);
}

static int begin_slice(struct slicer *slicer, struct error *err)
{
	slicer->fd = memfd_create("pmccollect-slice", MFD_CLOEXEC);
	if (slicer->fd < 0)
		return fail(err, errno, "cannot keep recent samples in memory: %m");
	slicer->writer =
		writer_new_on(slicer->fd, "recent samples", slicer->catalog, slicer->namer);
	memset(slicer->totals, 0, sizeof(slicer->totals));
	slicer->has_losses = false;
	/* A tagger that starts afresh knows only living threads, so its tables do not grow. */
	tagger_fini(&slicer->tagger);
	slicer->catalog->threads.count = 1;
	tagger_init(&slicer->tagger, slicer->catalog, &slicer->no_filter,
		    writer_sink(slicer->writer));
	if (send_one(slicer, event_of(EVENT_RUN_BEGIN), err) < 0)
		return error_result(err);
	vec_for_each(event, &slicer->opening) {
		if (send_one(slicer, *event, err) < 0)
			return error_result(err);
	}
	return 0;
}

/* The readings come last, which is how slices.c tells where the opening ends. */
static void prepare_opening(struct slicer *slicer)
{
	/* An exit may be among the lost records, and its thread would be restated for ever. */
	vec_for_each(thread, &slicer->catalog->threads) {
		if (slicer->has_losses && thread->tid > 0 && !thread->ended)
			thread->ended = kill(thread->tid, 0) < 0 && errno == ESRCH;
	}
	slicer->opening.count = 0;
	tagger_restate(&slicer->tagger, &slicer->opening);
	vec_for_each(cpu, &slicer->cpus) {
		struct event event = event_of(EVENT_OVERHEAD);

		event.cpu = (int32_t)(cpu - slicer->cpus.items);
		event.overhead = cpu->overhead;
		if (cpu->has_overhead)
			vec_push(&slicer->opening, event);
	}
	vec_for_each(cpu, &slicer->cpus) {
		struct event event = event_of(EVENT_READING);

		event.cpu = (int32_t)(cpu - slicer->cpus.items);
		event.cause = READING_START;
		event.reading = cpu->reading;
		if (cpu->has_reading)
			vec_push(&slicer->opening, event);
	}
}

/* The catalog's run stands for each slice in turn. A counter that has a flaw keeps it. */
static int end_slice(struct slicer *slicer, uint64_t time_ns, struct error *err)
{
	struct run *run = catalog_last_run(slicer->catalog);
	int status;

	run->finished = true;
	run->failed = false;
	run->elapsed_ns = time_ns - MIN(run->start_ns, time_ns);
	run->shed_stacks = 0; /* readers count them */
	memcpy(run->totals, slicer->totals, sizeof(run->totals));
	prepare_opening(slicer);
	status = send_one(slicer, event_of(EVENT_RUN_END), err) ?:
			 writer_finish(slicer->writer, err)	?:
			 slicer->take(slicer->argument, slicer->fd, err);
	writer_free(take_pointer(&slicer->writer));
	run->finished = false;
	run->start_ns = time_ns;
	run->throttled = run->lost_mappings = run->hidden_ns = run->dropped_marks = 0;
	return status;
}

static void follow(struct slicer *slicer, const struct event *event)
{
	uint32_t slot_count = catalog_last_run(slicer->catalog)->slot_count;
	struct sliced_cpu *cpu;

	slicer->has_losses |= event->type == EVENT_LOSS;
	if (event->cpu == CPU_UNKNOWN)
		return;
	cpu = vec_slot(&slicer->cpus, event->cpu);
	for (uint32_t slot = 0; event->reading && slot < slot_count; slot++) {
		uint64_t value = MAX(event->reading[slot], cpu->reading[slot]);

		slicer->totals[slot] += cpu->has_reading ? value - cpu->reading[slot] : 0;
		cpu->reading[slot] = value;
	}
	cpu->has_reading |= event->reading != NULL;
	if (event->type == EVENT_OVERHEAD) {
		memcpy(cpu->overhead, event->overhead, slot_count * sizeof(*cpu->overhead));
		cpu->has_overhead = true;
	}
}

static int take(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct slicer *slicer = container_of(sink, struct slicer, sink);
	const struct catalog *catalog = slicer->catalog;

	/* Those of a tally, or of waits, span many slices. */
	if (catalog->counters.count > catalog_last_run(catalog)->slot_count)
		return fail(err, EINVAL, "%s cannot be shown live; use 'record', and then 'browse'",
			    catalog_counter_name(catalog, catalog->counters.count - 1));
	if (!slicer->writer && begin_slice(slicer, err) < 0)
		return error_result(err);
	if (events->type == EVENT_RUN_BEGIN)
		return 0;
	if (events->type == EVENT_INTERVAL || events->type == EVENT_RUN_END)
		return end_slice(slicer, events->time_ns, err);
	for_each_event(event, events, count)
		follow(slicer, event);
	return sink_take(&slicer->tagger.sink, events, count, err);
}

struct slicer *slicer_new(struct catalog *catalog, const struct frame_namer *namer,
			  slice_taker *taker, void *argument)
{
	struct slicer *slicer = alloc_one(struct slicer);

	*slicer = (struct slicer){ { take }, catalog, namer, taker, .argument = argument };
	filter_init(&slicer->no_filter, NULL, catalog);
	return slicer;
}

void slicer_free(struct slicer *slicer)
{
	if (!slicer)
		return;
	writer_free(slicer->writer);
	tagger_fini(&slicer->tagger);
	vec_fini(&slicer->cpus);
	vec_fini(&slicer->opening);
	free(slicer);
}

struct sink *slicer_sink(struct slicer *slicer)
{
	return &slicer->sink;
}
