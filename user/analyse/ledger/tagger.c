// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/ledger/tagger.h"

#include "model/contexts.h"

static struct thread *thread_at(const struct tagger *tagger, uint32_t id)
{
	return &tagger->catalog->threads.items[id];
}

static uint32_t vacant_thread(struct tagger *tagger)
{
	struct catalog *catalog = tagger->catalog;
	uint32_t id, old_tid;

	if (!catalog->threads.spare.count) {
		vec_push(&catalog->threads, (struct thread){ 0 });
		return catalog->threads.count - 1;
	}
	id = catalog->threads.spare.items[--catalog->threads.spare.count];
	old_tid = (uint32_t)thread_at(tagger, id)->tid;
	if (map_get(&tagger->thread_ids, old_tid) == id)
		map_remove(&tagger->thread_ids, old_tid);
	return id;
}

static uint32_t new_thread(struct tagger *tagger, int32_t pid, int32_t tid)
{
	struct catalog *catalog = tagger->catalog;
	uint32_t id = vacant_thread(tagger);
	struct thread thread = { .pid = pid,
				 .tid = tid,
				 .comm = tid ? 0 : catalog_string(catalog, "swapper"),
				 .leader = id,
				 .run = catalog->runs.count - 1,
				 .last_cpu = CPU_UNKNOWN };

	*thread_at(tagger, id) = thread;
	map_set(&tagger->thread_ids, (uint32_t)tid, id);
	return id;
}

static void join_process(struct tagger *tagger, uint32_t id, int32_t pid)
{
	uint32_t leader = id;

	if (pid != PID_UNKNOWN && pid != thread_at(tagger, id)->tid) {
		leader = map_get(&tagger->thread_ids, (uint32_t)pid);
		if (!leader)
			leader = new_thread(tagger, pid, pid);
	} else if (tagger->catalog->counts_states) {
		/* A runtime's sampler sees one process, and gives no pid. Its first thread leads. */
		leader = 1;
	}
	thread_at(tagger, id)->pid = pid;
	thread_at(tagger, id)->leader = leader;
}

static uint32_t add_thread(struct tagger *tagger, int32_t pid, int32_t tid)
{
	uint32_t id = new_thread(tagger, pid, tid);

	join_process(tagger, id, pid);
	return id;
}

static uint32_t find_thread(struct tagger *tagger, int32_t pid, int32_t tid)
{
	uint32_t id;

	/* Some inputs name only the process. */
	if (tid == PID_UNKNOWN)
		tid = pid;
	if (tid == PID_UNKNOWN)
		return 0;
	id = map_get(&tagger->thread_ids, (uint32_t)tid);
	if (id && (pid == thread_at(tagger, id)->pid || pid == PID_UNKNOWN))
		return id;
	if (!id || thread_at(tagger, id)->pid != PID_UNKNOWN)
		return add_thread(tagger, pid, tid);
	join_process(tagger, id, pid);
	return id;
}

static void apply_fork(struct tagger *tagger, const struct event *event)
{
	uint32_t parent = find_thread(tagger, event->fork.parent_pid, event->fork.parent_tid);

	thread_at(tagger, event->tags.thread)->comm = thread_at(tagger, parent)->comm;
	thread_at(tagger, event->tags.thread)->program = thread_at(tagger, parent)->program;
}

/* The program changes, so the thread goes on as a new entry, with a new name and no region. */
static void apply_exec(struct tagger *tagger, struct tagger_cpu *cpu, struct event *event)
{
	struct thread old = *thread_at(tagger, event->tags.thread);
	uint32_t id;

	thread_at(tagger, event->tags.thread)->ended = true;
	thread_at(tagger, event->tags.thread)->gone = true;
	id = add_thread(tagger, old.pid, event->tid == PID_UNKNOWN ? old.tid : event->tid);
	thread_at(tagger, id)->comm = event->exec.comm ? event->exec.comm : old.comm;
	thread_at(tagger, id)->program = thread_at(tagger, id)->comm;
	thread_at(tagger, id)->last_cpu = old.last_cpu;
	thread_at(tagger, id)->generation = thread_at(tagger, old.leader)->generation;
	thread_at(tagger, id)->was_forked = old.was_forked;
	event->tags.next_thread = id;
	if (event->reading || cpu->thread == event->tags.thread)
		cpu->thread = id;
}

static void rename_thread(struct thread *thread, uint32_t comm)
{
	thread->former_comm = thread->comm;
	thread->comm = comm;
	thread->program = thread->program ?: comm;
}

