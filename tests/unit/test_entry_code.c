// SPDX-License-Identifier: GPL-2.0-or-later
/* Which addresses count as a program's entry code, where a stack ends. */

#include "unit.h"
#include "unwind/infer.h"

#define MAIN 0x1000
#define START (MAIN + 5)

static bool is_entry(uint64_t address, bool is_return)
{
	/* main: call; _start: call; hlt */
	static const uint8_t code[] = { 0xe8, 0, 1, 0, 0, 0xe8, 0, 1, 0, 0, 0xf4 };
	struct code_site site = {
		&unwind_x86_64, { code, MAIN, sizeof(code) }, address, is_return
	};

	return is_entry_code(&site, START);
}

static void a_return_to_the_entry_point_belongs_to_the_function_before_it(void)
{
	CU_ASSERT_FALSE(is_entry(START, true));
	CU_ASSERT_TRUE(is_entry(START, false));
	CU_ASSERT_TRUE(is_entry(START + 5, true));
}

UNIT_MAIN(TEST(a_return_to_the_entry_point_belongs_to_the_function_before_it))
