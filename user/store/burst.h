/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_BURST_H
#define STORE_BURST_H

/*
 * A burst is one stored event for several contexts of a thread that follow each other closely, as
 * in a loop of system calls. It has the time and the reading of the last, and the steps that lead
 * there in columns of 16 bits, which take half the work of varints to encode and to compress.
 */

#include "store/table_writer.h"

#define MAX_BURST 64

/* Numbers are little-endian. Step i leads to context i from the one before, so step 0 is 0. */
struct burst {
	size_t count;
	uint16_t names[MAX_BURST]; /* twice the string's id in the file, plus 1 if it is entered */
	uint16_t steps[1 + MAX_SLOTS][MAX_BURST]; /* of the time, and then of each slot */
};

/* Take as many of the events from @first to @end as a burst can hold, which may be none. */
void burst_gather(const struct event *first, const struct event *end,
		  const struct written_table *strings, size_t slot_count, struct burst *burst);

/* Write the extension's length and fields at @out, which has room. Returns their end. */
uint8_t *burst_encode(uint8_t *out, const struct burst *burst, size_t slot_count);

/* Read the fields. If they are malformed, @in is left overrun. */
void burst_decode(struct bytes *in, size_t slot_count, struct burst *burst);

/* How far @column of the steps rises from the first context to the last. */
uint64_t burst_rise(const struct burst *burst, size_t column);

#endif
