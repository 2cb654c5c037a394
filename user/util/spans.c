// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/spans.h"

#include <stdlib.h>

#include "util/alloc.h"

#define REACH 2048 /* on either side of an address */

void span_cache_set(struct span_cache *cache, uint32_t binary, uint64_t address,
		    struct address_span span, uint32_t answer)
{
	struct span_slot slot = { binary, span.start, span.end - span.start, answer };

	if (address < span.start || address >= span.end || span.end > UINT32_MAX)
		return;
	cache->slots = cache->slots ?: alloc_zeroed(SPAN_SLOTS, sizeof(slot));
	span_narrow(&span, address - MIN(address, REACH), address + REACH);
	for (uint64_t at = span.start >> SPAN_SLOT_SHIFT << SPAN_SLOT_SHIFT; at < span.end;
	     at += 1 << SPAN_SLOT_SHIFT)
		*span_slot_of(cache, binary, at) = slot;
}

void span_cache_fini(struct span_cache *cache)
{
	free(cache->slots);
	cache->slots = NULL;
}
