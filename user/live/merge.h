/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MERGE_H
#define LIVE_MERGE_H

/*
 * Merges lanes by time. A lane is a queue of packets whose records are in time order, such as those
 * of one CPU. Only its reader knows their format.
 */

#include "live/packet.h"
#include "util/error.h"
#include "util/heap.h"

struct lane;

/*
 * Consume records from ->at while their time is at most @limit_ns. Stop at ->end, or leave the time
 * of the next record in ->time_ns.
 */
typedef int lane_reader(struct lane *lane, uint64_t limit_ns, struct error *err);

/* A lane with only its first three fields set is empty. */
struct lane {
	lane_reader *read;
	void *context; /* the reader's */
	uint32_t cpu;
	const uint8_t *at;
	const uint8_t *end;
	uint64_t time_ns;
	struct packets packets; /* ->at is within the first */
};

/* A zeroed merge is empty. */
struct merge {
	struct heap lanes; /* those that have records, by a time no later than their next */
	struct packets spent; /* read to their end; for the owner to take */
};

/* Takes @packet. @lane must stay where it is until it is empty. */
void merge_add(struct merge *merge, struct lane *lane, struct packet *packet);

/* Read every record up to @watermark_ns, in time order. */
int merge_advance(struct merge *merge, uint64_t watermark_ns, struct error *err);

/* Frees all packets, read or not. */
void merge_fini(struct merge *merge);

#endif
