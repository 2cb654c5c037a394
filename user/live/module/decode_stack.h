/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MODULE_DECODE_STACK_H
#define LIVE_MODULE_DECODE_STACK_H

/* The registers, kernel chain and stack memory of a sample. */

#include "model/event.h"
#include "pmcsample.h"
#include "util/vec.h"

struct stack_decoder {
	uint64_t pac_mask;
	vec_of(struct stack_piece) pieces; /* of the latest stack */
};

/*
 * Fill in @raw and @stack from the record at @at, whose sample is at @offset, and from those of its stack,
 * which @raw then points into. Returns the end of the last of them, or NULL if they are damaged.
 */
const uint8_t *decode_stack(struct stack_decoder *decoder, const uint8_t *at, size_t offset,
			    const uint8_t *end, struct raw_stack *raw, struct call_stack *stack);

/* On a large machine, a sample has left the cache by its turn. Its registers end in the first few lines. */
static inline void decode_prefetch(const void *sample)
{
	const size_t line_bytes = 64;

#pragma GCC unroll 5
	for (size_t line = 0; line < 5; line++)
		__builtin_prefetch((const uint8_t *)sample + line * line_bytes);
}

/* Whether a whole record starts at @at, which is 8-aligned and before @end. */
static inline bool record_fits(const uint8_t *at, const uint8_t *end)
{
	size_t size = ((const struct pmcsample_header *)at)->size;

	return size && size % sizeof(uint64_t) == 0 && size <= (size_t)(end - at);
}

#endif
