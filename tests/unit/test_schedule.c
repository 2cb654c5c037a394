// SPDX-License-Identifier: GPL-2.0-or-later
/* Events as the module gives them, through the tagger into sched's rows. */
#include "analyse/sched/schedule.h"
#include "analyse/ledger/tagger.h"
#include "unit.h"
#include "util/scope.h"

#define IDLE 0
#define STRANGER 99 /* outside the target */

struct scene {
	struct catalog catalog;
	struct filter filter;
	struct schedule schedule;
	struct tagger tagger;
};

static void play(struct scene *scene, struct event event)
{
	struct error err;

	CU_ASSERT_EQUAL(sink_take(&scene->tagger.sink, &event, 1, &err), 0);
}

static struct event at(enum event_type type, uint64_t time_ns, int32_t cpu, int32_t tid)
{
	static const uint64_t values[MAX_SLOTS];
	struct event event = event_of(type);

	event.time_ns = time_ns;
	event.cpu = cpu;
	event.pid = event.tid = tid;
	if (type == EVENT_SWITCH || type == EVENT_READING || type == EVENT_EXEC)
		event.reading = values;
	return event;
}

static enum role role_of(int32_t tid)
{
	return tid == IDLE ? ROLE_IDLE : tid == STRANGER ? ROLE_OTHER : ROLE_TARGET;
}

static void switch_threads(struct scene *scene, uint64_t time_ns, int32_t cpu, int32_t from,
			   enum leave_reason reason, int32_t to)
{
	struct event event = at(EVENT_SWITCH, time_ns, cpu, from);

	event.context_switch.next_pid = event.context_switch.next_tid = to;
	event.context_switch.next_role = role_of(to);
	event.context_switch.reason = reason;
	play(scene, event);
}

static void restate(struct scene *scene, enum reading_cause cause, uint64_t time_ns, int32_t cpu,
		    int32_t tid)
{
	struct event event = at(EVENT_READING, time_ns, cpu, tid);

	event.cause = cause;
	play(scene, event);
	event = at(EVENT_CURRENT, time_ns, cpu, tid);
	event.role = cause == READING_PAUSE ? ROLE_OTHER : role_of(tid);
	play(scene, event);
}

static void set_domain(struct scene *scene, uint64_t time_ns, const char *name)
{
	struct event event = at(EVENT_DOMAIN, time_ns, 0, PID_UNKNOWN);

	event.domain = catalog_string(&scene->catalog, name);
	play(scene, event);
}

/* Thread 1 is on CPU 0, and CPU 1 is idle. */
static void begin(struct scene *scene, enum schedule_key key)
{
	catalog_init(&scene->catalog);
	filter_init(&scene->filter, NULL, &scene->catalog);
	schedule_init(&scene->schedule, &scene->catalog, &scene->filter, key);
	tagger_init(&scene->tagger, &scene->catalog, &scene->filter, &scene->schedule.sink);
	catalog_add_run(&scene->catalog)->slot_count = 1;
	play(scene, event_of(EVENT_RUN_BEGIN));
	restate(scene, READING_START, 0, 0, 1);
	restate(scene, READING_START, 0, 1, IDLE);
}

/* Stops at 1000, and returns the rows. */
static const struct schedule_row *end(struct scene *scene, size_t row_count)
{
	struct event stop = at(EVENT_READING, 1000, 0, PID_UNKNOWN);

	stop.cause = READING_STOP;
	play(scene, stop);
	play(scene, event_of(EVENT_RUN_END));
	schedule_sort(&scene->schedule);
	ASSERT_U64(scene->schedule.rows.count, row_count);
	vec_extend(&scene->schedule.rows, row_count);
	return scene->schedule.rows.items;
}

static void scene_fini(struct scene *scene)
{
	tagger_fini(&scene->tagger);
	schedule_fini(&scene->schedule);
	catalog_fini(&scene->catalog);
}

#define ASSERT_TIMES(row, run, wait, blocked)                                                      \
	(ASSERT_U64((row)->time_ns[SLICE_RUN], run), ASSERT_U64((row)->time_ns[SLICE_WAIT], wait), \
	 ASSERT_U64((row)->time_ns[SLICE_BLOCKED], blocked))

static void a_wakeup_before_its_switch_still_starts_a_wait(void)
{
	scoped(scene_fini) struct scene scene;
	const struct schedule_row *row;

	begin(&scene, SCHEDULE_BY_THREAD);
	play(&scene, at(EVENT_WAKEUP, 99, 1, 1));
	switch_threads(&scene, 100, 0, 1, LEAVE_BLOCKED, IDLE);
	switch_threads(&scene, 130, 0, IDLE, LEAVE_PREEMPTED, 1);
	row = end(&scene, 1);
	ASSERT_TIMES(row, 970, 30, 0);
	ASSERT_U64(histogram_percentile(&row->latencies, 100), 30);
}

static void a_new_thread_waits_from_its_fork_and_ends_at_its_death(void)
{
	scoped(scene_fini) struct scene scene;
	const struct schedule_row *rows;

	begin(&scene, SCHEDULE_BY_THREAD);
	play(&scene, at(EVENT_FORK, 10, 0, 2));
	play(&scene, at(EVENT_FORK, 10, 0, STRANGER));
	switch_threads(&scene, 50, 1, IDLE, LEAVE_PREEMPTED, 2);
	play(&scene, at(EVENT_EXIT, 200, 1, 2));
	switch_threads(&scene, 250, 1, 2, LEAVE_DEAD, STRANGER);
	rows = end(&scene, 2);
	ASSERT_TIMES(&rows[1], 200, 40, 0);
	ASSERT_U64(rows[1].voluntary + rows[1].forced, 0);
}

