/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MODULE_RING_H
#define LIVE_MODULE_RING_H

/* A ring of records: one of the module's buffers, or the tally of the emulator's plugin. */

#include "live/packet.h"

struct record_ring {
	struct pmcsample_control *control;
	const uint8_t *data;
	size_t size;
	uint64_t consumed;
};

/*
 * Make a packet of @cpu with room for what it holds, or NULL for nothing. False if more records were
 * being written just then.
 */
bool ring_claim(const struct record_ring *ring, uint32_t cpu, struct packet **packet);

/* Move those records into that packet. */
void ring_take(struct record_ring *ring, struct packet *packet);

/* Drain that ring only after the session's start. One that is still zeroed may be unmapped. */
int ring_map_tally(struct record_ring *ring, const char *path, struct error *err);
void ring_unmap_tally(struct record_ring *ring);

#endif
