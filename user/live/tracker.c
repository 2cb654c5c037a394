// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/tracker.h"

#include "model/counter_name.h"
#include "pmu/counters.h"
#include "util/alloc.h"
#include "util/scope.h"

#define PID_LIMIT (1U << 22) /* the kernel's PID_MAX_LIMIT */

bool tracker_follows(const struct tracker *tracker, uint32_t pid)
{
	return pid && pid < PID_LIMIT &&
	       (!tracker->followed || tracker->followed[pid / 8] & 1U << pid % 8);
}

static void set_followed(struct tracker *tracker, uint32_t pid, bool follow)
{
	if (!tracker->followed || pid >= PID_LIMIT)
		return;
	tracker->followed[pid / 8] &= ~(1U << pid % 8);
	tracker->followed[pid / 8] |= (unsigned int)follow << pid % 8;
}

void tracker_add_target(struct tracker *tracker, uint32_t pid)
{
	set_followed(tracker, pid, true);
}

void tracker_note_fork(struct tracker *tracker, uint32_t pid, uint32_t parent_pid)
{
	set_followed(tracker, pid, tracker_follows(tracker, parent_pid));
}

static uint64_t stopwatch_read(const struct stopwatch *stopwatch, uint64_t now_ns)
{
	return stopwatch->running_ns + (stopwatch->paused ? 0 : now_ns - stopwatch->changed_ns);
}

void tracker_set_paused(struct tracker *tracker, bool paused, uint64_t time_ns)
{
	struct stopwatch *stopwatch = &tracker->stopwatch;

	tracker->now_ns = MAX(tracker->now_ns, time_ns);
	stopwatch->running_ns = stopwatch_read(stopwatch, tracker->now_ns);
	stopwatch->changed_ns = tracker->now_ns;
	stopwatch->paused = paused;
}

static void note_sample(struct tracker *tracker, const struct event *event)
{
	/* Only targets are sampled, so one that is not followed was forked during a loss. */
	if (unlikely(tracker->followed && event->pid && !tracker_follows(tracker, event->pid))) {
		set_followed(tracker, event->pid, true);
		tracker->missed_mappings = true;
	}
	tracker->progress.samples += !event->sample.trigger_slot;
}

static bool is_the_command(const struct tracker *tracker, uint32_t pid)
{
	return tracker->begin.target == TARGET_COMMAND && pid == tracker->begin.target_pid;
}

int tracker_send(struct tracker *tracker, struct event *event, struct error *err)
{
	struct stopwatch *stopwatch = &tracker->stopwatch;

	event->time_ns = tracker->now_ns = MAX(event->time_ns, tracker->now_ns);
	if (event->type == EVENT_SAMPLE) {
		note_sample(tracker, event);
	} else if (event->type == EVENT_EXEC && is_the_command(tracker, event->pid) &&
		   !stopwatch->saw_exec) {
		stopwatch->saw_exec = true;
		stopwatch->at_exec_ns = stopwatch_read(stopwatch, tracker->now_ns);
	} else if (event->type == EVENT_EXIT && is_the_command(tracker, event->pid)) {
		stopwatch->saw_exit = true;
		stopwatch->at_exit_ns = stopwatch_read(stopwatch, tracker->now_ns);
	} else if (event->type == EVENT_LOSS) {
		/* The exit of the command's last thread may be among the lost records. */
		stopwatch->saw_exit = false;
		tracker->missed_mappings = true;
		tracker->progress.lost_records += event->lost_records;
	}
	if (batch_send(&tracker->batch, event, err) < 0)
		return error_result(err);
	/* Only the unwinding shows whether the part of a stack that was shed was needed. */
	tracker->progress.shed_stacks += event->stack.end == END_SHED;
	return 0;
}

int raw_counter_add(const struct raw_counter *raw, struct catalog *catalog, struct error *err)
{
	bool by_frequency = raw->flags & COUNTER_FREQUENCY;
	int index = catalog_counter(catalog, raw->name, err);
	struct counter *counter;

	if (index < 0)
		return index;
	counter = &catalog->counters.items[index];
	counter->nanoseconds = raw->nanoseconds;
	counter->is_helper = raw->is_helper && catalog->formulas.all.count;
	if (raw->is_helper && !counter->is_helper)
		warnings_add(
			&catalog->warnings,
			"raw data keeps no formulas, so a replay has the events of -M, but not its metrics");
	counter->modes = (raw->flags & COUNTER_EXCLUDE_USER ? 0 : MODE_USER) |
			 (raw->flags & COUNTER_EXCLUDE_KERNEL ? 0 : MODE_KERNEL);
	counter->period = by_frequency ? 0 : raw->period;
	counter->frequency_hz = by_frequency ? raw->period : 0;
	return index;
}

