/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MERGE_H
#define LIVE_MERGE_H

/* Merges lanes of records, each in time order, by time. It knows nothing of their formats. */

#include "live/packet.h"
#include "util/error.h"
#include "util/heap.h"

/* A zeroed lane, with its read() set, is empty. */
struct lane {
	/*
	 * Consume records from ->at while their time is at most @limit_ns. Stop at ->end, or leave
	 * the time of the next record in ->time_ns.
	 */
	int (*read)(struct lane *lane, uint64_t limit_ns, struct error *err);
	const uint8_t *at;
	const uint8_t *end;
	uint64_t time_ns;
	struct chunks chunks; /* ->at is within the first */
};

/* A zeroed merge is empty. */
struct merge {
	struct heap lanes; /* those that have records, by a time no later than their next */
	struct chunks spent; /* read to their end; for the owner to take */
};

/* Takes @chunk. @lane must stay where it is until it is empty. */
void merge_add(struct merge *merge, struct lane *lane, struct chunk *chunk);

/* Read every record up to @watermark_ns, in time order. */
int merge_advance(struct merge *merge, uint64_t watermark_ns, struct error *err);

/* Frees all chunks, read or not. */
void merge_fini(struct merge *merge);

#endif
