/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_LEDGER_ACCOUNTING_H
#define ANALYSE_LEDGER_ACCOUNTING_H

/*
 * The ledger charges every count to one owner; docs/accounting.md is its contract.
 *
 * The tagger says whose each event is, and whether the filters keep it. The accounting, here, takes
 * those tagged events. It subtracts each CPU's successive readings, which gives windows; lets the
 * target's threads carry theirs (carry.h); and sums all the others. Its clients, the views, receive
 * charges: counts with their owner, and for each sample the weights by which to split them.
 */

#include "analyse/ledger/off_cpu.h"

/* One counter's books, before any filter. No part is a remainder. */
struct ledger {
	bool known; /* false in an import */
	bool invalid; /* the counter stopped counting: show it as unknown */
	bool lower_bound; /* it was throttled, or part of a tally is missing */
	uint64_t total;
	uint64_t attributed;
	uint64_t unsampled;
	uint64_t other;
	uint64_t idle;
	uint64_t lost;

	uint64_t samples; /* that it caused */
	uint64_t target_ns; /* the time that it counted for the target */

	/* The target's borders of contexts, and what their readings counted. If subtracted, that is other. */
	uint64_t borders;
	uint64_t overhead;

	/* If it took turns, the parts above are only what it counted in those. */
	bool is_rotated;
	uint64_t running_ns; /* of target_ns */
};

/* Whether the counts that were charged may be less than the target's true ones. */
static inline bool ledger_is_short(const struct ledger *ledger)
{
	return ledger->lower_bound || ledger->lost;
}

static inline double ledger_running_share(const struct ledger *ledger)
{
	return ledger->is_rotated && ledger->target_ns ?
		       (double)ledger->running_ns / (double)ledger->target_ns :
		       1;
}

static inline bool ledger_closes(const struct ledger *ledger)
{
	return ledger->total ==
	       ledger->attributed + ledger->unsampled + ledger->other + ledger->idle + ledger->lost;
}

/* Each callback is optional. */
struct accounting_client {
	void (*window)(void *argument, const struct window *window);
	/* A target's selected window in a run that rotates or strobes. There, charges are not held back. */
	void (*partial_window)(void *argument, const struct window *window);
	charge_taker *charge;
	lock_wait_taker *lock_wait;
	void *argument;
	bool by_cpu; /* without it, a charge's CPU is CPU_UNKNOWN */
	bool by_waker; /* without it, a charge has no waker */
	bool by_thread; /* without it, the charges of an emulator's tally have thread 0 */
};

struct accounting;

/* @catalog and @filter must outlive it. */
struct accounting *accounting_new(struct catalog *catalog, const struct filter *filter,
				  const struct accounting_client *client);
void accounting_free(struct accounting *accounting);

struct sink *accounting_sink(struct accounting *accounting);

/* Hand over the charges that are waiting. The end of a run does this too. */
void accounting_flush(struct accounting *accounting);

/* The books of @counter over the runs that have ended. */
struct ledger accounting_ledger(const struct accounting *accounting, uint32_t counter);

#endif
