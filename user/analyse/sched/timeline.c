// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/sched/timeline.h"

#include "util/alloc.h"
#include "util/sparse.h"

/* A thread, or one CPU's idle task. */
struct track {
	struct slice slice; /* once it is closed, the next one inherits its tags */
	bool open;
	bool has_run;
	uint32_t pauses_before; /* how many there had been when it opened */
	bool woken_early; /* while still on its CPU: the waker's record can precede the switch */
	struct waker early_waker;
	struct waker waker; /* that began the latest wait */

	/* The wait that led to the open run. It is sent once that run's domain is certain. */
	uint64_t waited_from_ns;
	bool has_wait;
	bool wait_is_latency;
};

struct timeline_cpu {
	uint32_t thread; /* 0 when it is idle, or nobody is known to run */
	struct track idle;
	uint32_t domain;
	uint64_t last_event_ns;
	uint64_t last_reading_ns;
};

struct timeline {
	const struct catalog *catalog;
	const struct filter *filter;
	slice_taker *take;
	void *argument;
	struct filter_history history;

	/* The present run. */
	bool has_readings;
	uint64_t now_ns;
	uint64_t last_loss_ns;
	uint64_t counting_since_ns;
	u64_vec pauses_ns;
	bool paused;
	uint32_t first_thread;
	vec_of(struct track) tracks; /* from first_thread on */
	sparse_of(struct timeline_cpu) cpus; /* by number plus one, for CPU_UNKNOWN */
};

static struct timeline_cpu *cpu_at(struct timeline *timeline, int32_t cpu)
{
	return sparse_slot(&timeline->cpus, cpu + 1);
}

static bool is_running(const struct track *track)
{
	return track->open && track->slice.kind == SLICE_RUN;
}

static bool spans_pause(const struct timeline *timeline, const struct track *track)
{
	return !is_running(track) && track->pauses_before < timeline->pauses_ns.count;
}

static bool clip(const struct timeline *timeline, struct slice *slice)
{
	const struct filter_options *options = timeline->filter->options;
	uint64_t start_ns = catalog_last_run(timeline->catalog)->start_ns;
	uint64_t from_ns = start_ns + MIN(options->from_ns, UINT64_MAX - start_ns);
	uint64_t to_ns = start_ns + MIN(options->to_ns, UINT64_MAX - start_ns);

	if (slice->end_ns < from_ns || slice->start_ns >= to_ns)
		return false;
	if (slice->start_ns < from_ns) {
		slice->start_ns = from_ns;
		slice->begins = false;
		slice->migrated_from = CPU_UNKNOWN;
	}
	if (slice->end_ns >= to_ns) {
		slice->end_ns = to_ns;
		slice->ends = false;
		slice->latency_ns = TIME_UNKNOWN;
		slice->waker.time_ns = 0;
	}
	return true;
}

static void send(struct timeline *timeline, struct slice slice)
{
	const struct filter *filter = timeline->filter;
	struct filter_subject subject = { slice.thread, slice.cpu,    slice.domain,
					  slice.region, TIME_UNKNOWN, ANY_CONTEXT };
	unsigned int passed;

	if ((slice.kind != SLICE_RUN && slice.role != ROLE_TARGET) ||
	    !timeline_has_data(timeline->catalog))
		return;
	passed = filter_passed(filter, &subject);
	if (filter->active & 1U << FILTER_TIME && clip(timeline, &slice))
		passed |= 1U << FILTER_TIME;
	if (slice.role == ROLE_TARGET) {
		timeline->history.seen = true;
		timeline->history.passed |= passed;
		timeline->history.selected |= passed == filter->active;
	}
	if (passed == filter->active)
		timeline->take(timeline->argument, &slice);
}

static void reset_marks(struct slice *slice, enum slice_kind kind, uint64_t start_ns)
{
	slice->kind = kind;
	slice->start_ns = start_ns;
	slice->begins = slice->ends = false;
	slice->reason = LEAVE_UNKNOWN;
	slice->migrated_from = CPU_UNKNOWN;
	slice->latency_ns = TIME_UNKNOWN;
	slice->waker.time_ns = 0;
}

static void send_wait(struct timeline *timeline, struct track *track)
{
	struct slice wait = track->slice;

	wait.end_ns = track->slice.start_ns;
	reset_marks(&wait, SLICE_WAIT, track->waited_from_ns);
	if (track->wait_is_latency) {
		wait.latency_ns = wait.end_ns - wait.start_ns;
		wait.waker = track->waker;
	}
	track->has_wait = false;
	send(timeline, wait);
}

