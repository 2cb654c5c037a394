/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_LEDGER_CHARGE_H
#define ANALYSE_LEDGER_CHARGE_H

/* What the accounting hands to those who use it. */

#include "model/event.h"

/* The difference between two successive readings of one CPU. */
struct window {
	int32_t cpu;
	uint32_t thread;
	uint32_t domain;
	uint32_t region;
	enum role role;
	bool lost; /* it spans dropped records, and has no owner */
	bool selected;
	uint64_t start_ns;
	uint64_t end_ns;
	uint32_t slot_count;
	const uint64_t *values; /* by slot of the catalog's last run */
};

struct owner {
	uint32_t stack; /* "[unsampled]" for a carry that no sample took */
	uint32_t thread;
	int32_t cpu;
	uint32_t domain;
	uint32_t region;
	uint32_t run;
};

/* Counts that passed the filters. One sample may give several, if its thread carried windows. */
struct charge {
	struct owner owner;
	const struct sample_value *values;
	uint32_t value_count;
	bool is_sample; /* it counts in "samples" */
	bool is_hit; /* it is one observation of each of its counters */
	bool is_entry; /* the thread entered the owner's region */
};

typedef void charge_taker(void *argument, const struct charge *charge);

#endif
