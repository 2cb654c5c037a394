/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_LEDGER_TAGGER_H
#define ANALYSE_LEDGER_TAGGER_H

/*
 * The stage that follows threads and CPUs, and fills in each event's tags. It also keeps the
 * catalog's threads and census, and the times of runs.
 */

#include "analyse/ledger/filter.h"

struct tagger_cpu {
	uint32_t thread;
	uint32_t domain;
	uint32_t context;
	enum role role;
	bool has_own_context; /* it was stated for this thread */
};

struct tagger {
	struct sink sink;

	/* Private. */
	struct sink *next;
	struct catalog *catalog;
	struct filter *filter;
	struct waker waker; /* of the next wake-up, if its time is not 0 */
	struct map thread_ids; /* by tid */
	vec_of(struct tagger_cpu)
		cpus; /* by CPU number plus one, so that an unknown CPU has a place */
};

/* All three must outlive it. */
void tagger_init(struct tagger *tagger, struct catalog *catalog, struct filter *filter,
		 struct sink *next);
void tagger_fini(struct tagger *tagger);

typedef vec_of(struct event) event_vec;

/*
 * Add to @out the events that tell a new tagger what this one knows: the names and regions of the
 * threads that are alive, and what each CPU is doing. They have no time.
 */
void tagger_restate(const struct tagger *tagger, event_vec *out);

#endif
