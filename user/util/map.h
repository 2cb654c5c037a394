/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_MAP_H
#define UTIL_MAP_H

/*
 * A flat table from 64-bit keys to non-zero 32-bit values, usually indices into a vector. It is for
 * lookups made once an event or frame; elsewhere use uthash ("util/hash.h"). A zeroed one is empty.
 */

#include "util/base.h"

struct map_slot {
	uint64_t key;
	uint32_t value; /* 0 in a free slot */
} __attribute__((packed, aligned(4)));

struct map {
	struct map_slot *slots;
	uint32_t mask;
	uint32_t count;
};

static inline uint64_t pair_key(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

#define HASH_MULTIPLIER 0x9e3779b97f4a7c15ULL /* 2^64 over the golden ratio */

/*
 * Folds @word into @hash, to make one key of several fields. Such keys can collide. @hash must be 0
 * or a hash itself: a plain field there cancels against @word, and then collisions are common.
 * Zeros hash to 0, so fields that only some keys have must start with a word that is not 0.
 */
static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	unsigned __int128 product = (unsigned __int128)(hash ^ word) * HASH_MULTIPLIER;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint32_t map_home(const struct map *map, uint64_t key)
{
	return hash_mix(0, key) & map->mask;
}

/* The value of @key, or 0. */
static inline uint32_t map_get(const struct map *map, uint64_t key)
{
	if (unlikely(!map->slots))
		return 0;
	for (uint32_t at = map_home(map, key);; at = (at + 1) & map->mask) {
		const struct map_slot *slot = &map->slots[at];

		if (slot->key == key || !slot->value)
			return slot->value;
	}
}

void map_set(struct map *map, uint64_t key, uint32_t value);
void map_remove(struct map *map, uint64_t key);
void map_clear(struct map *map); /* keeps its memory */
void map_fini(struct map *map);

/* For a map that numbers its keys from 1 as they come: the number of @key, which may be new. */
static inline uint32_t map_number(struct map *map, uint64_t key)
{
	uint32_t number = map_get(map, key);

	if (unlikely(!number))
		map_set(map, key, number = map->count + 1);
	return number;
}

#endif
