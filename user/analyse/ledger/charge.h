/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_LEDGER_CHARGE_H
#define ANALYSE_LEDGER_CHARGE_H

/* What the accounting hands to those who use it. */

#include "model/event.h"
#include "util/vec.h"

/* The difference between two successive readings of one CPU. */
struct window {
	int32_t cpu;
	uint32_t thread;
	uint32_t domain;
	uint32_t region;
	uint32_t context;
	uint32_t entries; /* to that context */
	uint32_t borders; /* those, and the returns to it */
	enum role role;
	bool lost; /* it spans dropped records, and has no owner */
	bool selected;
	uint64_t start_ns;
	uint64_t end_ns;
	uint32_t slot_count;
	const uint64_t *values; /* by slot of the catalog's last run */

	/* Only in a run that rotates or strobes. */
	uint32_t set; /* that had the turn; or 0 */
	uint64_t turn; /* its number, which is the same on every CPU */
	uint32_t opening_stack; /* with the next: if it ran from a STROBE to a sample */
	uint32_t closing_stack;
	bool is_blank;
};

struct owner {
	uint32_t stack; /* "[unsampled]" for counts that are still to be split by function */
	uint32_t thread;
	int32_t cpu;
	uint32_t domain;
	uint32_t region;
	uint32_t run;
	uint32_t context;

	/* Only for time off the CPU. */
	enum wait_reason reason;
	uint32_t waker; /* if asked for: its stack, with a last frame that names it */
};

#define WEIGHT_UNIT 256 /* the weight that stands for one count */

/* Counts that passed the filters. */
struct charge {
	struct owner owner;
	struct sample_value *values;
	uint32_t value_count;
	uint64_t context_entries;
	uint64_t borders;
	uint64_t
		end_ns; /* of a wait, before --time cuts it. After a loss, it is not the event's time */
	bool is_weight; /* the values are a sample's weights: the counts come in other charges */
	bool is_sample; /* it counts in "samples" */
	bool is_hit; /* it is one observation of each of its counters */
	bool is_entry; /* the thread entered the owner's region */
};

/*
 * Charges go to their taker in batches. Finding an owner's sums takes a chain of lookups that are
 * each likely to miss the cache, and doing one link for many charges lets those misses overlap.
 */
#define BATCH_CHARGES 64

/* It may change the charges. */
typedef void charge_taker(void *argument, struct charge *charges, size_t count);

struct charge_batch {
	charge_taker *take; /* or NULL */
	void *argument;
	size_t count;
	struct charge charges[BATCH_CHARGES];
	vec_of(struct sample_value) values; /* theirs; it grows only while there are none */
};

static inline void charges_flush(struct charge_batch *batch)
{
	if (batch->count && batch->take)
		batch->take(batch->argument, batch->charges, batch->count);
	batch->count = batch->values.count = 0;
}

/* The next charge, with room for its values. It counts once it has been committed. */
static inline struct charge *charges_next(struct charge_batch *batch, const struct owner *owner,
					  uint32_t value_count)
{
	struct charge *charge;

	if (unlikely(batch->count == BATCH_CHARGES ||
		     batch->values.count + value_count >= batch->values.capacity)) {
		charges_flush(batch);
		vec_reserve(&batch->values, (size_t)value_count * BATCH_CHARGES + 1);
	}
	charge = &batch->charges[batch->count];
	*charge = (struct charge){ *owner, batch->values.items + batch->values.count,
				   .value_count = value_count };
	return charge;
}

static inline void charges_commit(struct charge_batch *batch)
{
	batch->values.count += batch->charges[batch->count++].value_count;
}

#endif
