/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_BURST_H
#define STORE_BURST_H

/*
 * Format 2 stored several contexts of a thread that followed each other closely as one event, a
 * burst. It has the time and the reading of the last, and the steps that lead there.
 */

#include "store/format.h"

#define MAX_BURST 64

/* Numbers are little-endian. Step i leads to context i from the one before, so step 0 is 0. */
struct burst {
	size_t count;
	uint16_t names[MAX_BURST]; /* twice the string's id in the file, plus 1 if it is entered */
	uint16_t steps[1 + MAX_SLOTS][MAX_BURST]; /* of the time, and then of each slot */
};

/* Read the fields. If they are malformed, @in is left overrun. */
void burst_decode(struct bytes *in, size_t slot_count, struct burst *burst);

/* How far @column of the steps rises from the first context to the last. */
uint64_t burst_rise(const struct burst *burst, size_t column);

#endif
