// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/terminal/browsing.h"

#include "util/alloc.h"
#include "util/scope.h"

/* With @keeps_path, those stay that Esc can lead back to. */
static void drop_readings(struct browsing *browsing, bool keeps_path)
{
	size_t kept = 0;

	vec_for_each(reading, &browsing->ended) {
		if (keeps_path &&
		    narrowings_start_with(&browsing->narrowings, &(*reading)->narrowings))
			browsing->ended.items[kept++] = *reading;
		else
			reading_free(*reading);
	}
	browsing->ended.count = kept;
}

void browsing_fini(struct browsing *browsing)
{
	if (browsing->running) {
		browsing->running->is_cancelled = true;
		reading_join(browsing->running, true);
		reading_free(browsing->running);
	}
	drop_readings(browsing, false);
	vec_fini(&browsing->ended);
	narrowings_fini(&browsing->narrowings);
	free(browsing->measure);
	free(browsing->base);
	free(browsing->message);
}

void browsing_say(struct browsing *browsing, const char *format, ...)
{
	va_list args;

	free(browsing->message);
	va_start(args, format);
	browsing->message = alloc_vprintf(format, args);
	va_end(args);
}

static struct reading *reading_new(const struct browsing *browsing, struct question question)
{
	struct reading *reading = alloc_one(struct reading);

	/* A file is read seldom, and may be slow to read again, so one reading serves every screen. */
	question.needs_calls |= question.key == KEY_FUNCTION && !browsing->source->receive;
	reading->question = question;
	vec_for_each(step, &browsing->narrowings)
		narrowings_add(&reading->narrowings, step);
	reading->base = question.compares ? alloc_string(browsing->base) : NULL;
	reading->measure = browsing->measure ? alloc_string(browsing->measure) : NULL;
	reading->read = browsing->source->read;
	reading->source = browsing->source;
	return reading;
}

static struct question first_question(const struct browsing *browsing)
{
	return (struct question){ KEY_FUNCTION, .compares = browsing->is_comparing };
}

static struct reading **find_ended(const struct browsing *browsing, const struct reading *wanted)
{
	for (size_t i = browsing->ended.count; i--;) {
		if (reading_covers(browsing->ended.items[i], wanted))
			return &browsing->ended.items[i];
	}
	return NULL;
}

struct snapshot *browsing_ask(struct browsing *browsing, struct question question,
			      struct error *err)
{
	struct reading *wanted = reading_new(browsing, question);
	struct reading **found = find_ended(browsing, wanted);

	reading_free(wanted);
	browsing->last_question = question;
	if (!found) {
		error_set(err, EINPROGRESS, "it is still being read");
		return NULL;
	}
	if ((*found)->snapshot)
		return (*found)->snapshot;
	/* A failure is told once. The user may mend its cause, and ask again. */
	*err = (*found)->error;
	reading_free(*found);
	memmove(found, found + 1, (vec_last(&browsing->ended) - found) * sizeof(*found));
	browsing->ended.count--;
	return NULL;
}

struct snapshot *browsing_read_first(struct browsing *browsing, struct error *err)
{
	struct reading *reading = reading_new(browsing, first_question(browsing));

	reading_run(reading);
	vec_push(&browsing->ended, reading);
	return browsing_ask(browsing, first_question(browsing), err);
}

static void start(struct browsing *browsing, struct reading *reading)
{
	if (browsing->is_behind) {
		browsing->source->advance(browsing->source);
		browsing->has_read_end = browsing->source->has_ended;
		browsing->is_behind = false;
	}
	browsing->running = reading;
	browsing->running_fd = reading_start(reading);
}

/* NULL if all is ready. */
static struct reading *guess(const struct browsing *browsing, const struct narrowing *likely)
{
	static const enum row_key keys[] = { KEY_THREAD, KEY_PROCESS, KEY_FUNCTION };
	struct reading *reading;

	if (likely) {
		reading = reading_new(browsing, first_question(browsing));
		narrowings_add(&reading->narrowings, likely);
		if (!find_ended(browsing, reading))
			return reading;
		reading_free(reading);
	}
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		reading = reading_new(browsing, (struct question){ .key = keys[i] });
		if (!find_ended(browsing, reading))
			return reading;
		reading_free(reading);
	}
	return NULL;
}

void browsing_work(struct browsing *browsing, bool is_waiting, const struct narrowing *likely)
{
	struct reading *running = browsing->running, *next = NULL;

	if (is_waiting)
		next = reading_new(browsing, browsing->last_question);
	else if (!browsing->source->receive)
		next = guess(browsing, likely);
	if (next && !running) {
		start(browsing, next);
		return;
	}
	/* It is not waited for here, since it may be in a step that cannot be broken off. */
	if (running && !browsing->is_refreshing && !(next && reading_covers(running, next)))
		running->is_cancelled = true;
	reading_free(next);
}

bool browsing_collect(struct browsing *browsing)
{
	struct reading *reading = browsing->running;

	if (!reading || !reading_join(reading, false))
		return false;
	browsing->running = NULL;
	if (reading->is_cancelled) {
		reading_free(reading);
	} else {
		/* Of the guesses at a narrowing, only the latest is kept. */
		if (browsing->is_refreshing ||
		    reading->narrowings.count > browsing->narrowings.count)
			drop_readings(browsing, !browsing->is_refreshing);
		vec_push(&browsing->ended, reading);
		browsing->shows_end = browsing->has_read_end;
		browsing->version += browsing->is_refreshing;
	}
	browsing->is_refreshing = false;
	return true;
}

void browsing_refresh(struct browsing *browsing)
{
	browsing->is_behind = browsing->is_refreshing = true;
	start(browsing, reading_new(browsing, browsing->last_question));
}

void browsing_forget(struct browsing *browsing)
{
	browsing->source->forget(browsing->source);
	if (browsing->running)
		browsing->running->is_cancelled = true;
	drop_readings(browsing, false);
	browsing->is_behind = true;
	browsing->version++;
}

void browsing_narrow(struct browsing *browsing, const struct narrowing *step)
{
	narrowings_add(&browsing->narrowings, step);
	drop_readings(browsing, true);
	browsing->version++;
}

void browsing_widen(struct browsing *browsing)
{
	drop_readings(browsing, true);
	free(browsing->narrowings.items[--browsing->narrowings.count].name);
	browsing->version++;
}

static struct ranking ranking_or_default(const struct snapshot *snapshot, const metric_vec *metrics,
					 const char *name)
{
	struct ranking ranking;
	struct error ignored;

	if (ranking_choose(snapshot->profile, metrics, name, &ranking, &ignored) < 0)
		ranking_choose(snapshot->profile, metrics, NULL, &ranking, &ignored);
	return ranking;
}

struct ranking browsing_ranking(const struct browsing *browsing, const struct snapshot *snapshot)
{
	return ranking_or_default(snapshot, &snapshot->metrics, browsing->measure);
}

int browsing_counter(const struct browsing *browsing, const struct snapshot *snapshot)
{
	return ranking_or_default(snapshot, &(metric_vec){ 0 }, browsing->measure).counter;
}
