// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/trace.h"

#include <math.h>

#include "analyse/ledger/accounting.h"
#include "analyse/sched/timeline.h"
#include "model/contexts.h"
#include "output/trace_events.h"
#include "util/alloc.h"
#include "util/scope.h"

#define GAP_BETWEEN_RUNS_NS NS_PER_MS
#define SHORTEST_STEP_NS NS_PER_MS

/* Slices that touch and have one name, drawn as one. Its times are the document's. */
struct trace_span {
	struct trace_track track;
	uint32_t name;
	uint64_t start_ns;
	uint64_t end_ns;
};

struct thread_track {
	uint32_t thread; /* its latest entry */
	struct trace_span region;
};

struct cpu_track {
	bool used;
	struct trace_span domain;
};

/* A counter's rate on one CPU, over steps of at least SHORTEST_STEP_NS. */
struct trace_rate {
	int32_t cpu;
	uint32_t counter;
	uint64_t from_ns;
	uint64_t sum; /* since then */
	double shown;
};

struct trace_writer {
	struct sink sink;
	struct trace_events events;
	struct catalog *catalog;
	struct functions *functions;
	struct filter *filter;
	struct timeline *timeline;
	struct accounting *accounting;
	bool has_timed_samples;
	uint64_t run_offset_ns; /* runs are laid end to end */

	vec_of(struct cpu_track) cpus;
	vec_of(struct thread_track) threads;
	struct map thread_places; /* by pid and tid; plus one */
	vec_of(struct trace_rate) rates; /* of the present run */
	struct map rate_places; /* by CPU and counter; plus one */
	bool has_rates;
	bool has_meters;
	warning_vec cautions;
};

static uint64_t document_time(const struct trace_writer *writer, uint64_t time_ns)
{
	uint64_t start_ns = catalog_last_run(writer->catalog)->start_ns;

	return writer->run_offset_ns + time_ns - MIN(start_ns, time_ns);
}

static struct trace_track track_of_thread(const struct trace_writer *writer, uint32_t id)
{
	const struct thread *thread = &writer->catalog->threads.items[id];

	return (struct trace_track){ thread->pid == PID_UNKNOWN ? thread->tid : thread->pid,
				     thread->tid };
}

static struct trace_track track_of_cpu(int64_t pid, int32_t cpu)
{
	return (struct trace_track){ pid, pid + 1 + cpu };
}

static struct thread_track *use_thread(struct trace_writer *writer, uint32_t thread)
{
	struct trace_track track = track_of_thread(writer, thread);
	uint32_t index = map_number(&writer->thread_places, pair_key(track.pid, track.tid)) - 1;
	struct thread_track *used = vec_slot(&writer->threads, index);

	used->region.track = track;
	used->thread = thread;
	return used;
}

static struct cpu_track *use_cpu(struct trace_writer *writer, int32_t number)
{
	struct cpu_track *cpu = vec_slot(&writer->cpus, number);

	cpu->used = true;
	return cpu;
}

static void close_span(struct trace_writer *writer, const struct trace_span *span,
		       const char *category)
{
	if (!span->name)
		return;
	trace_begin_slice(&writer->events, span->track, category,
			  catalog_text(writer->catalog, span->name), span->start_ns, span->end_ns);
	trace_end_event(&writer->events);
}

static void extend_span(struct trace_writer *writer, struct trace_span *span, const char *category,
			uint32_t name, const struct slice *slice)
{
	if (span->name != name || span->end_ns != slice->start_ns) {
		close_span(writer, span, category);
		span->name = name;
		span->start_ns = slice->start_ns;
	}
	span->end_ns = slice->end_ns;
}

static void draw_on_cpu(struct trace_writer *writer, const struct slice *slice)
{
	const struct thread *thread = &writer->catalog->threads.items[slice->thread];
	struct trace_span *domain = &use_cpu(writer, slice->cpu)->domain;

	if (slice->role == ROLE_IDLE)
		return;
	trace_begin_slice(&writer->events, track_of_cpu(CPUS_PID, slice->cpu),
			  slice->role == ROLE_TARGET ? "cpu" : "other",
			  catalog_name(writer->catalog, thread->comm) ?: NAME_UNKNOWN,
			  slice->start_ns, slice->end_ns);
	json_i64(&writer->events.json, "tid", thread->tid);
	trace_end_event(&writer->events);
	if (slice->role != ROLE_TARGET)
		return;
	if (slice->domain)
		domain->track = track_of_cpu(DOMAINS_PID, slice->cpu);
	extend_span(writer, domain, "domain", slice->domain, slice);
}

