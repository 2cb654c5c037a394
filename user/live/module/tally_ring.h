/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MODULE_TALLY_RING_H
#define LIVE_MODULE_TALLY_RING_H

/* The ring in which the emulator's plugin writes its records: see include/pmcsample_tally.h. */

#include "live/packet.h"

/* A zeroed one is closed, and drains nothing. */
struct tally_ring {
	struct pmcsample_control *control;
	uint64_t consumed;
};

int tally_ring_open(struct tally_ring *ring, const char *path, struct error *err);
void tally_ring_close(struct tally_ring *ring);

/* Add what it holds to @out, as records of @cpu. Call only after the session's start. */
void tally_ring_drain(struct tally_ring *ring, uint32_t cpu, struct packets *out);

#endif
