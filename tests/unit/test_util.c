// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>

#include "../lib/memory_input.h"
#include "model/code.h"
#include "output/text.h"
#include "unit.h"
#include "util/arena.h"
#include "util/bytes.h"
#include "util/guide.h"
#include "util/hex.h"
#include "util/parse.h"
#include "util/radix_sort.h"
#include "util/scope.h"
#include "util/sorted.h"
#include "util/stream.h"

static void a_map_agrees_with_an_array_through_removals(void)
{
	scoped(map_fini) struct map map = { 0 };
	uint32_t truth[500] = { 0 };
	unsigned int seed = 1, wrong = 0;

	for (uint32_t step = 1; step < 50000; step++) {
		size_t key = rand_r(&seed) % ARRAY_SIZE(truth);

		truth[key] = rand_r(&seed) % 3 ? step : 0;
		if (truth[key])
			map_set(&map, key, step);
		else
			map_remove(&map, key);
		key = rand_r(&seed) % ARRAY_SIZE(truth);
		wrong += map_get(&map, key) != truth[key];
	}
	ASSERT_U64(wrong, 0);
}

static void equal_stacks_have_one_id_in_any_order(void)
{
	uint32_t ids[64] = { 0 };
	unsigned int seed = 1;
	struct code code;

	code_init(&code, NULL);
	for (int step = 0; step < 2000; step++) {
		unsigned int which = rand_r(&seed) % ARRAY_SIZE(ids);
		uint32_t id = code_stack_push(&code, 0, 1 + which / 16);

		id = code_stack_push(&code, id, 1 + which / 4 % 4);
		id = code_stack_push(&code, id, 1 + which % 4);
		CU_ASSERT(!ids[which] || ids[which] == id);
		ids[which] = id;
	}
	ASSERT_U64(code.stacks.count, 1 + 4 + 16 + 64);
	code_fini(&code);
}

static void reading_past_the_end_gives_zeros_and_stays_marked(void)
{
	struct bytes in = bytes_over("\x01\x02\xac\x02\x80", 5);

	in.big_endian = true;
	ASSERT_U64(bytes_u16(&in), 0x0102);
	ASSERT_U64(bytes_varint(&in), 300);
	CU_ASSERT(!in.overrun);
	ASSERT_U64(bytes_varint(&in), 0);
	CU_ASSERT(in.overrun && !*bytes_string(&in));
}

static void a_stream_does_not_allocate_what_an_input_claims(void)
{
	struct stream stream;
	const uint8_t *data;

	stream_over(&stream, "abcdef", 6);
	ASSERT_U64(stream_peek(&stream, SIZE_MAX / 2, &data), 6);
	CU_ASSERT(stream_skip(&stream, 4) && !stream_take(&stream, 3) &&
		  *stream_take(&stream, 1) == 'e');
	CU_ASSERT(stream_seek(&stream, 1) && *stream_take(&stream, 1) == 'b');
	CU_ASSERT(!stream_skip(&stream, UINT64_MAX));
	stream_close(&stream);
}

static void typed_numbers_are_taken_whole_or_refused(void)
{
	auto_vec id_vec list = { 0 };
	uint64_t value;

	CU_ASSERT(parse_size("512K", &value) && value == 524288);
	CU_ASSERT(parse_size("2MiB", &value) && value == 2097152);
	CU_ASSERT(parse_seconds("1.5", &value) && value == 1500000000);
	CU_ASSERT(parse_u64("010", &value) && value == 10);
	CU_ASSERT(!parse_u64("-1", &value) && !parse_u64("1x", &value) && !parse_u64("", &value));
	CU_ASSERT(!parse_size("99999999999G", &value) && !parse_seconds("nan", &value));
	CU_ASSERT(parse_number_list("0,2-4", 8, &list) && list.count == 4 && list.items[3] == 4);
	CU_ASSERT(!parse_number_list("3-1", 8, &list) && !parse_number_list("1,", 8, &list));
}

static void escaping_keeps_text_and_spells_out_the_rest(void)
{
	auto_free char *escaped = text_escaped("é日\033[2J\n\xff\xc2\x9b\xed\xa0\x80");

	CU_ASSERT_STRING_EQUAL(escaped, "é日\\x1b[2J\\n\\xff\\xc2\\x9b\\xed\\xa0\\x80");
	ASSERT_U64(text_width("é日"), 3);
	CU_ASSERT(!strcmp(text_count(1234567).text, "1,234,567"));
}

struct keyed {
	uint64_t key;
	uint64_t position;
};

static uint64_t key_at(const void *items, size_t index)
{
	return ((const struct keyed *)items)[index].key;
}

