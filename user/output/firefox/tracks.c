// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/firefox/tracks.h"

#include "util/alloc.h"
#include "util/scope.h"

/* A counter's steps last at least the first, and a part of the time so far: long runs have few. */
#define SHORTEST_STEP_NS NS_PER_MS
#define STEPS_OF_TIME_SO_FAR 2000

static uint64_t track_time(const struct firefox_tracks *tracks, uint64_t time_ns)
{
	return tracks->end_ns + time_ns - MIN(catalog_last_run(tracks->catalog)->start_ns, time_ns);
}

static struct firefox_thread *thread_of(struct firefox_tracks *tracks, uint32_t id)
{
	uint32_t number = map_number(&tracks->thread_ids, id);
	struct firefox_thread *thread = vec_slot(&tracks->threads, number - 1);

	thread->thread = id;
	return thread;
}

static void take_sample(void *argument, const struct timed_sample *given)
{
	struct firefox_tracks *tracks = argument;
	struct firefox_thread *thread = thread_of(tracks, given->owner.thread);
	struct firefox_sample sample = { track_time(tracks, given->time_ns), given->value,
					 thread->on_cpu_ns, given->owner.stack };

	if (thread->samples.count)
		sample.time_ns = MAX(sample.time_ns, vec_last(&thread->samples)->time_ns);
	vec_push(&thread->samples, sample);
	thread->on_cpu_ns = 0;
	tracks->lacks_times |= given->time_ns == TIME_UNKNOWN;
	tracks->weighed_by = given->counter;
	tracks->point_count++;
}

/* Its times are the input's. One that goes on from the last of its kind and name only extends that. */
static void add_marker(struct firefox_tracks *tracks, uint32_t id, struct firefox_marker marker)
{
	struct firefox_thread *thread = thread_of(tracks, id);
	uint32_t *last_id = &thread->last_markers[marker.kind];
	struct firefox_marker *last = *last_id ? &thread->markers.items[*last_id - 1] : NULL;

	marker.start_ns = track_time(tracks, marker.start_ns);
	marker.end_ns = track_time(tracks, marker.end_ns);
	if (last && last->end_ns == marker.start_ns && last->name == marker.name &&
	    last->stack == marker.stack) {
		last->end_ns = marker.end_ns;
	} else if (tracks->marker_count++ < FIREFOX_MAX_MARKERS) {
		vec_push(&thread->markers, marker);
		*last_id = thread->markers.count;
		tracks->markers_end_ns = MAX(tracks->markers_end_ns, marker.end_ns);
	}
}

static void take_wait(void *argument, const struct timed_sample *wait)
{
	struct firefox_tracks *tracks = argument;
	auto_free char *name = alloc_printf("Off CPU: %s", wait_reason_name(wait->owner.reason));

	add_marker(tracks, wait->owner.thread,
		   (struct firefox_marker){
			   wait->time_ns - MIN(wait->value, wait->time_ns), wait->time_ns,
			   MARKER_WAIT, catalog_string(tracks->catalog, name), wait->owner.stack });
}

static void take_slice(void *argument, const struct slice *slice)
{
	struct firefox_tracks *tracks = argument;
	struct firefox_marker marker = { slice->start_ns, slice->end_ns, MARKER_REGION,
					 .name = slice->region };

	if (slice->role != ROLE_TARGET || slice->end_ns <= slice->start_ns)
		return;
	if (slice->region)
		add_marker(tracks, slice->thread, marker);
	if (slice->kind == SLICE_RUN)
		return;
	marker.kind = MARKER_WAIT;
	marker.name =
		catalog_string(tracks->catalog, slice->kind == SLICE_WAIT ? "Runnable" : "Blocked");
	add_marker(tracks, slice->thread, marker);
}

static struct firefox_counter *counter_of(struct firefox_tracks *tracks, struct firefox_counter key)
{
	uint32_t number = map_number(&tracks->counter_ids,
				     pair_key(key.leader, 2 * key.index + key.is_meter));

	if (number > tracks->counters.count)
		vec_push(&tracks->counters, key);
	return &tracks->counters.items[number - 1];
}

/* @count is from between the input's two times. If the start is unknown, it is the last step's end. */
static void add_count(struct firefox_tracks *tracks, struct firefox_counter key, uint64_t start_ns,
		      uint64_t end_ns, double count)
{
	struct firefox_counter *counter = counter_of(tracks, key);
	struct firefox_step step = { track_time(tracks, end_ns), count }, *last;
	uint64_t length_ns = MAX(step.end_ns / STEPS_OF_TIME_SO_FAR, SHORTEST_STEP_NS);
	uint64_t from_ns = start_ns == TIME_UNKNOWN ? step.end_ns - MIN(length_ns, step.end_ns) :
						      track_time(tracks, start_ns);
	size_t before = counter->steps.count;

	if (!before ||
	    (start_ns != TIME_UNKNOWN && from_ns > vec_last(&counter->steps)->end_ns + length_ns))
		vec_push(&counter->steps, (struct firefox_step){ from_ns, 0 });
	last = vec_last(&counter->steps);
	if (counter->steps.count > 1 &&
	    (step.end_ns <= last->end_ns || last->end_ns - last[-1].end_ns < length_ns))
		*last = (struct firefox_step){ MAX(step.end_ns, last->end_ns),
					       last->count + count };
	else
		vec_push(&counter->steps, step);
	tracks->point_count += counter->steps.count - before;
}

