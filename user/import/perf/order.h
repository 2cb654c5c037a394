/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_ORDER_H
#define IMPORT_PERF_ORDER_H

/*
 * Puts records in time order. perf writes each CPU's buffer in turn, so a record is held back
 * until no earlier one can follow it.
 */

#include "import/perf/fields.h"
#include "util/heap.h"

/* A copy of a record. Release it with free(). */
struct held_record {
	struct perf_record record;
	struct perf_fields fields;
	uint8_t body[];
};

/* A zeroed one is empty. Records with equal keys keep their order. */
struct perf_order {
	uint64_t bytes;
	struct heap heap;
	uint64_t added;
};

void perf_order_fini(struct perf_order *order);

/* Hold a copy of @record. */
void perf_order_add(struct perf_order *order, uint64_t key, const struct perf_record *record,
		    const struct perf_fields *fields);

/* Hand over the record with the least key, if that is at most @limit; else NULL. */
struct held_record *perf_order_take(struct perf_order *order, uint64_t limit);

/*
 * For each position in a pass, the earliest time that is still to come. Learned in a pass of its
 * own, it says exactly what may go out. Its size is bounded: long files get coarser steps.
 * A zeroed one is empty.
 */
struct perf_horizon {
	u64_vec earliest;
	unsigned int step_shift;
};

void perf_horizon_add(struct perf_horizon *horizon, uint64_t position, uint64_t time_ns);

/* Call it once, after the last perf_horizon_add(). */
void perf_horizon_complete(struct perf_horizon *horizon);

/* No record at or after @position is earlier than this. */
uint64_t perf_horizon_at(const struct perf_horizon *horizon, uint64_t position);

#endif
