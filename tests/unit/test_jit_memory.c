// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "elf/symbols/jit_memory.h"
#include "unit.h"
#include "util/clock.h"

static void code_is_not_read_from_a_later_process_with_the_same_pid(void)
{
	static const char code[] = "code";
	const struct code_span span = { (uintptr_t)code, (uintptr_t)code, (uintptr_t)code + 1 };
	const struct moment at_boot = { getpid(), 1, 1 },
			    now = { getpid(), 2, clock_monotonic_ns() };
	struct jit_memory memory = { 0 };
	struct segment text;

	CU_ASSERT_FATAL(jit_memory_read(&memory, &now, &span, &text));
	ASSERT_U64(*segment_at(&text, span.address, 1), 'c');
	CU_ASSERT_FALSE(jit_memory_read(&memory, &at_boot, &span, &text));
	jit_memory_fini(&memory);
}

UNIT_MAIN(TEST(code_is_not_read_from_a_later_process_with_the_same_pid))
