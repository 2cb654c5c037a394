/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_LEDGER_CARRY_H
#define ANALYSE_LEDGER_CARRY_H

/* The windows that threads carry, for one run, until a sample takes them or they go unsampled. */

#include "analyse/ledger/charge.h"
#include "model/catalog.h"

struct carry;

/* Fill in the settings, and leave the rest zero. */
struct carries {
	struct run run;
	struct owner unsampled; /* its stack and run */
	bool by_cpu;
	charge_taker *take;
	void *argument;

	/* What has left the carries, by slot, selected or not. */
	uint64_t attributed[MAX_SLOTS];
	uint64_t released[MAX_SLOTS];

	/* Private. */
	vec_of(struct carry) all;
	uint32_t first_free;
	struct map by_key; /* by thread and region */
	struct map by_thread; /* the head of each thread's list */
	id_vec loaded; /* those that may hold something */
	id_vec holding; /* by thread: how many of its carries have parts */
};

void carries_fini(struct carries *carries);

static inline bool carries_may_hold(const struct carries *carries, uint32_t thread)
{
	return thread < carries->holding.count && carries->holding.items[thread];
}

void carries_add(struct carries *carries, const struct window *window);

/* A sample by @owner takes its trigger's slot; the first trigger's also takes the riders. */
void carries_take(struct carries *carries, const struct owner *owner, uint32_t trigger_slot,
		  bool selected);

/* Charge what is carried as unsampled. */
void carries_release_thread(struct carries *carries, uint32_t thread);
void carries_release_all(struct carries *carries);

#endif
