// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/sched/schedule.h"

static uint32_t add_row(struct schedule *schedule, const struct slice *slice)
{
	vec_push(&schedule->rows,
		 (struct schedule_row){ .domain = slice->domain, .cpu = slice->cpu });
	return schedule->rows.count;
}

/* A thread that lives through several runs has a new entry in each, but one row. */
static uint32_t add_thread_row(struct schedule *schedule, const struct slice *slice)
{
	const struct thread *threads = schedule->catalog->threads.items;
	const struct thread *thread = &threads[slice->thread];
	uint64_t key = pair_key(thread->pid, thread->tid);
	uint32_t place = map_get(&schedule->rows_by_tid, key);
	const struct thread *known =
		place ? &threads[schedule->rows.items[place - 1].thread] : NULL;

	if (!known || known->run == thread->run || known->comm != thread->comm)
		place = add_row(schedule, slice);
	map_set(&schedule->rows_by_tid, key, place);
	return place;
}

/* A process keeps its key through an exec. */
static uint64_t process_key(const struct schedule *schedule, uint32_t thread)
{
	const struct thread *threads = schedule->catalog->threads.items;

	return pair_key(threads[thread].pid, threads[threads[thread].leader].generation);
}

static struct schedule_row *row_for(struct schedule *schedule, const struct slice *slice)
{
	const uint64_t keys[] = { [SCHEDULE_BY_THREAD] = slice->origin,
				  [SCHEDULE_BY_PROCESS] = process_key(schedule, slice->thread),
				  [SCHEDULE_BY_DOMAIN] = slice->domain,
				  [SCHEDULE_BY_CPU] = (uint32_t)slice->cpu };
	uint32_t place = map_get(&schedule->row_ids, keys[schedule->key]);

	if (!place) {
		place = schedule->key == SCHEDULE_BY_THREAD ? add_thread_row(schedule, slice) :
							      add_row(schedule, slice);
		map_set(&schedule->row_ids, keys[schedule->key], place);
	}
	schedule->rows.items[place - 1].thread = slice->thread;
	return &schedule->rows.items[place - 1];
}

static void add_waker(struct schedule *schedule, const struct schedule_row *row,
		      const struct slice *slice)
{
	const struct waker *waker = &slice->waker;
	const struct thread *thread = &schedule->catalog->threads.items[waker->thread];
	uint64_t who = schedule->key == SCHEDULE_BY_PROCESS ?
			       process_key(schedule, waker->thread) :
			       pair_key(thread->tid, thread->generation);
	uint64_t key =
		hash_mix(hash_mix(0, who), pair_key(row - schedule->rows.items, waker->interrupt));
	uint32_t place = map_number(&schedule->waker_ids, key);
	struct waker_row *sum = vec_slot(&schedule->wakers, place - 1);

	sum->thread = slice->thread;
	sum->waker = waker->thread;
	sum->interrupt = waker->interrupt;
	sum->wakeups++;
	sum->blocked_ns += slice->end_ns - slice->start_ns;
}

static void add_slice(void *argument, const struct slice *slice)
{
	struct schedule *schedule = argument;
	uint64_t length_ns = slice->end_ns - slice->start_ns;
	struct schedule_row *row;

	if (slice->role != ROLE_TARGET && schedule->key != SCHEDULE_BY_CPU)
		return;
	row = row_for(schedule, slice);
	if (slice->role != ROLE_TARGET) {
		*(slice->role == ROLE_IDLE ? &row->idle_ns : &row->other_ns) += length_ns;
		return;
	}
	row->time_ns[slice->kind] += length_ns;
	if (slice->kind == SLICE_BLOCKED && slice->waker.time_ns &&
	    schedule->key <= SCHEDULE_BY_PROCESS)
		add_waker(schedule, row, slice);
	row->runs += slice->begins;
	row->voluntary += slice->ends && slice->reason == LEAVE_BLOCKED;
	row->forced += slice->ends && slice->reason == LEAVE_PREEMPTED;
	if (slice->migrated_from != CPU_UNKNOWN)
		row->migrations[catalog_migration(schedule->catalog, slice->migrated_from,
						  slice->cpu)]++;
	if (slice->latency_ns != TIME_UNKNOWN)
		histogram_add(&row->latencies, slice->latency_ns);
}

static int take(struct sink *sink, struct event *events, size_t count,
		struct error *err maybe_unused)
{
	struct schedule *schedule = container_of(sink, struct schedule, sink);

	for_each_event(event, events, count) {
		if (event->type == EVENT_SWITCH) {
			schedule->has_reasons |= event->context_switch.reason == LEAVE_BLOCKED ||
						 event->context_switch.reason == LEAVE_PREEMPTED;
			schedule->has_idle |= event->context_switch.next_role == ROLE_IDLE;
		}
		if (event->type == EVENT_SWITCH || event->type == EVENT_CURRENT)
			schedule->has_cpus |= event->cpu != CPU_UNKNOWN;
		schedule->has_domains |= event->type == EVENT_DOMAIN;
		/* The module sees every switch and its reason, so a count of 0 is really 0. */
		if (event->reading)
			schedule->has_reasons = schedule->has_idle = true;
		/* Sampling records wake-ups, unless the "wakeups" fact says that they were left out. */
		if (event->type == EVENT_RUN_END &&
		    catalog_last_run(schedule->catalog)->trigger_slots)
			schedule->has_wakeups |= !facts_get(&schedule->catalog->facts, "wakeups");
		schedule->has_wakeups |= event->type == EVENT_WAKEUP;
		timeline_take(schedule->timeline, event);
		/* Whether a filter left anything depends on slices, which may hold no event. */
		if (event->type == EVENT_RUN_END) {
			struct filter_history slices = *timeline_history(schedule->timeline);

			slices.judged = schedule->filter->events.judged;
			schedule->filter->events = slices;
		}
	}
	return 0;
}

void schedule_init(struct schedule *schedule, const struct catalog *catalog, struct filter *filter,
		   enum schedule_key key)
{
	*schedule = (struct schedule){
		.sink.take = take, .catalog = catalog, .filter = filter, .key = key
	};
	schedule->timeline = timeline_new(catalog, filter, add_slice, schedule);
}

void schedule_fini(struct schedule *schedule)
{
	vec_for_each(row, &schedule->rows)
		histogram_fini(&row->latencies);
	vec_fini(&schedule->rows);
	vec_fini(&schedule->wakers);
	map_fini(&schedule->waker_ids);
	map_fini(&schedule->row_ids);
	map_fini(&schedule->rows_by_tid);
	timeline_free(schedule->timeline);
}

static int compare_cpus(const void *left, const void *right)
{
	const struct schedule_row *a = left, *b = right;

	return a->cpu - b->cpu;
}

static int compare_run_times(const void *left, const void *right)
{
	const struct schedule_row *a = left, *b = right;
	int order =
		ORDER(b->time_ns[SLICE_RUN], a->time_ns[SLICE_RUN]) ?: ORDER(a->thread, b->thread);

	return order ?: ORDER(a->domain, b->domain);
}

static int compare_wakers(const void *left, const void *right)
{
	const struct waker_row *a = left, *b = right;

	return ORDER(b->blocked_ns, a->blocked_ns)   ?:
		       ORDER(b->wakeups, a->wakeups) ?:
						       ORDER(a->thread, b->thread);
}

void schedule_sort(struct schedule *schedule)
{
	vec_sort(&schedule->wakers, compare_wakers);
	vec_sort(&schedule->rows,
		 schedule->key == SCHEDULE_BY_CPU ? compare_cpus : compare_run_times);
}
