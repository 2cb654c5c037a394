// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/ledger/off_cpu.h"

#include "util/alloc.h"
#include "util/scope.h"

struct sleep {
	struct lock_wait wait; /* its lock is a futex, or 0 */
	bool selected; /* by every filter but --time, which cuts a sleep instead */
	uint64_t since_ns; /* it has been charged up to here */
};

static bool is_selected(const struct filter *filter, const struct owner *owner, int32_t cpu)
{
	struct filter_subject subject = { owner->thread, cpu,	       owner->domain,
					  owner->region, TIME_UNKNOWN, owner->context };

	return !(filter->active & ~filter_passed(filter, &subject) & ~(1U << FILTER_TIME));
}

static uint32_t waker_stack(struct catalog *catalog, const struct waker *waker)
{
	const char *name = waker->interrupt ? catalog_text(catalog, waker->interrupt) :
					      thread_comm(catalog, waker->thread);
	auto_free char *label = alloc_printf("[woken by %s]", name ?: NAME_UNKNOWN);
	struct code *code = &catalog->code;

	return code_stack_push(
		code, code->stacks.items[waker->stack].depth < MAX_STACK_DEPTH ? waker->stack : 0,
		code_named_frame(code, 0, catalog_string(catalog, label)));
}

static void charge_until(struct off_cpu *off_cpu, struct sleep *sleep, uint64_t time_ns)
{
	uint64_t selected_ns = 0;
	struct charge *charge;

	if (time_ns == TIME_UNKNOWN || time_ns <= sleep->since_ns)
		return;
	if (!off_cpu->paused) {
		off_cpu->total_ns += time_ns - sleep->since_ns;
		selected_ns = filter_overlap_ns(off_cpu->filter, sleep->since_ns, time_ns);
	}
	sleep->since_ns = time_ns;
	if (!sleep->selected || !selected_ns)
		return;
	sleep->wait.length_ns += selected_ns;
	charge = charges_next(off_cpu->charges, &sleep->wait.owner, 1);
	if (off_cpu->by_waker && sleep->wait.waker.time_ns)
		charge->owner.waker = waker_stack(off_cpu->catalog, &sleep->wait.waker);
	charge->values[0] = (struct sample_value){ off_cpu->counter, selected_ns };
	charge->end_ns = time_ns;
	charge->is_hit = true;
	charges_commit(off_cpu->charges);
}

static void pass_lock_wait(const struct off_cpu *off_cpu, struct lock_wait wait)
{
	if (!off_cpu->take_lock_wait || !wait.lock)
		return;
	wait.start_ns = MAX(wait.start_ns, filter_start_ns(off_cpu->filter));
	off_cpu->take_lock_wait(off_cpu->argument, &wait);
}

static struct sleep *sleep_of(const struct off_cpu *off_cpu, uint32_t thread)
{
	uint32_t place = map_get(&off_cpu->by_thread, thread);

	return place ? &off_cpu->sleeps.items[place - 1] : NULL;
}

static void wake(struct off_cpu *off_cpu, uint32_t thread, uint64_t time_ns)
{
	struct sleep *sleep = sleep_of(off_cpu, thread);

	if (!sleep)
		return;
	if (!sleep->wait.waker.time_ns && thread < off_cpu->early_wakers.count &&
	    off_cpu->last_loss_ns < off_cpu->early_wakers.items[thread].time_ns)
		sleep->wait.waker = off_cpu->early_wakers.items[thread];
	if (thread < off_cpu->early_wakers.count)
		off_cpu->early_wakers.items[thread].time_ns = 0;
	charge_until(off_cpu, sleep, time_ns);
	pass_lock_wait(off_cpu, sleep->wait);
	*sleep = *vec_last(&off_cpu->sleeps);
	off_cpu->sleeps.count--;
	map_set(&off_cpu->by_thread, sleep->wait.owner.thread, sleep - off_cpu->sleeps.items + 1);
	map_remove(&off_cpu->by_thread, thread);
}

static void block(struct off_cpu *off_cpu, const struct event *event, const struct owner *owner,
		  uint64_t since_ns)
{
	struct lock_wait *contention = contentions_of(&off_cpu->contentions, owner->thread);
	struct wait why = off_cpu->next_wait.reason ? off_cpu->next_wait :
						      (struct wait){ .reason = REASON_UNKNOWN };
	struct sleep sleep = { { *owner, why.lock, why.lock_name, .start_ns = since_ns },
			       .since_ns = since_ns };

	sleep.wait.owner.reason = why.reason;
	if (catalog_last_run(off_cpu->catalog)->has_contexts && !owner->context)
		sleep.wait.owner.context = why.context;
	if (contention) {
		/* This stack is whole, where the contention's own has only the kernel's part. */
		contention->owner.stack = owner->stack;
		sleep.wait.owner.reason = REASON_LOCK;
		sleep.wait.lock = 0;
	}
	sleep.selected = is_selected(off_cpu->filter, &sleep.wait.owner, event->cpu);
	vec_push(&off_cpu->sleeps, sleep);
	map_set(&off_cpu->by_thread, owner->thread, off_cpu->sleeps.count);
}

static void block_from_start(struct off_cpu *off_cpu, const struct event *event,
			     const struct owner *owner)
{
	if (off_cpu->counting_since_ns && !sleep_of(off_cpu, owner->thread))
		block(off_cpu, event, owner,
		      MAX(off_cpu->counting_since_ns, off_cpu->last_loss_ns));
}

