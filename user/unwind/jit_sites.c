// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/jit_sites.h"

#include "unwind/cursor.h"
#include "unwind/jit_idioms.h"

#define NEARBY_BYTES 16
#define MAX_FINDINGS (1 << 18)

struct jit_habits jit_habits(const struct rule_cache *cache)
{
	struct jit_source *source = cache->finder.opener.jit;

	return *source->habits(source);
}

bool jit_is_generated(struct rule_cache *cache, const struct place *place)
{
	return rule_finder_origin(&cache->finder, place->binary) == CODE_GENERATED;
}

bool jit_returns_to_generated(struct rule_cache *cache, uint64_t return_address)
{
	struct place place;

	return cache_locate(cache, return_address, true, &place) && jit_is_generated(cache, &place);
}

bool jit_site(struct rule_cache *cache, uint64_t address, bool is_return, uint64_t reach,
	      struct code_site *site)
{
	struct jit_source *source = cache->finder.opener.jit;
	const struct area *area = address_space_find(cache->space, address - is_return);
	struct place place;

	if (!area || !cache_locate(cache, address, is_return, &place))
		return false;
	if (!jit_is_generated(cache, &place))
		return rule_finder_site(&cache->finder, &place, site);
	*site = (struct code_site){ cache->finder.arch, .address = address,
				    .is_return = is_return };
	return source->text(source, area, address - is_return, reach, &site->text);
}

static uint64_t hash_site(const struct code_site *site, uint32_t binary)
{
	uint64_t hash = hash_mix(hash_mix(0, pair_key(binary, site->is_return)), site->address);

	for (int offset = -NEARBY_BYTES; offset < NEARBY_BYTES; offset += 8) {
		const uint8_t *word = segment_at(&site->text, site->address + offset, 8);

		hash = hash_mix(hash, word ? word_load(word) : 0);
	}
	return hash;
}

bool jit_site_frame(struct rule_cache *cache, uint64_t address, bool is_return,
		    struct jit_frame *frame)
{
	struct code_site site;
	struct place place;
	uint32_t number;
	uint64_t key;

	if (!cache_locate(cache, address, is_return, &place) ||
	    !jit_site(cache, address, is_return, 2 * NEARBY_BYTES, &site))
		return false;
	key = hash_site(&site, place.binary);
	number = map_get(&cache->jit_numbers, key);
	if (number) {
		*frame = cache->jit_frames.items[number - 1];
		return true;
	}
	if (!jit_site(cache, address, is_return, JIT_REACH, &site))
		return false;
	jit_frame_infer(&site, frame);
	if (frame->goes_on_at && !rule_is_compact(&frame->rule) && !frame->record &&
	    !frame->is_frameless && !frame->calls && jit_is_generated(cache, &place) &&
	    jit_site(cache, frame->goes_on_at, false, JIT_REACH, &site))
		jit_frame_infer(&site, frame);
	if (cache->jit_frames.count == MAX_FINDINGS) {
		cache->jit_frames.count = 0;
		map_clear(&cache->jit_numbers);
	}
	vec_push(&cache->jit_frames, *frame);
	map_set(&cache->jit_numbers, key, cache->jit_frames.count);
	return true;
}

const char *jit_listed_name(struct rule_cache *cache, uint64_t address, uint64_t *start)
{
	struct jit_source *source = cache->finder.opener.jit;
	struct place place;

	return cache_locate(cache, address, false, &place) && jit_is_generated(cache, &place) ?
		       source->listed(source, place.binary, address, start) :
		       NULL;
}

bool jit_may_be_returned_to(struct rule_cache *cache, uint64_t address)
{
	struct code_site site;
	struct place place;
	uint64_t start, target;

	if (!cache_locate(cache, address, true, &place))
		return false;
	if (!jit_is_generated(cache, &place))
		return rule_finder_may_be_returned_to(&cache->finder, &place);
	/* An unknown compiler may make its return addresses in any way. */
	if (!jit_habits(cache).runtimes)
		return true;
	if (!jit_site(cache, address, true, NEARBY_BYTES, &site))
		return !jit_listed_name(cache, address, &start) || start != address;
	return site.arch->follows_call(&site.text, address, &target) ||
	       is_hotspot_return_entry(&site) || is_hotspot_deopt_handler(&site);
}