int slotless_counters_add(uint32_t session_flags, struct catalog *catalog, struct error *err)
{
	static const struct {
		enum session_flag flag;
		struct raw_counter counter;
	} all[] = {
		{ SESSION_OFF_CPU, { OFF_CPU_COUNTER, .nanoseconds = true } },
		{ SESSION_TALLY, { EXECUTED_USER_COUNTER, .flags = COUNTER_EXCLUDE_KERNEL } },
		{ SESSION_TALLY, { EXECUTED_KERNEL_COUNTER, .flags = COUNTER_EXCLUDE_USER } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		if (session_flags & all[i].flag &&
		    raw_counter_add(&all[i].counter, catalog, err) < 0)
			return error_result(err);
	}
	return 0;
}

static int add_run(struct catalog *catalog, struct run_begin *begin, struct error *err)
{
	struct raw_counter *counters = (void *)(begin + 1);
	struct run *run = catalog_add_run(catalog);

	run->start_ns = begin->start_ns;
	run->has_busy_ns = catalog->gaps & GAP_READINGS || begin->session_flags & SESSION_TOTALS;
	run->strobes = begin->session_flags & SESSION_STROBE;
	run->has_contexts = begin->session_flags & SESSION_CONTEXTS;
	run->has_wakers =
		begin->session_flags & SESSION_WAITS && begin->session_flags & SESSION_WAKEUPS;
	for (uint32_t slot = 0; slot < begin->counter_count; slot++) {
		int index;

		counters[slot].name[RAW_NAME_SIZE - 1] = '\0';
		index = raw_counter_add(&counters[slot], catalog, err);
		if (index < 0)
			return index;
		run->slot_sets[slot] = counters[slot].sets;
		run->slot_counters[run->slot_count++] = index;
		run->trigger_slots |= counters[slot].period ? 1ULL << slot : 0;
	}
	return slotless_counters_add(begin->session_flags, catalog, err);
}

int tracker_begin(struct tracker *tracker, struct run_begin *begin, struct error *err)
{
	struct event event = event_of(EVENT_RUN_BEGIN);

	if (add_run(tracker->catalog, begin, err) < 0)
		return error_result(err);
	tracker->catalog->code.arch = begin->arch;
	tracker->begin = *begin;
	tracker->progress = (struct progress){ 0 };
	tracker->stopwatch = (struct stopwatch){ .paused = begin->session_flags & SESSION_PAUSED,
						 .changed_ns = begin->start_ns };
	if (!run_follows_all(begin))
		tracker->followed = alloc_zeroed(PID_LIMIT / 8, 1);
	set_followed(tracker, begin->target_pid, true);
	event.time_ns = tracker->now_ns = begin->start_ns;
	return tracker_send(tracker, &event, err);
}

int tracker_end(struct tracker *tracker, const struct run_end *end, uint64_t lost_records,
		struct error *err)
{
	const struct stopwatch *stopwatch = &tracker->stopwatch;
	struct run *run = catalog_last_run(tracker->catalog);
	struct event event = event_of(EVENT_RUN_END);

	if (end) {
		uint64_t last_ns = end->command_ended_run && stopwatch->saw_exit ?
					   stopwatch->at_exit_ns :
					   stopwatch_read(stopwatch, tracker->now_ns);

		run->finished = true;
		run->failed = end->failed;
		run->has_exit_status = end->has_exit_status;
		run->exit_status = end->exit_status;
		run->elapsed_ns = last_ns - MIN(last_ns, stopwatch->at_exec_ns);
		run->operations = end->operations > 0 ? end->operations : 0;
		run->shed_stacks = tracker->progress.shed_stacks;
		run->unreported_losses =
			lost_records - MIN(lost_records, tracker->progress.lost_records);
	}
	free(take_pointer(&tracker->followed));
	tracker->missed_mappings = tracker->forgot_mappings = false;
	tracker->early_losses = 0;
	tracker->progress.ended = true;
	event.time_ns = tracker->now_ns;
	return tracker_send(tracker, &event, err);
}
