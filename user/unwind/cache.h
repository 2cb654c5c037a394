/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_CACHE_H
#define UNWIND_CACHE_H

/*
 * From a run-time address to its place, and from a place to its rule. Each place that has been seen
 * has a key, from 1 up. All processes share them. A hit calls no library and allocates nothing.
 */

#include "unwind/jit_frame.h"
#include "unwind/rule_finder.h"
#include "util/map.h"

#define CACHE_SLOT_BITS 14

/* The mapping of the latest address. Most callers are in the same one, which saves a search. */
struct cache_window {
	uint64_t start;
	uint64_t size;
	uint64_t bias;
	uint32_t tag; /* even, and not 0; stands for the binary */
};

/* A recent place. Finding it here saves a search of the map of keys. */
struct cache_slot {
	uint64_t offset;
	uint32_t tag; /* the window's, plus one for a return address */
	uint32_t key;

	/* A copy of the place's rule, if that is plain, so that a step needs nothing else. */
	struct plain_rule rule;
};

struct cache_entry {
	struct place place;
	struct rule rule;
	struct cfi_row *row; /* decoded when first asked for */
	bool has_sought_row;
};

/* Zero it, and set up its finder. */
struct rule_cache {
	struct rule_finder finder;
	vec_of(struct cache_entry) entries; /* by key */
	struct map keys;
	vec_of(struct jit_frame) jit_frames; /* kept by jit_sites.c */
	struct map jit_numbers;
	uint32_t generation; /* goes up when a rule is replaced */
	bool is_follower; /* the entries and keys are another cache's, and no more are added */
	const struct address_space *space;
	uint32_t layout;
	struct cache_window window;
	struct cache_slot slots[1 << CACHE_SLOT_BITS];
};

void cache_fini(struct rule_cache *cache);

/* Make @cache, which is zeroed or a follower, know what @leader does until that next changes. */
void cache_follow(struct rule_cache *cache, const struct rule_cache *leader);

/* From now on, addresses are those of the process of @input. */
static inline void cache_enter(struct rule_cache *cache, const struct unwind_input *input)
{
	if (cache->layout != input->layout)
		cache->window.size = 0;
	cache->space = input->space;
	cache->layout = input->layout;
}

/* False if nothing is mapped at @address. */
bool cache_locate(const struct rule_cache *cache, uint64_t address, bool is_return,
		  struct place *place);

/* Put the window on what is mapped at @address, even if that is nothing. */
const struct cache_window *cache_move_window(struct rule_cache *cache, uint64_t address);

static inline const struct cache_window *cache_window(struct rule_cache *cache, uint64_t address)
{
	if (likely(address - cache->window.start < cache->window.size))
		return &cache->window;
	return cache_move_window(cache, address);
}

static inline struct cache_slot *cache_slot(struct rule_cache *cache, uint64_t offset)
{
	return &cache->slots[((uint32_t)offset * 0x9e3779b1U) >> (32 - CACHE_SLOT_BITS)];
}

/* The key of @address, whose rule is then decoded; or 0 if it is unmapped, or new to a follower. */
uint32_t cache_key(struct rule_cache *cache, uint64_t address, bool is_return);

/* Valid until the next cache_key(). */
static inline struct cache_entry *cache_entry(const struct rule_cache *cache, uint32_t key)
{
	return &cache->entries.items[key];
}

/*
 * For a place whose rule has led to junk. Some assembly has CFI that leaves out its pushes; if its
 * instructions show that, the rule is replaced and the result is true.
 */
bool cache_mend_rule(struct rule_cache *cache, uint32_t key);

/* The CFI row behind a place's rule, or NULL. Valid until cache_fini(). */
const struct cfi_row *cache_row(struct rule_cache *cache, uint32_t key);

#endif