/* --module and --function cannot be applied to what a process counted in a millisecond. */
static void add_process_count(struct firefox_tracks *tracks, uint32_t thread, uint64_t start_ns,
			      uint64_t end_ns, struct sample_value count)
{
	struct firefox_counter key = { tracks->catalog->threads.items[thread].leader,
				       .index = count.counter };

	if (!filter_selects_code(tracks->filter))
		add_count(tracks, key, start_ns, end_ns, (double)count.value);
}

static void take_window(void *argument, const struct window *window)
{
	struct firefox_tracks *tracks = argument;
	const struct run *run = catalog_last_run(tracks->catalog);

	if (!window->selected || window->role != ROLE_TARGET || window->lost)
		return;
	tracks->knows_on_cpu = !(tracks->catalog->gaps & GAP_READINGS);
	thread_of(tracks, window->thread)->on_cpu_ns += window->end_ns - window->start_ns;
	for (uint32_t slot = 0; slot < run->slot_count; slot++) {
		if (!run->slot_sets[slot])
			add_process_count(tracks, window->thread, window->start_ns, window->end_ns,
					  (struct sample_value){ run->slot_counters[slot],
								 window->values[slot] });
	}
}

static void take_meter(struct firefox_tracks *tracks, const struct event *event)
{
	const struct meter_reading *reading = &event->meter;

	if (reading->since_ns < event->time_ns && isfinite(reading->per_second))
		add_count(tracks,
			  (struct firefox_counter){ .index = reading->index, .is_meter = true },
			  reading->since_ns, event->time_ns,
			  reading->per_second * (double)(event->time_ns - reading->since_ns) /
				  NS_PER_SECOND);
}

static void take_timed_event(struct firefox_tracks *tracks, const struct event *event)
{
	if (event->type == EVENT_SAMPLE && !event->reading && event->tags.selected) {
		for (uint32_t i = 0; i < event->sample.value_count; i++)
			add_process_count(tracks, event->tags.thread, TIME_UNKNOWN, event->time_ns,
					  event->sample.values[i]);
	} else if (event->type == EVENT_LOSS && tracks->threads.count) {
		/* Whose they were is unknown, and a marker needs a thread. */
		add_marker(tracks, tracks->threads.items[0].thread,
			   (struct firefox_marker){
				   event->time_ns, event->time_ns, MARKER_LOSS,
				   .name = catalog_string(tracks->catalog, "Lost records") });
	} else if (event->type == EVENT_METER) {
		take_meter(tracks, event);
	}
}

static int take(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct firefox_tracks *tracks = container_of(sink, struct firefox_tracks, sink);

	if (sink_take(&tracks->stream.sink, events, count, err) < 0)
		return error_result(err);
	for_each_event(event, events, count) {
		uint64_t end_ns = catalog_last_run(tracks->catalog)->end_ns;

		timeline_take(tracks->timeline, event);
		if (event->time_ns != TIME_UNKNOWN)
			take_timed_event(tracks, event);
		if (event->type == EVENT_RUN_END && end_ns != TIME_UNKNOWN)
			tracks->end_ns = track_time(tracks, end_ns);
	}
	if (tracks->lacks_times)
		return fail(
			err, ENODATA,
			"the Firefox Profiler needs the times of samples, and this input lacks them; use the pprof or html format");
	if (tracks->point_count > FIREFOX_MAX_POINTS)
		return fail(
			err, E2BIG,
			"the firefox format is past its limit of %d samples and steps of counters; select less with --pid, --cpu or --time",
			FIREFOX_MAX_POINTS);
	return 0;
}

void firefox_tracks_init(struct firefox_tracks *tracks, struct functions *functions,
			 const struct filter *filter, const char *event)
{
	const struct sample_client client = { event ?: "samples", take_sample, take_wait,
					      take_window, tracks };

	*tracks = (struct firefox_tracks){
		.sink.take = take,
		.weighed_by = MEASURE_SAMPLES,
		.catalog = functions->catalog,
		.filter = filter,
		.timeline = timeline_new(functions->catalog, filter, take_slice, tracks),
	};
	sample_stream_init(&tracks->stream, functions, filter, &client);
}

void firefox_tracks_fini(struct firefox_tracks *tracks)
{
	vec_for_each(thread, &tracks->threads) {
		vec_fini(&thread->samples);
		vec_fini(&thread->markers);
	}
	vec_for_each(counter, &tracks->counters)
		vec_fini(&counter->steps);
	vec_fini(&tracks->threads);
	vec_fini(&tracks->counters);
	map_fini(&tracks->thread_ids);
	map_fini(&tracks->counter_ids);
	timeline_free(tracks->timeline);
	sample_stream_fini(&tracks->stream);
}

int firefox_tracks_check(const struct firefox_tracks *tracks, const struct profile *profile,
			 warning_vec *cautions, struct error *err)
{
	if (tracks->marker_count > FIREFOX_MAX_MARKERS)
		warnings_add(
			cautions,
			"only the first %d markers are kept, which end at %.3f s; select less with --pid, --cpu or --time",
			FIREFOX_MAX_MARKERS, (double)tracks->markers_end_ns / NS_PER_SECOND);
	if (filter_selects_code(tracks->filter))
		warnings_add(cautions, "under --module or --function, counters have no tracks");
	else if (vec_any(run, &tracks->catalog->runs, run_rotates(run)))
		warnings_add(cautions, "the counters that took turns have no tracks");
	return sample_stream_check(&tracks->stream, profile, cautions, err);
}
