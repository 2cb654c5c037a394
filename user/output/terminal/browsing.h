/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TERMINAL_BROWSING_H
#define OUTPUT_TERMINAL_BROWSING_H

/* What all screens share: where snapshots come from, and what the user has chosen so far. */

#include "analyse/views/ranking.h"
#include "output/terminal/display.h"
#include "output/terminal/snapshot.h"

/* One step towards less: a row of the table by @key, as a filter. */
struct narrowing {
	enum row_key key;
	int32_t id; /* of a thread or a process */
	char *name;
};

typedef vec_of(struct narrowing) narrowing_vec;

/* The readers return NULL with @err set. */
struct browser_source {
	struct snapshot *(*read)(struct browser_source *source, const narrowing_vec *narrowings,
				 enum row_key key, struct error *err);
	struct snapshot *(*compare)(struct browser_source *source, const narrowing_vec *narrowings,
				    const char *base, struct error *err);

	/* The rest is for a live one, which has no ->compare. */
	int fds[MAX_WATCHED_FDS];
	bool has_ended;
	bool has_failed; /* before it had anything to show */

	/* Take in what ->fds have, without waiting. True if there is anything new to show. */
	bool (*receive)(struct browser_source *source);

	/* From now on, read what has been received. With @forgets, only what is yet to come. */
	void (*advance)(struct browser_source *source, bool forgets);

	/* Write what is being read as a recording. Returns what to tell the user, to be freed. */
	char *(*save)(struct browser_source *source, struct error *err);
};

/* The snapshots under one list of narrowings. */
struct snapshot_cache {
	struct snapshot *by_key[KEY_COUNT];
	struct snapshot *comparison;
};

struct browsing {
	struct browser_source *source;
	char *measure; /* what to rank by, as for --sort; or NULL */
	char *base; /* or NULL */
	bool children;
	narrowing_vec narrowings;
	char *message; /* shown until the next key; or NULL */
	unsigned int version; /* it changes with anything that screens are made from */

	/* Private. */
	vec_of(struct snapshot_cache) caches; /* by the number of narrowings */
};

void browsing_fini(struct browsing *browsing);

void browsing_say(struct browsing *browsing, const char *format, ...) printf_like(2, 3);

/* The input as it is narrowed now, fit for rows by @key, or beside the base. Borrowed; or NULL. */
struct snapshot *browsing_read(struct browsing *browsing, enum row_key key, struct error *err);
struct snapshot *browsing_compare(struct browsing *browsing, struct error *err);

void browsing_narrow(struct browsing *browsing, enum row_key key, int32_t id, const char *name);
void browsing_widen(struct browsing *browsing);

/* The source has changed. */
void browsing_forget(struct browsing *browsing);

/* ->measure in @snapshot; or the default, if it has no such thing. */
struct ranking browsing_ranking(const struct browsing *browsing, const struct snapshot *snapshot);

/* The same where a metric will not do: a counter, or MEASURE_SAMPLES. */
int browsing_counter(const struct browsing *browsing, const struct snapshot *snapshot);

#endif
