// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/cache.h"

#include "util/alloc.h"

/* No slot ever has it. */
#define UNMAPPED_TAG 0x80000000U

void cache_fini(struct rule_cache *cache)
{
	if (cache->is_follower)
		return;
	vec_for_each(entry, &cache->entries)
		free(entry->row);
	vec_fini(&cache->entries);
	map_fini(&cache->keys);
	vec_fini(&cache->jit_frames);
	map_fini(&cache->jit_numbers);
	rule_finder_fini(&cache->finder);
}

void cache_follow(struct rule_cache *cache, const struct rule_cache *leader)
{
	if (cache->generation != leader->generation)
		memset(cache->slots, 0, sizeof(cache->slots));
	cache->is_follower = true;
	cache->finder.arch = leader->finder.arch;
	cache->entries = leader->entries;
	cache->keys = leader->keys;
	cache->generation = leader->generation;
}

bool cache_locate(const struct rule_cache *cache, uint64_t address, bool is_return,
		  struct place *place)
{
	const struct area *area = address_space_find(cache->space, address - is_return);

	if (area)
		*place = (struct place){ address - area->bias, area->binary, is_return };
	return area;
}

const struct cache_window *cache_move_window(struct rule_cache *cache, uint64_t address)
{
	const struct area *area = address_space_find(cache->space, address);

	if (area)
		cache->window = (struct cache_window){ area->start, area->end - area->start,
						       area->bias, 2 * (area->binary + 1) };
	else
		cache->window = (struct cache_window){ address, 1, 0, UNMAPPED_TAG };
	return &cache->window;
}

static uint32_t find_or_add(struct rule_cache *cache, const struct place *place)
{
	uint64_t hash =
		hash_mix(hash_mix(0, pair_key(place->binary, place->is_return)), place->offset);
	struct cache_entry *entry;
	uint32_t key;

	/* A place whose hash is taken has the next free one. */
	for (; (key = map_get(&cache->keys, hash)); hash++) {
		const struct place *known = &cache_entry(cache, key)->place;

		if (known->offset == place->offset && known->binary == place->binary &&
		    known->is_return == place->is_return)
			return key;
	}
	if (cache->is_follower)
		return 0;
	key = MAX(cache->entries.count, 1);
	map_set(&cache->keys, hash, key);
	entry = vec_slot(&cache->entries, key);
	entry->place = *place;
	rule_finder_rule(&cache->finder, place, &entry->rule);
	return key;
}

uint32_t cache_key(struct rule_cache *cache, uint64_t address, bool is_return)
{
	const struct cache_window *window = cache_window(cache, address - is_return);
	struct place place = { address - window->bias, window->tag / 2 - 1, is_return };
	struct cache_slot *slot = cache_slot(cache, place.offset);
	const struct rule *rule;
	uint32_t key;

	if (likely(slot->offset == place.offset && slot->tag == window->tag + is_return))
		return slot->key;
	key = window->tag == UNMAPPED_TAG ? 0 : find_or_add(cache, &place);
	if (!key)
		return 0;
	*slot = (struct cache_slot){ .offset = place.offset,
				     .tag = window->tag + is_return,
				     .key = key };
	rule = &cache_entry(cache, slot->key)->rule;
	if (rule->is_plain)
		slot->rule = rule_as_plain(rule);
	return slot->key;
}

bool cache_mend_rule(struct rule_cache *cache, uint32_t key)
{
	struct cache_entry *entry = cache_entry(cache, key);
	struct rule *rule = &entry->rule;
	struct rule seen = *rule;
	struct code_site site;

	if (rule->is_inferred || rule->kind != RULE_SP || rule->failed_guesses ||
	    rule->cfa_offset != arch_call_size(cache->finder.arch))
		return false;
	rule->failed_guesses = 1;
	if (!rule_finder_site(&cache->finder, &entry->place, &site) ||
	    !infer_from_return(&site, &seen) ||
	    (seen.kind == rule->kind && seen.cfa_offset == rule->cfa_offset))
		return false;
	*rule = seen;
	rule->is_plain = false;
	cache->generation++;
	memset(cache->slots, 0, sizeof(cache->slots));
	return true;
}

const struct cfi_row *cache_row(struct rule_cache *cache, uint32_t key)
{
	struct cache_entry *entry = cache_entry(cache, key);
	struct cfi_row row;

	if (!entry->has_sought_row && rule_finder_row(&cache->finder, &entry->place, &row))
		entry->row = alloc_copy(&row, sizeof(row));
	entry->has_sought_row = true;
	return entry->row;
}