/* Send the open slice as far as @time_ns. It goes on from there, and may be given other tags. */
static void track_cut(struct timeline *timeline, struct track *track, uint64_t time_ns)
{
	struct slice *slice = &track->slice;

	if (track->has_wait)
		send_wait(timeline, track);
	slice->end_ns = MAX(time_ns, slice->start_ns);
	if (slice->end_ns > slice->start_ns || slice->begins || slice->ends || slice->waker.time_ns)
		send(timeline, *slice);
	reset_marks(slice, slice->kind, slice->end_ns);
}

/* Send the open slice, if any, and end it at @time_ns or at the pause that it spans. */
static void track_close(struct timeline *timeline, struct track *track, uint64_t time_ns)
{
	if (spans_pause(timeline, track))
		time_ns = timeline->pauses_ns.items[track->pauses_before];
	if (is_running(track))
		cpu_at(timeline, track->slice.cpu)->thread = 0;
	/* A thread that was woken and never seen to run may have done so out of sight. */
	if (track->open && track->has_run)
		track_cut(timeline, track, time_ns);
	track->open = false;
}

/* Begin a slice now, with the tags of the last. */
static void track_open(struct timeline *timeline, struct track *track, enum slice_kind kind)
{
	reset_marks(&track->slice, kind, timeline->now_ns);
	track->open = true;
	track->pauses_before = timeline->pauses_ns.count;
	track->wait_is_latency = false;
}

static struct track *track_of(struct timeline *timeline, uint32_t thread, int32_t cpu)
{
	struct track *track;

	if (thread < timeline->first_thread)
		return NULL;
	if (timeline->catalog->threads.items[thread].tid)
		track = &timeline->tracks.items[thread - timeline->first_thread];
	else if (cpu != CPU_UNKNOWN)
		track = &cpu_at(timeline, cpu)->idle;
	else
		return NULL;
	if (!track->slice.thread)
		track->slice =
			(struct slice){ .thread = thread, .origin = thread, .cpu = CPU_UNKNOWN };
	return track;
}

static struct track *running_on(struct timeline *timeline, struct timeline_cpu *cpu)
{
	return cpu->thread ? track_of(timeline, cpu->thread, CPU_UNKNOWN) : &cpu->idle;
}

static void vacate(struct timeline *timeline, struct timeline_cpu *cpu, uint64_t time_ns)
{
	track_close(timeline, running_on(timeline, cpu), time_ns);
}

static void place(struct timeline *timeline, struct track *track, int32_t cpu, enum role role)
{
	track_open(timeline, track, SLICE_RUN);
	track->has_run = true;
	track->slice.cpu = cpu;
	track->slice.role = role;
	track->slice.domain = cpu_at(timeline, cpu)->domain;
	track->slice.region = timeline->catalog->threads.items[track->slice.thread].region;
}

static void enter(struct timeline *timeline, struct track *track, const struct event *event,
		  enum role role)
{
	struct timeline_cpu *cpu = cpu_at(timeline, event->cpu);
	bool waited, is_latency;

	vacate(timeline, cpu, timeline->now_ns);
	if (!track)
		return;
	if (spans_pause(timeline, track))
		track_close(timeline, track, timeline->now_ns);
	is_latency = track->wait_is_latency;
	waited = track->open && track->slice.kind == SLICE_WAIT;
	if (track->open && track->slice.kind == SLICE_BLOCKED && track->woken_early) {
		waited = is_latency = true;
		track->slice.waker = track->waker = track->early_waker;
		track_cut(timeline, track, track->slice.start_ns);
	}
	if (waited)
		track->waited_from_ns = track->slice.start_ns;
	else
		track_close(timeline, track, timeline->now_ns);

	place(timeline, track, event->cpu, role);
	track->slice.begins = true;
	track->slice.migrated_from = event->tags.migrated_from;
	track->has_wait = waited;
	track->wait_is_latency = is_latency && track->waited_from_ns >= timeline->last_loss_ns;
	track->woken_early = false;
	if (event->cpu != CPU_UNKNOWN && track != &cpu->idle)
		cpu->thread = track->slice.thread;
}

static void leave(struct timeline *timeline, struct track *track, int32_t cpu,
		  enum leave_reason reason)
{
	const struct thread *thread = &timeline->catalog->threads.items[track->slice.thread];

	/* An import ends a thread at its exit, since it may never see the last switch. */
	if (!thread->tid || (thread->ended && !timeline->has_readings && reason != LEAVE_DEAD)) {
		track_close(timeline, track, timeline->now_ns);
		return;
	}
	/* With clocks that differ a little, it can seem to reach its next CPU first. */
	if (is_running(track) && track->slice.cpu != cpu && cpu != CPU_UNKNOWN)
		return;
	/* Its arrival was not seen, but the switch still counts. */
	if (!is_running(track) && !track->has_run && cpu != CPU_UNKNOWN) {
		vacate(timeline, cpu_at(timeline, cpu), timeline->now_ns);
		place(timeline, track, cpu, timeline->has_readings ? ROLE_OTHER : ROLE_TARGET);
	}
	track->slice.ends = is_running(track);
	track->slice.reason = reason;
	track_close(timeline, track, timeline->now_ns);
	if (reason != LEAVE_DEAD)
		track_open(timeline, track, reason == LEAVE_PREEMPTED ? SLICE_WAIT : SLICE_BLOCKED);
}

