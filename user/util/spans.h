/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_SPANS_H
#define UTIL_SPANS_H

/*
 * A cache of answers that each hold for a span of addresses in one binary, as a function's name does.
 * Most new addresses of a profile lie near old ones. It may forget any answer.
 */

#include "util/base.h"

#define SPAN_SLOTS 16384
#define SPAN_SLOT_SHIFT 8 /* each slot serves 256 bytes of code */

/* From @start to just before @end. */
struct address_span {
	uint64_t start;
	uint64_t end;
};

static inline void span_narrow(struct address_span *span, uint64_t start, uint64_t end)
{
	*span = (struct address_span){ MAX(span->start, start), MIN(span->end, end) };
}

/* A zeroed one is empty. */
struct span_cache {
	struct span_slot {
		uint32_t binary;
		uint32_t start;
		uint32_t size;
		uint32_t answer;
	} * slots;
};

static inline struct span_slot *span_slot_of(const struct span_cache *cache, uint32_t binary,
					     uint64_t address)
{
	return &cache->slots[((address >> SPAN_SLOT_SHIFT) + binary * 0x9e37ULL) % SPAN_SLOTS];
}

/* NULL if it has no answer. */
static inline const struct span_slot *span_cache_find(const struct span_cache *cache,
						      uint32_t binary, uint64_t address)
{
	const struct span_slot *slot = cache->slots ? span_slot_of(cache, binary, address) : NULL;

	return slot && slot->binary == binary && address - slot->start < slot->size ? slot : NULL;
}

/* Remember @answer for the part of @span that is near @address. */
void span_cache_set(struct span_cache *cache, uint32_t binary, uint64_t address,
		    struct address_span span, uint32_t answer);
void span_cache_fini(struct span_cache *cache);

#endif