static void draw_on_thread(struct trace_writer *writer, const struct slice *slice)
{
	static const char *const names[SLICE_KIND_COUNT] = {
		[SLICE_RUN] = "run", [SLICE_WAIT] = "wait", [SLICE_BLOCKED] = "blocked"
	};
	struct trace_span *region = &use_thread(writer, slice->thread)->region;

	extend_span(writer, region, "region", slice->region, slice);
	trace_begin_slice(&writer->events, region->track, "thread", names[slice->kind],
			  slice->start_ns, slice->end_ns);
	if (slice->kind == SLICE_RUN && slice->cpu != CPU_UNKNOWN)
		json_i64(&writer->events.json, "cpu", slice->cpu);
	trace_end_event(&writer->events);
}

static void draw_migration(struct trace_writer *writer, const struct slice *slice)
{
	struct json *json = &writer->events.json;

	trace_begin_instant(&writer->events, use_thread(writer, slice->thread)->region.track,
			    "migration", "migration", slice->start_ns);
	json_i64(json, "from", slice->migrated_from);
	json_i64(json, "to", slice->cpu);
	json_string(json, "class",
		    migration_class_name(
			    catalog_migration(writer->catalog, slice->migrated_from, slice->cpu)));
	trace_end_event(&writer->events);
}

/* From the waker to the run that follows @wait. */
static void draw_wakeup(struct trace_writer *writer, const struct slice *wait)
{
	const struct waker *waker = &wait->waker;
	uint64_t time_ns = document_time(writer, waker->time_ns);
	struct trace_track from = track_of_cpu(CPUS_PID, waker->cpu);

	if (waker->is_target && writer->catalog->threads.items[waker->thread].tid) {
		from = use_thread(writer, waker->thread)->region.track;
	} else if (waker->cpu == CPU_UNKNOWN) {
		return;
	} else {
		/* An arrow needs a slice to start from, and an idle CPU has none. */
		use_cpu(writer, waker->cpu);
		trace_begin_slice(&writer->events, from, "waker",
				  catalog_name(writer->catalog, waker->interrupt)     ?:
					  thread_comm(writer->catalog, waker->thread) ?:
											NAME_UNKNOWN,
				  time_ns, time_ns);
		trace_end_event(&writer->events);
	}
	trace_arrow(&writer->events, "wakeup", from, time_ns,
		    use_thread(writer, wait->thread)->region.track, wait->end_ns);
}

static void take_slice(void *argument, const struct slice *given)
{
	struct trace_writer *writer = argument;
	struct slice slice = *given;

	slice.start_ns = document_time(writer, slice.start_ns);
	slice.end_ns = document_time(writer, slice.end_ns);
	if (slice.end_ns > slice.start_ns && slice.kind == SLICE_RUN && slice.cpu != CPU_UNKNOWN)
		draw_on_cpu(writer, &slice);
	if (slice.end_ns > slice.start_ns && slice.role == ROLE_TARGET)
		draw_on_thread(writer, &slice);
	if (slice.migrated_from != CPU_UNKNOWN && slice.role == ROLE_TARGET)
		draw_migration(writer, &slice);
	if (slice.kind == SLICE_WAIT && slice.waker.time_ns)
		draw_wakeup(writer, &slice);
}

static void show_rate(struct trace_writer *writer, struct trace_rate *rate, double value)
{
	const char *counter = catalog_counter_name(writer->catalog, rate->counter);
	auto_free char *name = NULL;

	if (value == rate->shown)
		return;
	if (!writer->has_rates)
		trace_name_process(&writer->events, RATES_PID, "Counter rates");
	writer->has_rates = true;
	if (rate->cpu != CPU_UNKNOWN)
		name = alloc_printf("CPU %d %s", rate->cpu, counter);
	trace_counter(&writer->events, RATES_PID, name ? name : counter, rate->from_ns,
		      "per second", value);
	rate->shown = value;
}

static void end_step(struct trace_writer *writer, struct trace_rate *rate, uint64_t to_ns)
{
	show_rate(writer, rate,
		  (double)rate->sum * NS_PER_SECOND / (double)(to_ns - rate->from_ns));
	rate->from_ns = to_ns;
	rate->sum = 0;
}

/* @count is what the counter gained up to @time_ns, since the last call for it. */
static void add_to_rate(struct trace_writer *writer, int32_t cpu, uint32_t counter,
			uint64_t time_ns, uint64_t count)
{
	uint32_t place = map_number(&writer->rate_places, pair_key(cpu, counter));
	struct trace_rate *rate;

	if (place > writer->rates.count)
		vec_push(&writer->rates,
			 (struct trace_rate){ cpu, counter, writer->run_offset_ns, 0, 0 });
	rate = &writer->rates.items[place - 1];
	rate->sum += count;
	if (time_ns >= rate->from_ns + SHORTEST_STEP_NS)
		end_step(writer, rate, time_ns);
}