static void take_switch(struct timeline *timeline, const struct event *event)
{
	struct track *previous = track_of(timeline, event->tags.thread, event->cpu);
	struct track *next = track_of(timeline, event->tags.next_thread, event->cpu);

	if (previous && previous != next)
		leave(timeline, previous, event->cpu, event->context_switch.reason);
	if (next)
		enter(timeline, next, event, event->context_switch.next_role);
}

/* A fork has no @waker. */
static void take_wakeup(struct timeline *timeline, struct track *track, struct waker waker)
{
	bool waiting = track->open && track->slice.kind == SLICE_WAIT;

	if (!waker.thread && !waker.interrupt)
		waker.time_ns = 0;
	track->woken_early = is_running(track);
	track->early_waker = waker;
	if (track->woken_early || (waiting && !track->wait_is_latency))
		return;
	track->waker = waker;
	/* Of two wake-ups, the first led to a run that was not recorded. */
	if (!waiting) {
		if (!spans_pause(timeline, track))
			track->slice.waker = waker;
		track_close(timeline, track, timeline->now_ns);
	}
	track_open(timeline, track, SLICE_WAIT);
	track->wait_is_latency = true;
}

/* Nothing else tells of a thread that blocked before counting began, or during a pause. */
static void take_asleep(struct timeline *timeline, struct track *track, int32_t cpu,
			uint32_t domain)
{
	uint64_t since_ns = MAX(timeline->counting_since_ns, timeline->last_loss_ns);

	if (track->open && !spans_pause(timeline, track) &&
	    (track->slice.kind != SLICE_BLOCKED || track->slice.role == ROLE_TARGET))
		return;
	track_close(timeline, track, timeline->now_ns);
	track_open(timeline, track, SLICE_BLOCKED);
	track->has_run = true;
	track->woken_early = false;
	track->slice.start_ns = MIN(since_ns ?: timeline->now_ns, timeline->now_ns);
	track->slice.role = ROLE_TARGET;
	track->slice.cpu = cpu;
	track->slice.domain = domain;
}

static void take_current(struct timeline *timeline, struct track *track, const struct event *event,
			 enum role role)
{
	if (!track || !is_running(track) || track->slice.cpu != event->cpu ||
	    track->slice.role != role)
		enter(timeline, track, event, role);
}

static void take_domain(struct timeline *timeline, struct timeline_cpu *cpu, uint32_t domain)
{
	struct track *track = running_on(timeline, cpu);
	/* As for counts, the change holds for the whole of the window in which it was seen. */
	uint64_t since_ns = timeline->has_readings ? cpu->last_reading_ns : timeline->now_ns;

	cpu->domain = domain;
	if (!track->open || track->slice.domain == domain)
		return;
	if (since_ns > track->slice.start_ns)
		track_cut(timeline, track, since_ns);
	track->slice.domain = domain;
}

static void take_exec(struct timeline *timeline, struct track *old, const struct event *event)
{
	struct track *new = track_of(timeline, event->tags.next_thread, CPU_UNKNOWN);

	if (!new || !timeline->catalog->threads.items[event->tags.thread].tid)
		return;
	if (old->open && old->has_run)
		track_cut(timeline, old, timeline->now_ns);
	*new = *old;
	new->slice.thread = event->tags.next_thread;
	new->slice.region = 0;
	old->open = false;
	if (is_running(new) && new->slice.cpu != CPU_UNKNOWN)
		cpu_at(timeline, new->slice.cpu)->thread = new->slice.thread;
	/* perf starts recording at the exec, with the command already on its CPU. */
	if (!new->has_run && !timeline->has_readings)
		enter(timeline, new, event, ROLE_TARGET);
}

static void take_thread_event(struct timeline *timeline, struct track *track,
			      const struct event *event)
{
	if (event->type == EVENT_EXEC) {
		take_exec(timeline, track, event);
	} else if (event->type == EVENT_REGION) {
		if (track->open && track->has_run)
			track_cut(timeline, track, timeline->now_ns);
		track->slice.region = event->region.name;
	} else if (event->type == EVENT_EXIT && !timeline->has_readings) {
		track->slice.ends = is_running(track);
		track->slice.reason = LEAVE_DEAD;
		track_close(timeline, track, timeline->now_ns);
	} else if (event->type == EVENT_WAKEUP || event->type == EVENT_FORK) {
		if (event->tags.was_asleep)
			take_asleep(timeline, track, event->cpu, 0);
		if (timeline->catalog->threads.items[event->tags.thread].tid)
			take_wakeup(timeline, track,
				    event->type == EVENT_WAKEUP ? event->waker :
								  (struct waker){ 0 });
	} else if (event->type == EVENT_ASLEEP && event->tid > 0) {
		take_asleep(timeline, track, event->cpu, event->domain);
	}
}