static void note_waker(struct off_cpu *off_cpu, const struct event *event)
{
	struct lock_wait *contention = contentions_of(&off_cpu->contentions, event->tags.thread);
	struct sleep *sleep = sleep_of(off_cpu, event->tags.thread);

	if (!event->waker.thread && !event->waker.interrupt)
		return;
	/* It may come just before the thread has left its CPU. If not, a later one replaces it. */
	if (sleep)
		sleep->wait.waker = event->waker;
	else
		*vec_slot(&off_cpu->early_wakers, event->tags.thread) = event->waker;
	if (contention)
		contention->waker = event->waker;
}

static void contend(struct off_cpu *off_cpu, const struct event *event, const struct owner *owner)
{
	struct lock_wait wait = { *owner, event->wait.lock, event->wait.lock_name,
				  .start_ns = event->time_ns };

	/* The filters may ask for the CPU. */
	wait.owner.cpu = event->cpu;
	contentions_begin(&off_cpu->contentions, &wait);
}

static void end_contention(const struct off_cpu *off_cpu, struct lock_wait *wait, uint64_t end_ns)
{
	if (end_ns == TIME_UNKNOWN)
		return;
	if (is_selected(off_cpu->filter, &wait->owner, wait->owner.cpu))
		wait->length_ns = filter_overlap_ns(off_cpu->filter, wait->start_ns, end_ns);
	pass_lock_wait(off_cpu, *wait);
}

static void acquire(struct off_cpu *off_cpu, const struct event *event)
{
	struct lock_wait wait;

	if (contentions_end(&off_cpu->contentions, event->tags.thread, event->wait.lock, &wait))
		end_contention(off_cpu, &wait, event->time_ns);
}

/* Their ends will not be seen. With TIME_UNKNOWN they are forgotten. */
static void end_contentions(struct off_cpu *off_cpu, uint64_t end_ns)
{
	vec_for_each(contender, &off_cpu->contentions.all) {
		for (size_t i = 0; i < contender->count; i++)
			end_contention(off_cpu, &contender->waits[i], end_ns);
	}
	contentions_fini(&off_cpu->contentions);
}

static void take_reading(struct off_cpu *off_cpu, enum reading_cause cause, uint64_t time_ns)
{
	bool paused = cause == READING_PAUSE;

	if (cause == READING_RESUME || (cause == READING_START && !off_cpu->counting_since_ns))
		off_cpu->counting_since_ns = time_ns;
	if ((!paused && cause != READING_RESUME) || paused == off_cpu->paused)
		return;
	vec_for_each(sleep, &off_cpu->sleeps)
		charge_until(off_cpu, sleep, time_ns);
	end_contentions(off_cpu, time_ns);
	off_cpu->paused = paused;
}

/* The thread ran without our seeing it start: that was lost, or on a CPU that is not measured. */
static void wake_unseen(struct off_cpu *off_cpu, const struct event *event)
{
	const struct sleep *sleep = sleep_of(off_cpu, event->tags.thread);
	bool was_lost = sleep && off_cpu->last_loss_ns > sleep->wait.start_ns;

	wake(off_cpu, event->tags.thread, was_lost ? off_cpu->last_loss_ns : event->time_ns);
}

void off_cpu_follow(struct off_cpu *off_cpu, const struct event *event, const struct owner *owner)
{
	bool has_stack = event->stack.id && owner->thread;

	if (event->type == EVENT_SWITCH) {
		wake_unseen(off_cpu, event);
		if (has_stack)
			block(off_cpu, event, owner, event->time_ns);
		wake(off_cpu, event->tags.next_thread, event->time_ns);
	} else if (event->type == EVENT_ASLEEP) {
		if (has_stack)
			block_from_start(off_cpu, event, owner);
	} else if (event->type == EVENT_WAKEUP) {
		if (unlikely(event->tags.was_asleep))
			block_from_start(
				off_cpu, event,
				&(struct owner){ .thread = event->tags.thread,
						 .cpu = owner->cpu,
						 .stack = code_named_stack(&off_cpu->catalog->code,
									   NAME_UNKNOWN) });
		note_waker(off_cpu, event);
	} else if (event->type == EVENT_CONTEND && has_stack) {
		contend(off_cpu, event, owner);
	} else if (event->type == EVENT_ACQUIRE) {
		acquire(off_cpu, event);
	} else if (event->type == EVENT_EXIT || event->type == EVENT_EXEC) {
		wake_unseen(off_cpu, event);
	} else if (event->type == EVENT_LOSS && event->time_ns != TIME_UNKNOWN) {
		off_cpu->last_loss_ns = event->time_ns;
		end_contentions(off_cpu, TIME_UNKNOWN);
	} else if (event->type == EVENT_READING) {
		take_reading(off_cpu, event->cause, event->time_ns);
	}
	off_cpu->next_wait = event->type == EVENT_WAIT ? event->wait : (struct wait){ 0 };
}

void off_cpu_finish(struct off_cpu *off_cpu, uint64_t end_ns)
{
	vec_for_each(sleep, &off_cpu->sleeps) {
		charge_until(off_cpu, sleep, end_ns);
		if (end_ns != TIME_UNKNOWN)
			pass_lock_wait(off_cpu, sleep->wait);
	}
	end_contentions(off_cpu, end_ns);
	vec_fini(&off_cpu->early_wakers);
	vec_fini(&off_cpu->sleeps);
	map_fini(&off_cpu->by_thread);
}