static int compare_keyed(const void *left, const void *right)
{
	const struct keyed *a = left, *b = right;

	return ORDER(a->key, b->key) ?: ORDER(a->position, b->position);
}

static void sorting_is_stable_and_a_guide_finds_what_a_binary_search_does(void)
{
	for (unsigned int round = 0; round < 200; round++) {
		auto_vec vec_of(struct keyed) items = { 0 }, expected = { 0 };
		struct guide guide;

		for (uint64_t i = 0; i < round * round % 301; i++)
			vec_push(&items,
				 (struct keyed){ hash_mix(round, i % 97) >> round % 64, i });
		vec_append(&expected, items.items, items.count);
		vec_sort(&expected, compare_keyed);
		vec_sort_by(&items, key);
		guide_init(&guide, items.items, items.count, key_at);
		for (size_t i = 0; i < items.count; i++) {
			const uint64_t key = items.items[i].key;
			const uint64_t sought[] = { 0, key - 1, key, key + 1, UINT64_MAX };

			ASSERT_U64(items.items[i].position, expected.items[i].position);
			for (size_t j = 0; j < ARRAY_SIZE(sought); j++)
				ASSERT_U64(guide_count(&guide, items.items, sought[j], key_at),
					   count_starting_by(expected.items, expected.count,
							     sizeof(struct keyed), sought[j]));
		}
		vec_fini(&guide.firsts);
	}
}

static void a_guide_to_an_unsorted_table_stays_within_it(void)
{
	const struct keyed items[] = {
		{ .key = 50 }, { .key = UINT64_MAX }, { .key = 0 }, { .key = 60 }
	};
	struct guide guide;

	guide_init(&guide, items, ARRAY_SIZE(items), key_at);
	for (uint64_t address = 0; address < 100; address++)
		CU_ASSERT(guide_count(&guide, items, address, key_at) <= ARRAY_SIZE(items));
	vec_fini(&guide.firsts);
}

static void texts_in_an_arena_keep_their_place_and_their_end(void)
{
	scoped(arena_fini) struct arena arena = { 0 };
	static char source[600];
	const char *copies[sizeof(source)];

	memset(source, 'x', sizeof(source));
	for (size_t i = 0; i < sizeof(source); i++)
		copies[i] = arena_text(&arena, source, i * 587 % sizeof(source));
	for (size_t i = 0; i < sizeof(source); i++)
		ASSERT_U64(strlen(copies[i]), i * 587 % sizeof(source));
}

static void a_hexadecimal_field_takes_only_digits(void)
{
	for (unsigned int i = 0; i < 16 * 256; i++) {
		char text[] = "fedcBA9876543210 T";
		struct bytes line = bytes_over(text, sizeof(text) - 1);
		uint8_t changed = i % 256;
		uint64_t value = 0;

		text[i / 256] = (char)changed;
		CU_ASSERT_EQUAL(take_hex_field(&line, &value),
				isxdigit(changed) || (isblank(changed) && i / 256));
		if (isxdigit(changed))
			ASSERT_U64(value, strtoull(text, NULL, 16));
	}
	CU_ASSERT(!take_hex_field((struct bytes[]){ bytes_over("000000010000000000000000 T", 26) },
				  &(uint64_t){ 0 }));
}

static void fixed_point_numbers_are_rounded_as_printf_does(void)
{
	static const double divisors[] = { 1, 8, 1000, 2000, 1e6, 1e-7, -3 };

	for (unsigned int i = 0; i < 100000; i++) {
		unsigned int whole = i / 28;
		double value = whole / divisors[i % 7];
		char expected[40];

		snprintf(expected, sizeof(expected), "%.*f", (int)(i % 4), value);
		CU_ASSERT_STRING_EQUAL(text_fixed(value, (int)(i % 4)).text, expected);
	}
}

UNIT_MAIN(TEST(sorting_is_stable_and_a_guide_finds_what_a_binary_search_does),
	  TEST(a_guide_to_an_unsorted_table_stays_within_it),
	  TEST(texts_in_an_arena_keep_their_place_and_their_end),
	  TEST(a_hexadecimal_field_takes_only_digits),
	  TEST(fixed_point_numbers_are_rounded_as_printf_does),
	  TEST(a_map_agrees_with_an_array_through_removals),
	  TEST(equal_stacks_have_one_id_in_any_order),
	  TEST(reading_past_the_end_gives_zeros_and_stays_marked),
	  TEST(a_stream_does_not_allocate_what_an_input_claims),
	  TEST(typed_numbers_are_taken_whole_or_refused),
	  TEST(escaping_keeps_text_and_spells_out_the_rest))