static void take_reading(struct timeline *timeline, struct timeline_cpu *cpu,
			 enum reading_cause cause)
{
	if (cause == READING_STOP || cause == READING_CPU_OFFLINE)
		vacate(timeline, cpu, timeline->now_ns);
	if (cause == READING_RESUME || (cause == READING_START && !timeline->counting_since_ns))
		timeline->counting_since_ns = timeline->now_ns;
	if (cause == READING_PAUSE && !timeline->paused)
		vec_push(&timeline->pauses_ns, timeline->now_ns);
	if (cause == READING_PAUSE || cause == READING_RESUME)
		timeline->paused = cause == READING_PAUSE;
}

static void take_event(struct timeline *timeline, const struct event *event)
{
	struct timeline_cpu *cpu = cpu_at(timeline, event->cpu);
	struct track *track = track_of(timeline, event->tags.thread, event->cpu);

	if (event->type == EVENT_SWITCH) {
		take_switch(timeline, event);
	} else if (event->type == EVENT_CURRENT) {
		take_current(timeline, track, event, event->role);
	} else if (event->type == EVENT_DOMAIN) {
		take_domain(timeline, cpu, event->domain);
	} else if (event->type == EVENT_LOSS) {
		vacate(timeline, cpu, cpu->last_event_ns);
		timeline->last_loss_ns = timeline->now_ns;
	} else if (event->type == EVENT_READING) {
		take_reading(timeline, cpu, event->cause);
	} else if (track) {
		take_thread_event(timeline, track, event);
	}
	if (event->type != EVENT_ASLEEP)
		cpu->last_event_ns = timeline->now_ns;
	if (event->reading)
		cpu->last_reading_ns = timeline->now_ns;
}

static void begin_run(struct timeline *timeline)
{
	timeline->has_readings = catalog_last_run(timeline->catalog)->slot_count;
	timeline->now_ns = timeline->last_loss_ns = timeline->counting_since_ns = 0;
	timeline->first_thread = timeline->catalog->threads.count;
	timeline->tracks.count = timeline->pauses_ns.count = 0;
	timeline->paused = false;
	sparse_clear(&timeline->cpus);
	cpu_at(timeline, CPU_UNKNOWN);
}

static void end_run(struct timeline *timeline)
{
	vec_for_each(track, &timeline->tracks)
		track_close(timeline, track, timeline->now_ns);
	vec_for_each(cpu, &timeline->cpus.used)
		track_close(timeline, &cpu->idle, timeline->now_ns);
}

/* Mappings, names and perf's forks may describe the state at the start, with meaningless times. */
static bool is_a_moment(const struct timeline *timeline, const struct event *event)
{
	return event->time_ns != TIME_UNKNOWN && !event_places_code(event) &&
	       event->type != EVENT_RENAME && (event->type != EVENT_FORK || timeline->has_readings);
}

void timeline_take(struct timeline *timeline, const struct event *event)
{
	if (event->type == EVENT_RUN_BEGIN) {
		begin_run(timeline);
	} else if (event->type == EVENT_RUN_END) {
		end_run(timeline);
	} else if (is_a_moment(timeline, event)) {
		timeline->now_ns = MAX(timeline->now_ns, event->time_ns);
		/* Grow the tracks first, so that pointers to them stay valid during the event. */
		vec_extend(&timeline->tracks,
			   timeline->catalog->threads.count - timeline->first_thread);
		take_event(timeline, event);
	}
}

struct timeline *timeline_new(const struct catalog *catalog, const struct filter *filter,
			      slice_taker *take, void *argument)
{
	struct timeline *timeline = alloc_one(struct timeline);

	*timeline = (struct timeline){
		.catalog = catalog, .filter = filter, .take = take, .argument = argument
	};
	return timeline;
}

void timeline_free(struct timeline *timeline)
{
	vec_fini(&timeline->tracks);
	sparse_fini(&timeline->cpus);
	vec_fini(&timeline->pauses_ns);
	free(timeline);
}

const struct filter_history *timeline_history(const struct timeline *timeline)
{
	return &timeline->history;
}

bool timeline_has_data(const struct catalog *catalog)
{
	return catalog->census.events[EVENT_SWITCH] || catalog->census.events[EVENT_CURRENT];
}
