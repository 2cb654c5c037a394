// SPDX-License-Identifier: GPL-2.0-or-later
#include "unit.h"
#include "util/spans.h"

static uint32_t answer(const struct span_cache *cache, uint32_t binary, uint64_t address)
{
	const struct span_slot *slot = span_cache_find(cache, binary, address);

	return slot ? slot->answer : 0;
}

static void an_answer_holds_only_within_its_span_and_binary(void)
{
	struct span_cache cache = { 0 };

	ASSERT_U64(answer(&cache, 1, 1000), 0);
	span_cache_set(&cache, 1, 1000, (struct address_span){ 700, 1300 }, 7);
	for (uint64_t address = 0; address < 2000; address++)
		ASSERT_U64(answer(&cache, 1, address), address >= 700 && address < 1300 ? 7 : 0);
	ASSERT_U64(answer(&cache, 1 + SPAN_SLOTS, 1000), 0);
	ASSERT_U64(answer(&cache, 1, 1000 + (SPAN_SLOTS << SPAN_SLOT_SHIFT)), 0);
	span_cache_fini(&cache);
}

static void high_addresses_are_not_taken_for_low_ones(void)
{
	const uint64_t high = 1ULL << 32;
	struct span_cache cache = { 0 };

	span_cache_set(&cache, 1, high + 10, (struct address_span){ high, high + 100 }, 7);
	ASSERT_U64(answer(&cache, 1, 10), 0);
	span_cache_set(&cache, 1, 10, (struct address_span){ 0, 100 }, 8);
	ASSERT_U64(answer(&cache, 1, high + 10), 0);
	span_cache_fini(&cache);
}

UNIT_MAIN(TEST(an_answer_holds_only_within_its_span_and_binary),
	  TEST(high_addresses_are_not_taken_for_low_ones))