static void end_rates(struct trace_writer *writer, uint64_t end_ns)
{
	vec_for_each(rate, &writer->rates) {
		if (rate->from_ns < end_ns)
			end_step(writer, rate, end_ns);
		show_rate(writer, rate, 0);
	}
	writer->rates.count = 0;
	map_fini(&writer->rate_places);
}

/* Within its thread's run. Every CPU's idle task is one thread, so theirs are drawn on the CPUs. */
static void draw_context(struct trace_writer *writer, const struct window *window)
{
	const char *name = catalog_text(writer->catalog, window->context);
	struct trace_track track = track_of_cpu(CPUS_PID, window->cpu);

	if (!strcmp(name, CONTEXT_USER) || !strcmp(name, CONTEXT_KERNEL))
		return;
	if (writer->catalog->threads.items[window->thread].tid)
		track = use_thread(writer, window->thread)->region.track;
	else
		use_cpu(writer, window->cpu);
	trace_begin_slice(&writer->events, track, "context", name,
			  document_time(writer, window->start_ns),
			  document_time(writer, window->end_ns));
	trace_end_event(&writer->events);
}

static void take_window(void *argument, const struct window *window)
{
	struct trace_writer *writer = argument;
	const struct run *run = catalog_last_run(writer->catalog);
	bool counts = window->selected && window->role == ROLE_TARGET && !window->lost;

	if (counts && window->context && run->trigger_slots && window->end_ns > window->start_ns)
		draw_context(writer, window);
	for (uint32_t slot = 0; slot < run->slot_count; slot++) {
		if (!run->slot_sets[slot])
			add_to_rate(writer, window->cpu, run->slot_counters[slot],
				    document_time(writer, window->end_ns),
				    counts ? window->values[slot] : 0);
	}
}

static void take_sample(struct trace_writer *writer, const struct event *event)
{
	uint32_t leaf = code_leaf(&writer->catalog->code, event->stack.id);

	writer->has_timed_samples = true;
	for (uint32_t i = 0; !event->reading && i < event->sample.value_count; i++)
		add_to_rate(writer, event->cpu, event->sample.values[i].counter,
			    document_time(writer, event->time_ns),
			    event->tags.selected ? event->sample.values[i].value : 0);
	if (!event->tags.selected || event->tid <= 0 || !leaf)
		return;
	trace_begin_instant(
		&writer->events, use_thread(writer, event->tags.thread)->region.track, "sample",
		function_name(writer->functions, functions_of_frame(writer->functions, leaf)),
		document_time(writer, event->time_ns));
	trace_end_event(&writer->events);
}

static void draw_loss(struct trace_writer *writer, const struct event *event)
{
	use_cpu(writer, event->cpu);
	trace_begin_instant(&writer->events, track_of_cpu(CPUS_PID, event->cpu), "loss",
			    "lost records", document_time(writer, event->time_ns));
	json_u64(&writer->events.json, "records", event->lost_records);
	trace_end_event(&writer->events);
}

static void draw_meter(struct trace_writer *writer, const struct event *event)
{
	const struct meter_reading *reading = &event->meter;
	const struct meter *meter = &writer->catalog->meters.items[reading->index];
	auto_free char *series =
		alloc_printf("%s%sper second", meter->unit, *meter->unit ? " " : "");

	if (!writer->has_meters)
		trace_name_process(&writer->events, METERS_PID, "Whole machine");
	writer->has_meters = true;
	if (reading->since_ns < event->time_ns)
		trace_counter(&writer->events, METERS_PID, meter->name,
			      document_time(writer, reading->since_ns), series,
			      isfinite(reading->per_second) ? reading->per_second : 0);
	if (reading->flags & METER_FINAL)
		trace_counter(&writer->events, METERS_PID, meter->name,
			      document_time(writer, event->time_ns), series, 0);
	if (reading->flags & METER_STOPPED)
		warnings_add(&writer->cautions,
			     "%s stopped counting, and its track is 0 from there", meter->name);
}

static void end_run(struct trace_writer *writer)
{
	const struct run *run = catalog_last_run(writer->catalog);
	uint64_t end_ns = document_time(writer, run->end_ns == TIME_UNKNOWN ? 0 : run->end_ns);

	writer->run_offset_ns = end_ns + GAP_BETWEEN_RUNS_NS;
	end_rates(writer, end_ns);
	if (run->has_contexts && !run->trigger_slots)
		warnings_add(&writer->cautions,
			     "stat only sums contexts, so they are not drawn; use record");
	if (run_rotates(run))
		warnings_add(&writer->cautions, "the counters that took turns have no tracks");
	for (uint32_t slot = 0; slot < run->slot_count; slot++) {
		if ((run->invalid_slots | run->lower_bound_slots) >> slot & 1)
			warnings_add(
				&writer->cautions,
				"%s stopped counting at times, so its rates are too low",
				catalog_counter_name(writer->catalog, run->slot_counters[slot]));
	}
	/* A filter on time may keep part of a slice, and no event. */
	writer->filter->events.selected |= timeline_history(writer->timeline)->selected;
}

