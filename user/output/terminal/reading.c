// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/terminal/reading.h"

#include <signal.h>
#include <sys/eventfd.h>

#include "util/alloc.h"
#include "util/scope.h"

void narrowings_add(narrowing_vec *narrowings, const struct narrowing *step)
{
	vec_push(narrowings, (struct narrowing){ step->key, step->id, alloc_string(step->name) });
}

void narrowings_fini(narrowing_vec *narrowings)
{
	vec_for_each(step, narrowings)
		free(step->name);
	vec_fini(narrowings);
}

bool narrowings_start_with(const narrowing_vec *narrowings, const narrowing_vec *start)
{
	if (start->count > narrowings->count)
		return false;
	for (size_t i = 0; i < start->count; i++) {
		const struct narrowing *a = &narrowings->items[i], *b = &start->items[i];

		if (a->key != b->key || a->id != b->id || strcmp(a->name, b->name) != 0)
			return false;
	}
	return true;
}

void reading_free(struct reading *reading)
{
	if (!reading)
		return;
	snapshot_release(reading->snapshot);
	narrowings_fini(&reading->narrowings);
	free(reading->base);
	free(reading->measure);
	free(reading);
}

bool reading_covers(const struct reading *reading, const struct reading *other)
{
	const struct question *has = &reading->question, *needs = &other->question;

	return !reading->is_cancelled && has->key == needs->key &&
	       has->compares == needs->compares && has->needs_calls >= needs->needs_calls &&
	       (!needs->annotated || has->annotated == needs->annotated) &&
	       (!needs->compares || !strcmp(reading->base, other->base)) &&
	       reading->narrowings.count == other->narrowings.count &&
	       narrowings_start_with(&reading->narrowings, &other->narrowings);
}

/* The views that are too slow to follow a key. One that fails will fail again for its screen. */
static void prepare_views(const struct reading *reading, struct snapshot *snapshot)
{
	const struct question *question = &reading->question;
	struct grouping grouping = { { question->key }, .key_count = 1 };
	uint32_t function;
	struct error later;

	if (!question->compares)
		snapshot_rows(snapshot, &grouping, &later);
	if (!question->needs_calls || reading->is_cancelled)
		return;
	grouping.children = true;
	if (!question->compares && !snapshot_rows(snapshot, &grouping, &later))
		return;
	if (!reading->is_cancelled)
		snapshot_whole_tree(snapshot, &later);
	function = question->annotated ? snapshot_find_function(snapshot, question->annotated) : 0;
	if (function && !reading->is_cancelled)
		snapshot_annotation(snapshot, function, &later);
}

void reading_run(struct reading *reading)
{
	reading->snapshot = reading->read(reading->source, reading, &reading->error);
	if (reading->snapshot && !reading->is_cancelled)
		prepare_views(reading, reading->snapshot);
}

static void *run_thread(void *argument)
{
	struct reading *reading = argument;

	reading_run(reading);
	eventfd_write(reading->end_fd, 1);
	return NULL;
}

int reading_start(struct reading *reading)
{
	sigset_t blocked, usual;

	reading->is_in_background = true;
	reading->end_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	/* Signals are for the thread that has the terminal, except those of a fault. */
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_BLOCK, &blocked, &usual);
	if (reading->end_fd >= 0 && pthread_create(&reading->thread, NULL, run_thread, reading))
		close(take_fd(&reading->end_fd));
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	if (reading->end_fd < 0)
		reading_run(reading);
	return reading->end_fd;
}

bool reading_join(struct reading *reading, bool waits)
{
	if (reading->end_fd < 0)
		return true;
	if (!waits && eventfd_read(reading->end_fd, &(eventfd_t){ 0 }) < 0)
		return false;
	pthread_join(reading->thread, NULL);
	close(take_fd(&reading->end_fd));
	return true;
}