static void put_on_cpu(struct tagger *tagger, struct tagger_cpu *cpu, struct event *event,
		       uint32_t id)
{
	struct thread *thread = thread_at(tagger, id);

	if (event->cpu == CPU_UNKNOWN)
		return;
	cpu->thread = id;
	cpu->has_own_context = false;
	/* Every CPU has an idle task of its own. */
	if (!id || !thread->tid)
		return;
	/* perf_event_open cannot tell a thread's last switch from a wait after its exit. */
	thread->gone = false;
	if (event->type == EVENT_SWITCH && thread->last_cpu != event->cpu)
		event->tags.migrated_from = thread->last_cpu;
	thread->last_cpu = event->cpu;
}

static struct waker waker_on(const struct tagger_cpu *cpu, const struct event *event,
			     uint32_t thread)
{
	return (struct waker){ event->time_ns, thread, .cpu = (int16_t)event->cpu,
			       .is_target = thread && thread == cpu->thread &&
					    cpu->role == ROLE_TARGET };
}

static void apply_waker(struct tagger *tagger, const struct tagger_cpu *cpu,
			const struct event *event)
{
	tagger->waker = waker_on(cpu, event, event->interrupt ? 0 : event->tags.thread);
	tagger->waker.interrupt = event->interrupt;
	tagger->waker.stack = event->stack.id;
}

static void apply_wakeup(struct tagger *tagger, const struct tagger_cpu *cpu, struct event *event)
{
	bool is_known = catalog_last_run(tagger->catalog)->has_wakers;
	struct thread *thread = thread_at(tagger, event->tags.thread);

	/* The collector looks for sleepers after the start, and this one woke before its turn. */
	event->tags.was_asleep = is_known && event->tid > 0 && thread->last_cpu == CPU_UNKNOWN &&
				 !thread->was_forked && !thread->has_waited;
	thread->has_waited = true;
	event->waker = tagger->waker.time_ns ? tagger->waker :
					       waker_on(cpu, event, is_known ? cpu->thread : 0);
	tagger->waker.time_ns = 0;
}

static void apply(struct tagger *tagger, struct tagger_cpu *cpu, struct event *event)
{
	uint32_t id = event->tags.thread;

	switch (event->type) {
	case EVENT_SWITCH:
		if (event->context_switch.reason == LEAVE_DEAD && id && id == cpu->thread)
			thread_at(tagger, id)->gone = thread_at(tagger, id)->ended;
		if (id && event->cpu != CPU_UNKNOWN)
			thread_at(tagger, id)->last_cpu = event->cpu;
		event->tags.next_thread = find_thread(tagger, event->context_switch.next_pid,
						      event->context_switch.next_tid);
		put_on_cpu(tagger, cpu, event, event->tags.next_thread);
		cpu->role = event->context_switch.next_role;
		break;
	case EVENT_CURRENT:
		put_on_cpu(tagger, cpu, event, id);
		cpu->role = event->role;
		break;
	case EVENT_CONTEXT:
		cpu->context = event->context.name;
		cpu->has_own_context = true;
		break;
	case EVENT_WAKER:
		apply_waker(tagger, cpu, event);
		break;
	case EVENT_WAKEUP:
		apply_wakeup(tagger, cpu, event);
		break;
	case EVENT_ASLEEP:
		thread_at(tagger, id)->has_waited = true;
		break;
	case EVENT_REGION:
		if (id)
			thread_at(tagger, id)->region = event->region.name;
		break;
	case EVENT_FORK:
		if (id)
			apply_fork(tagger, event);
		break;
	case EVENT_EXEC:
		if (id)
			apply_exec(tagger, cpu, event);
		break;
	case EVENT_RENAME:
		if (id)
			rename_thread(thread_at(tagger, id), event->comm);
		break;
	case EVENT_EXIT:
		thread_at(tagger, id)->ended = true;
		break;
	case EVENT_LOSS:
		tagger->waker.time_ns = 0;
		tagger->catalog->census.lost_records += event->lost_records;
		break;
	default:
		break;
	}
}

/* An earlier entry that has neither ended nor been forked is only an early glimpse of this thread. */
static uint32_t add_forked_thread(struct tagger *tagger, const struct event *event)
{
	struct thread earlier =
		*thread_at(tagger, map_get(&tagger->thread_ids, (uint32_t)event->tid));
	uint32_t id = add_thread(tagger, event->pid, event->tid);

	thread_at(tagger, id)->was_forked = true;
	if (earlier.tid == event->tid)
		thread_at(tagger, id)->generation =
			earlier.generation + (earlier.ended || earlier.was_forked);
	return id;
}

