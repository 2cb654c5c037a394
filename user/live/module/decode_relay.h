/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MODULE_DECODE_RELAY_H
#define LIVE_MODULE_DECODE_RELAY_H

/* The module's records, as events: the decoding operations of struct backend. */

#include "live/backend.h"

void *relay_new(struct tracker *tracker);
void relay_free(void *context);
lane_reader relay_decode;
void relay_scout(void *context, const struct packet *packet, struct scouts *scouts, size_t scout);
uint64_t relay_decode_totals(const void *totals, struct run *run);

#endif
