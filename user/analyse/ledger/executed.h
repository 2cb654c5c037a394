/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_LEDGER_EXECUTED_H
#define ANALYSE_LEDGER_EXECUTED_H

/*
 * Charges the emulator's tally to the counters executed:u and executed:k. Each instruction's stack
 * is its own frame, called from "[unsampled]", as its callers are not known.
 */

#include "analyse/ledger/charge.h"
#include "model/catalog.h"

struct block_sum;

/* For one run. Fill in the settings, and leave the rest zero. */
struct executed {
	struct code *code;
	int counters[2]; /* for user code, and for the kernel */
	uint32_t unsampled_stack;
	bool by_thread; /* without it no thread is named, which spares a charge for each of them */
	struct charge_batch *charges;

	uint64_t totals[2]; /* selected or not */

	/* Private. */
	vec_of(struct block_sum) sums;
	struct map sum_ids; /* by owner and block */
};

/* @event is a TALLY. @owner's stack is not used. */
void executed_add(struct executed *executed, const struct event *event, struct owner owner);

/* Charge what is left, and release the memory. */
void executed_finish(struct executed *executed);
void executed_fini(struct executed *executed);

#endif
