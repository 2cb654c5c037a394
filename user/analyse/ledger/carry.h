/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_LEDGER_CARRY_H
#define ANALYSE_LEDGER_CARRY_H

/*
 * A thread carries its windows, across switches and CPUs, until it ends. Then they are charged, with
 * their exact tags and no function. Its samples meanwhile charge weights (weights.h). Each trigger of
 * a run has carries of its own, which hold its counter; those of the first also hold the riders.
 */

#include "analyse/ledger/weights.h"

/* A counter that is carried, and its parts of the ledger, selected or not. */
struct carried_counter {
	uint32_t slot;
	uint32_t counter;
	uint64_t attributed;
	uint64_t unsampled;
};

struct carry;

/* For one trigger in one run. Fill in the settings, and leave the rest zero. */
struct carries {
	const struct catalog *catalog;
	struct owner unsampled; /* its stack and run */
	bool by_cpu;
	bool is_sampled; /* false in a run that only counts */
	struct charge_batch *charges;

	vec_of(struct carried_counter) counters;

	/* Private. */
	struct weigher weigher;
	vec_of(struct carry) all;
	uint32_t first_free;
	uint32_t latest; /* the one that was last looked up, or 0 */
	struct map by_key; /* by thread, and region or pair */
	struct map pairs; /* numbers the pairs of a region and a context */
	struct map by_thread; /* the head of each thread's list */
	id_vec loaded; /* those that may hold something */
};

void carries_fini(struct carries *carries);

/* The trigger's slot comes first. */
void carries_add_slot(struct carries *carries, uint32_t slot);

/* A target's window. */
void carries_add(struct carries *carries, const struct window *window);

/* Any other window: it is not carried, but the trigger ran on. */
void carries_skip(struct carries *carries, const struct window *window);

/* @owner was sampled on @cpu. */
void carries_sample(struct carries *carries, const struct owner *owner, int32_t cpu, bool selected);

/* Charge what is carried. */
void carries_release_thread(struct carries *carries, uint32_t thread);
void carries_release_all(struct carries *carries);

#endif
