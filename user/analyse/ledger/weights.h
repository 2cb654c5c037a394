/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_LEDGER_WEIGHTS_H
#define ANALYSE_LEDGER_WEIGHTS_H

/*
 * A sample's weight is an estimate of how much of a counter it stands for. For its trigger that is
 * the period which it ended. The counter belongs to the CPU, so much of that period may have been
 * another thread's: what the sampled thread itself counted would undervalue the code that runs
 * soon after a thread starts or wakes. For a rider it is the period times the thread's recent
 * ratio of the rider to the trigger.
 */

#include "analyse/ledger/charge.h"
#include "model/catalog.h"
#include "util/sparse.h"

struct cpu_period;
struct mode_debt;

/* For one trigger in one run. */
struct weigher {
	const struct code *code;
	double asked_period; /* 0 if it follows a frequency */
	bool skips_overflows; /* a clock counts in both modes, even if it samples only one */
	bool has_modes; /* some counter leaves out the kernel or user code */
	size_t count;
	uint32_t counters[MAX_SLOTS]; /* the trigger, and then its riders */
	uint8_t modes[MAX_SLOTS];
	sparse_of(struct cpu_period) cpus;
	vec_of(struct mode_debt) debts;
	struct map debt_ids; /* by program and counter */
};

/* Call it for the trigger, and then for each rider. @weigher starts zeroed. */
void weigher_add_counter(struct weigher *weigher, const struct catalog *catalog, uint32_t counter);
void weigher_fini(struct weigher *weigher);

/* The trigger counted @count in a window of @cpu, for a target or not. */
void weigher_add_window(struct weigher *weigher, int32_t cpu, uint64_t count, bool is_target);

/*
 * Fill in @charge, which has its owner and room for every counter, for a sample on @cpu. The thread
 * runs @program, and has counted @recent of each counter since its previous sample.
 */
void weigher_weigh(struct weigher *weigher, int32_t cpu, uint32_t program, const uint64_t *recent,
		   struct charge *charge);

#endif
