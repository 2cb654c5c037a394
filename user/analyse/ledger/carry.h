/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_LEDGER_CARRY_H
#define ANALYSE_LEDGER_CARRY_H

/*
 * A thread carries its windows, across switches and CPUs, until its next sample takes them all. If
 * no sample comes, they are released as unsampled. Each trigger of a run has carries of its own,
 * which hold its counter; those of the first trigger also hold the riders.
 */

#include "analyse/ledger/charge.h"
#include "util/map.h"
#include "util/vec.h"

/* A counter that is carried, and how much of it has left the carries, selected or not. */
struct carried_counter {
	uint32_t slot;
	uint32_t counter;
	uint64_t attributed;
	uint64_t released;
};

struct carry;

/* For one trigger in one run. Fill in the settings, and leave the rest zero. */
struct carries {
	vec_of(struct carried_counter) counters;
	struct owner unsampled; /* its stack and run */
	bool by_cpu;
	struct charge_batch *charges;

	/* Private. */
	vec_of(struct carry) all;
	uint32_t first_free;
	uint32_t latest; /* the one that was last looked up, or 0 */
	struct map by_key; /* by thread and region */
	struct map by_thread; /* the head of each thread's list */
	id_vec loaded; /* those that may hold something */
};

void carries_fini(struct carries *carries);

void carries_add(struct carries *carries, const struct window *window);

/* A sample by @owner takes what its thread carries in its region. */
void carries_take(struct carries *carries, const struct owner *owner, bool selected);

/* Charge what is carried as unsampled. */
void carries_release_thread(struct carries *carries, uint32_t thread);
void carries_release_all(struct carries *carries);

#endif