/*
 * The module reports an exec's rename before the exec, and under the leader's tid, whichever thread
 * made it. Give the old program its name back.
 */
static void undo_rename(struct tagger *tagger, const struct event *exec)
{
	struct thread *thread =
		thread_at(tagger, map_get(&tagger->thread_ids, (uint32_t)exec->tid));

	if (thread->former_comm && thread->comm == exec->exec.comm)
		thread->comm = thread->former_comm;
}

static uint32_t event_thread(struct tagger *tagger, const struct tagger_cpu *cpu,
			     const struct event *event)
{
	const struct thread *running = thread_at(tagger, cpu->thread);

	if (event->type == EVENT_FORK && event->tid != PID_UNKNOWN)
		return add_forked_thread(tagger, event);
	if (event->type == EVENT_EXEC && event->exec.old_tid > 0)
		return find_thread(tagger, event->pid, event->exec.old_tid);
	if (event->tid == running->tid && event->pid == running->pid && !running->ended)
		return cpu->thread;
	return find_thread(tagger, event->pid, event->tid);
}

static void note_passes(struct filter_history *history, unsigned int judged, unsigned int passed,
			bool selected)
{
	history->seen = true;
	history->selected |= selected;
	history->passed |= passed;
	history->judged |= judged;
}

static void select_event(struct filter *filter, struct event *event)
{
	struct filter_subject subject = { .thread = event->reading ? event->tags.running :
								     event->tags.thread,
					  .cpu = event->cpu,
					  .domain = event->tags.domain,
					  .region = event->tags.region,
					  .time_ns = event->time_ns,
					  .context = event->tags.context };
	unsigned int judged = filter->active ? filter_judged(filter, &subject) : 0;
	unsigned int passed = filter_passed(filter, &subject);

	event->tags.selected = passed == filter->active;
	note_passes(&filter->events, judged, passed, event->tags.selected);
	if (event->type == EVENT_SAMPLE || event->type == EVENT_TALLY ||
	    (event->reading && event->tags.role == ROLE_TARGET))
		note_passes(&filter->charges, judged, passed, event->tags.selected);
}

static void note_time(struct run *run, uint64_t time_ns)
{
	if (time_ns == TIME_UNKNOWN)
		return;
	if (run->start_ns == TIME_UNKNOWN)
		run->start_ns = time_ns;
	if (run->end_ns == TIME_UNKNOWN || time_ns > run->end_ns)
		run->end_ns = time_ns;
}

static void tag(struct tagger *tagger, struct event *event)
{
	struct run *run = catalog_last_run(tagger->catalog);
	struct tagger_cpu *cpu = vec_slot(&tagger->cpus, event->cpu + 1);

	/* What describes the machine at the start may bear any time, or come from any CPU. */
	if (!event_places_code(event) && event->type != EVENT_RENAME && event->type != EVENT_FORK) {
		note_time(run, event->time_ns);
		if (event->cpu != CPU_UNKNOWN && (event->reading || !run->slot_count))
			vec_slot(&tagger->catalog->cpus, event->cpu)->seen = true;
	}
	if (event->type == EVENT_DOMAIN)
		cpu->domain = event->domain;
	event->tags.thread = event_thread(tagger, cpu, event);
	if (unlikely(event->type == EVENT_EXEC) && run->slot_count)
		undo_rename(tagger, event);
	event->tags.running = cpu->thread ? cpu->thread : event->tags.thread;
	event->tags.domain = cpu->domain;
	event->tags.region =
		thread_at(tagger, event->reading ? event->tags.running : event->tags.thread)
			->region;
	event->tags.role = cpu->thread || !run->slot_count || tagger->catalog->gaps & GAP_READINGS ?
				   cpu->role :
				   ROLE_OTHER;
	event->tags.context = cpu->context;
	/* Where the whole machine is measured, interrupts count in idle and in the collector too. */
	if (unlikely(cpu->has_own_context) && cpu->role != ROLE_TARGET &&
	    context_is_interrupt(catalog_text(tagger->catalog, cpu->context)))
		event->tags.role = ROLE_TARGET;
	if (unlikely(event->type == EVENT_TALLY)) {
		event->tags.domain = event->tally.domain;
		event->tags.region = event->tally.region;
		event->tags.context = 0;
	} else if (unlikely(event->type == EVENT_ASLEEP)) {
		event->tags.domain = event->domain;
		event->tags.context = 0;
	}
	if (tagger->filter->active)
		select_event(tagger->filter, event);
	apply(tagger, cpu, event);
}