static int take(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct trace_writer *writer = container_of(sink, struct trace_writer, sink);

	for_each_event(event, events, count) {
		bool timed = event->time_ns != TIME_UNKNOWN;

		/* One at a time, so that rates and slices are written in the order of time. */
		if (sink_take(accounting_sink(writer->accounting), event, 1, err) < 0)
			return error_result(err);
		timeline_take(writer->timeline, event);
		if (event->type == EVENT_SAMPLE && timed)
			take_sample(writer, event);
		else if (event->type == EVENT_LOSS && timed && event->cpu != CPU_UNKNOWN)
			draw_loss(writer, event);
		else if (event->type == EVENT_METER && timed)
			draw_meter(writer, event);
		else if (event->type == EVENT_RUN_END)
			end_run(writer);
	}
	return 0;
}

static void finish_cpus(struct trace_writer *writer)
{
	if (writer->cpus.count)
		trace_name_process(&writer->events, CPUS_PID, "CPUs");
	if (writer->cpus.count && writer->catalog->census.events[EVENT_DOMAIN])
		trace_name_process(&writer->events, DOMAINS_PID, "Domains");
	for (size_t number = 0; number < writer->cpus.count; number++) {
		const struct cpu_track *cpu = &writer->cpus.items[number];
		auto_free char *name = alloc_printf("CPU %zu", number);

		close_span(writer, &cpu->domain, "domain");
		if (cpu->used)
			trace_name_thread(&writer->events, track_of_cpu(CPUS_PID, (int32_t)number),
					  name);
		if (cpu->domain.track.pid)
			trace_name_thread(&writer->events, cpu->domain.track, name);
	}
}

static void finish_threads(struct trace_writer *writer)
{
	const struct thread *threads = writer->catalog->threads.items;
	scoped(map_fini) struct map leaders = { 0 }; /* the latest, by pid */

	vec_for_each(track, &writer->threads) {
		uint32_t leader = threads[track->thread].leader;

		close_span(writer, &track->region, "region");
		trace_name_thread(&writer->events, track->region.track,
				  catalog_name(writer->catalog, threads[track->thread].comm) ?:
					  NAME_UNKNOWN);
		if (leader > map_get(&leaders, track->region.track.pid))
			map_set(&leaders, track->region.track.pid, leader);
	}
	vec_for_each(track, &writer->threads) {
		uint32_t leader = map_get(&leaders, track->region.track.pid);

		if (leader)
			trace_name_process(&writer->events, track->region.track.pid,
					   catalog_name(writer->catalog, threads[leader].comm) ?:
						   NAME_UNKNOWN);
		map_remove(&leaders, track->region.track.pid);
	}
}

bool trace_writer_finish(struct trace_writer *writer, warning_vec *cautions)
{
	struct json *json = &writer->events.json;

	if (!writer->events.begun && !writer->has_timed_samples &&
	    !timeline_has_data(writer->catalog))
		return false;
	finish_cpus(writer);
	finish_threads(writer);
	trace_end_events(&writer->events);
	json_begin_object(json, "metadata");
	vec_for_each(fact, &writer->catalog->facts.all)
		json_string(json, fact->key, fact->value);
	vec_for_each(caution, &writer->cautions)
		warnings_add(cautions, "%s", *caution);
	if (cautions->count)
		json_warnings(json, "warnings", cautions);
	json_end_object(json);
	json_end_object(json);
	return true;
}

struct trace_writer *trace_writer_new(FILE *out, struct functions *functions, struct filter *filter)
{
	struct trace_writer *writer = alloc_one(struct trace_writer);
	const struct accounting_client client = { .window = take_window, .argument = writer };

	*writer = (struct trace_writer){ .sink.take = take,
					 .events.json.out = out,
					 .catalog = functions->catalog,
					 .functions = functions,
					 .filter = filter };
	writer->timeline = timeline_new(writer->catalog, filter, take_slice, writer);
	writer->accounting = accounting_new(writer->catalog, filter, &client);
	return writer;
}

void trace_writer_free(struct trace_writer *writer)
{
	timeline_free(writer->timeline);
	accounting_free(writer->accounting);
	vec_fini(&writer->cpus);
	vec_fini(&writer->threads);
	map_fini(&writer->thread_places);
	vec_fini(&writer->rates);
	map_fini(&writer->rate_places);
	warnings_fini(&writer->cautions);
	free(writer);
}

struct sink *trace_writer_sink(struct trace_writer *writer)
{
	return &writer->sink;
}
