// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/ledger/off_cpu.h"

struct sleep {
	struct owner owner;
	bool selected; /* by every filter but --time, which cuts a sleep instead */
	uint64_t start_ns;
	uint64_t since_ns; /* it has been charged up to here */
};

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
	charge = charges_next(off_cpu->charges, &sleep->owner, 1);
	charge->values[0] = (struct sample_value){ off_cpu->counter, selected_ns };
	charge->is_hit = true;
	charges_commit(off_cpu->charges);
}

static void wake(struct off_cpu *off_cpu, uint32_t thread, uint64_t time_ns)
{
	uint32_t place = map_get(&off_cpu->by_thread, thread);
	struct sleep *sleep;

	if (!place)
		return;
	sleep = &off_cpu->sleeps.items[place - 1];
	charge_until(off_cpu, sleep, time_ns);
	*sleep = *vec_last(&off_cpu->sleeps);
	off_cpu->sleeps.count--;
	map_set(&off_cpu->by_thread, sleep->owner.thread, place);
	map_remove(&off_cpu->by_thread, thread);
}

static void block(struct off_cpu *off_cpu, const struct event *event, const struct owner *owner)
{
	const struct filter *filter = off_cpu->filter;
	struct filter_subject subject = { owner->thread, event->cpu, owner->domain, owner->region,
					  event->time_ns };
	unsigned int failed = filter->active & ~filter_passed(filter, &subject);
	struct sleep sleep = { *owner, !(failed & ~(1U << FILTER_TIME)), event->time_ns,
			       event->time_ns };

	vec_push(&off_cpu->sleeps, sleep);
	map_set(&off_cpu->by_thread, owner->thread, off_cpu->sleeps.count);
}

static void set_paused(struct off_cpu *off_cpu, bool paused, uint64_t time_ns)
{
	if (paused == off_cpu->paused)
		return;
	vec_for_each(sleep, &off_cpu->sleeps)
		charge_until(off_cpu, sleep, time_ns);
	off_cpu->paused = paused;
}

/* The thread ran without our seeing it start: that was lost, or on a CPU that is not measured. */
static void wake_unseen(struct off_cpu *off_cpu, const struct event *event)
{
	uint32_t place = map_get(&off_cpu->by_thread, event->tags.thread);
	bool was_lost = place && off_cpu->last_loss_ns > off_cpu->sleeps.items[place - 1].start_ns;

	wake(off_cpu, event->tags.thread, was_lost ? off_cpu->last_loss_ns : event->time_ns);
}

void off_cpu_follow(struct off_cpu *off_cpu, const struct event *event, const struct owner *owner)
{
	if (event->type == EVENT_SWITCH) {
		wake_unseen(off_cpu, event);
		if (event->stack.id && owner->thread)
			block(off_cpu, event, owner);
		wake(off_cpu, event->tags.next_thread, event->time_ns);
	} else if (event->type == EVENT_EXIT || event->type == EVENT_EXEC) {
		wake_unseen(off_cpu, event);
	} else if (event->type == EVENT_LOSS && event->time_ns != TIME_UNKNOWN) {
		off_cpu->last_loss_ns = event->time_ns;
	} else if (event->type == EVENT_READING &&
		   (event->cause == READING_PAUSE || event->cause == READING_RESUME)) {
		set_paused(off_cpu, event->cause == READING_PAUSE, event->time_ns);
	}
}

void off_cpu_finish(struct off_cpu *off_cpu, uint64_t end_ns)
{
	vec_for_each(sleep, &off_cpu->sleeps)
		charge_until(off_cpu, sleep, end_ns);
	vec_fini(&off_cpu->sleeps);
	map_fini(&off_cpu->by_thread);
}
