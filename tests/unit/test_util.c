// SPDX-License-Identifier: GPL-2.0-or-later
#include "../lib/memory_input.h"
#include "model/code.h"
#include "output/text.h"
#include "unit.h"
#include "util/bytes.h"
#include "util/parse.h"
#include "util/scope.h"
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

UNIT_MAIN(TEST(a_map_agrees_with_an_array_through_removals),
	  TEST(equal_stacks_have_one_id_in_any_order),
	  TEST(reading_past_the_end_gives_zeros_and_stays_marked),
	  TEST(a_stream_does_not_allocate_what_an_input_claims),
	  TEST(typed_numbers_are_taken_whole_or_refused),
	  TEST(escaping_keeps_text_and_spells_out_the_rest))