/* What no sample saw is no thread's. As a program of its own, it is never pooled with one. */
static void name_the_remainder(const struct tagger *tagger)
{
	struct thread *nobody = thread_at(tagger, 0);

	if (tagger->catalog->gaps & GAP_READINGS)
		nobody->comm = nobody->program = catalog_string(tagger->catalog, NAME_UNSAMPLED);
}

static in_line void take_event(struct tagger *tagger, struct event *event)
{
	event->tags = (__typeof__(event->tags)){ .migrated_from = CPU_UNKNOWN, .selected = true };
	tagger->catalog->census.events[event->type]++;
	if (unlikely(event->stack.end == END_SHED))
		tagger->catalog->census.shed_stacks++;
	if (event->type == EVENT_RUN_BEGIN) {
		map_fini(&tagger->thread_ids);
		tagger->cpus.count = 0;
		tagger->waker.time_ns = 0;
		name_the_remainder(tagger);
	} else if (unlikely(event->type == EVENT_METER)) {
		meters_take(&tagger->catalog->meters, tagger->catalog->runs.count - 1, event);
		event->tags.selected = !tagger->filter->active;
	} else if (event->type != EVENT_RUN_END) {
		tag(tagger, event);
	}
}

static int take(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct tagger *tagger = container_of(sink, struct tagger, sink);

	for (struct event *event = events, *end = events + count; event < end; events = event) {
		/* A mark changes its thread here, so it goes on alone. */
		do
			take_event(tagger, event++);
		while (event < end && event->type != EVENT_REGION && events->type != EVENT_REGION);
		if (sink_take(tagger->next, events, event - events, err) < 0)
			return error_result(err);
	}
	return 0;
}

void tagger_init(struct tagger *tagger, struct catalog *catalog, struct filter *filter,
		 struct sink *next)
{
	*tagger = (struct tagger){
		.sink.take = take, .next = next, .catalog = catalog, .filter = filter
	};
}

void tagger_fini(struct tagger *tagger)
{
	map_fini(&tagger->thread_ids);
	vec_fini(&tagger->cpus);
}

static struct event *add_event(event_vec *out, enum event_type type, int32_t cpu,
			       const struct thread *thread)
{
	vec_push(out, event_of(type));
	vec_last(out)->cpu = cpu;
	vec_last(out)->pid = thread->pid;
	vec_last(out)->tid = thread->tid;
	return vec_last(out);
}

static void restate_thread(const struct thread *thread, event_vec *out)
{
	if (thread->tid <= 0)
		return;
	if (thread->comm)
		add_event(out, EVENT_RENAME, CPU_UNKNOWN, thread)->comm = thread->comm;
	if (thread->region) {
		add_event(out, EVENT_REGION, CPU_UNKNOWN, thread)->region.name = thread->region;
		vec_last(out)->region.restated = true;
	}
	if (thread->ended)
		add_event(out, EVENT_EXIT, CPU_UNKNOWN, thread);
}

void tagger_restate(const struct tagger *tagger, event_vec *out)
{
	for (uint32_t id = 1; id < tagger->catalog->threads.count; id++) {
		const struct thread *thread = thread_at(tagger, id);

		if (!thread->ended && map_get(&tagger->thread_ids, (uint32_t)thread->tid) == id)
			restate_thread(thread, out);
	}
	for (int32_t number = 0; (size_t)number + 1 < tagger->cpus.count; number++) {
		const struct tagger_cpu *cpu = &tagger->cpus.items[number + 1];
		const struct thread *thread = thread_at(tagger, cpu->thread);

		/* A thread runs on for a moment after its exit. */
		if (thread->ended)
			restate_thread(thread, out);
		if (cpu->domain)
			add_event(out, EVENT_DOMAIN, number, thread)->domain = cpu->domain;
		if (cpu->context && !cpu->has_own_context)
			add_event(out, EVENT_CONTEXT, number, thread)->context.name = cpu->context;
		if (cpu->thread || cpu->role != ROLE_TARGET)
			add_event(out, EVENT_CURRENT, number, thread)->role = cpu->role;
		if (cpu->has_own_context)
			add_event(out, EVENT_CONTEXT, number, thread)->context.name = cpu->context;
	}
}