static void an_exec_keeps_one_row_and_one_run(void)
{
	scoped(scene_fini) struct scene scene;
	const struct schedule_row *row;
	struct event exec = at(EVENT_EXEC, 300, 0, 1);

	begin(&scene, SCHEDULE_BY_THREAD);
	exec.exec.comm = catalog_string(&scene.catalog, "after");
	play(&scene, exec);
	switch_threads(&scene, 600, 0, 1, LEAVE_BLOCKED, IDLE);
	row = end(&scene, 1);
	ASSERT_TIMES(row, 600, 0, 400);
	ASSERT_U64(row->runs, 1);
	ASSERT_U64(scene.catalog.threads.items[row->thread].comm, exec.exec.comm);
}

static void a_domain_holds_from_the_reading_that_saw_it(void)
{
	scoped(scene_fini) struct scene scene;
	const struct schedule_row *rows;

	begin(&scene, SCHEDULE_BY_DOMAIN);
	set_domain(&scene, 1, "/a");
	play(&scene, at(EVENT_WAKEUP, 150, 0, 2));
	switch_threads(&scene, 200, 0, 1, LEAVE_BLOCKED, 2);
	set_domain(&scene, 203, "/b");
	rows = end(&scene, 2);
	CU_ASSERT_STRING_EQUAL(catalog_text(&scene.catalog, rows[0].domain), "/b");
	ASSERT_TIMES(&rows[0], 800, 50, 0);
	ASSERT_TIMES(&rows[1], 200, 0, 800);
	ASSERT_U64(rows[0].runs, 1);
}

static void time_in_a_loss_is_neither_a_run_nor_a_latency(void)
{
	scoped(scene_fini) struct scene scene;
	const struct schedule_row *rows;

	begin(&scene, SCHEDULE_BY_THREAD);
	play(&scene, at(EVENT_WAKEUP, 100, 0, 2));
	play(&scene, at(EVENT_LOSS, 700, 0, PID_UNKNOWN));
	restate(&scene, READING_AFTER_LOSS, 700, 0, 2);
	rows = end(&scene, 2);
	ASSERT_U64(rows[0].time_ns[SLICE_RUN], 300);
	ASSERT_U64(rows[0].latencies.count, 0);
	ASSERT_TIMES(&rows[1], 100, 0, 0);
}

static void paused_time_counts_for_nobody(void)
{
	scoped(scene_fini) struct scene scene;
	const struct schedule_row *rows;

	begin(&scene, SCHEDULE_BY_THREAD);
	switch_threads(&scene, 100, 0, 1, LEAVE_PREEMPTED, 2);
	restate(&scene, READING_PAUSE, 400, 0, 2);
	restate(&scene, READING_RESUME, 900, 0, 2);
	switch_threads(&scene, 950, 0, 2, LEAVE_BLOCKED, 1);
	rows = end(&scene, 2);
	ASSERT_TIMES(&rows[0], 350, 0, 50);
	ASSERT_TIMES(&rows[1], 150, 300, 0);
}

static void a_cpus_time_is_all_accounted_for_and_migrations_have_classes(void)
{
	scoped(scene_fini) struct scene scene;
	const struct schedule_row *rows;

	begin(&scene, SCHEDULE_BY_CPU);
	*catalog_cpu(&scene.catalog, 0) = (struct cpu_info){ .described = true };
	*catalog_cpu(&scene.catalog, 1) = (struct cpu_info){ .described = true, .node = 1 };
	switch_threads(&scene, 100, 0, 1, LEAVE_PREEMPTED, STRANGER);
	switch_threads(&scene, 120, 1, IDLE, LEAVE_PREEMPTED, 1);
	switch_threads(&scene, 300, 0, STRANGER, LEAVE_BLOCKED, IDLE);
	rows = end(&scene, 2);
	ASSERT_TIMES(&rows[0], 100, 0, 0);
	ASSERT_U64(rows[0].other_ns, 200);
	ASSERT_U64(rows[0].idle_ns, 700);
	ASSERT_TIMES(&rows[1], 880, 20, 0);
	ASSERT_U64(rows[1].migrations[MIGRATION_REMOTE], 1);
}

static void percentiles_of_a_million_values_are_close_and_take_little_room(void)
{
	scoped(histogram_fini) struct histogram histogram = { 0 };

	/* The multiplier is coprime to the count, so each of 1 to 1,000,000 comes once. */
	for (uint64_t i = 0; i < 1000000; i++)
		histogram_add(&histogram, i * 7919 % 1000000 + 1);
	for (unsigned int percent = 1; percent < 100; percent += 7) {
		uint64_t value = histogram_percentile(&histogram, percent);

		CU_ASSERT(value >= percent * 10000UL && value < percent * 10080UL);
	}
	ASSERT_U64(histogram_percentile(&histogram, 100), 1000000);
	CU_ASSERT(histogram.buckets.count < 2000);
}

UNIT_MAIN(TEST(a_wakeup_before_its_switch_still_starts_a_wait),
	  TEST(a_new_thread_waits_from_its_fork_and_ends_at_its_death),
	  TEST(an_exec_keeps_one_row_and_one_run),
	  TEST(a_domain_holds_from_the_reading_that_saw_it),
	  TEST(time_in_a_loss_is_neither_a_run_nor_a_latency), TEST(paused_time_counts_for_nobody),
	  TEST(a_cpus_time_is_all_accounted_for_and_migrations_have_classes),
	  TEST(percentiles_of_a_million_values_are_close_and_take_little_room))
