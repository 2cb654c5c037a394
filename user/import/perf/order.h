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

#endif
