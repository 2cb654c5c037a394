/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TERMINAL_BROWSING_H
#define OUTPUT_TERMINAL_BROWSING_H

/* What all screens share: where snapshots come from, and what the user has chosen so far. */

#include "analyse/views/ranking.h"
#include "output/terminal/display.h"
#include "output/terminal/reading.h"

struct browser_source {
	snapshot_reader *read; /* one call at a time, but on any thread */

	/* The rest is for a live one, which cannot compare. */
	int fds[2];
	bool has_ended;
	bool has_failed; /* before it had anything to show */

	/* Take in what ->fds have, without waiting. True if there is anything new to show. */
	bool (*receive)(struct browser_source *source);

	/* From now on, read what has been received. It is never called during ->read. */
	void (*advance)(struct browser_source *source);

	/* Drop what has been received. */
	void (*forget)(struct browser_source *source);

	/* Write what is being read as a recording. Returns what to tell the user, to be freed. */
	char *(*save)(struct browser_source *source, struct error *err);
};

struct browsing {
	struct browser_source *source;
	char *measure; /* what to rank by, as for --sort; or NULL */
	char *base; /* or NULL */
	bool is_comparing;
	bool children;
	narrowing_vec narrowings;
	char *message; /* shown until the next key; or NULL */
	unsigned int version; /* it changes with anything that screens are made from */

	bool shows_end; /* of a live source */
	struct reading *running; /* in the background; or NULL */
	int running_fd; /* readable once that has ended */

	/* Private. */
	vec_of(struct reading *) ended; /* oldest first */
	struct question last_question;
	bool is_refreshing; /* ->running is to replace all that have ended */
	bool is_behind; /* the source is to advance before the next reading */
	bool has_read_end;
};

void browsing_fini(struct browsing *browsing);

void browsing_say(struct browsing *browsing, const char *format, ...) printf_like(2, 3);

/*
 * The input as it is narrowed now. Borrowed; or NULL. It fails with EINPROGRESS if that has yet to be
 * read: then call browsing_work(), and ask again after browsing_collect().
 */
struct snapshot *browsing_ask(struct browsing *browsing, struct question question,
			      struct error *err);

/* Read for the first screen, on this thread. Borrowed; or NULL. */
struct snapshot *browsing_read_first(struct browsing *browsing, struct error *err);

/*
 * Keep the background busy with the right thing. If the user @is_waiting, that is the last question.
 * Otherwise it is what may be asked next: the narrowing @likely, which may be NULL, or the lists.
 */
void browsing_work(struct browsing *browsing, bool is_waiting, const struct narrowing *likely);

/* Take ->running's result if it has ended. True if so. */
bool browsing_collect(struct browsing *browsing);

/* Put the last question to a live source's latest data. Nothing may be ->running. */
void browsing_refresh(struct browsing *browsing);

/* Have a live source forget what is past. */
void browsing_forget(struct browsing *browsing);

void browsing_narrow(struct browsing *browsing, const struct narrowing *step);
void browsing_widen(struct browsing *browsing);

/* ->measure in @snapshot; or the default, if it has no such thing. */
struct ranking browsing_ranking(const struct browsing *browsing, const struct snapshot *snapshot);

/* The same where a metric will not do: a counter, or MEASURE_SAMPLES. */
int browsing_counter(const struct browsing *browsing, const struct snapshot *snapshot);

#endif
