// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/stacks.h"
#include "unit.h"
#include "util/scope.h"

/* Each register's value is its DWARF number plus this. */
#define BASE 0x1000
#define PC 0x400000

static void x86_64_registers_get_their_dwarf_numbers_in_both_byte_orders(void)
{
	/* ax bx cx dx si di bp sp, ip flags cs ss, r8 to r15 */
	static const uint64_t numbers[] = { 0,	3,  2, 1, 4,  5,  6,  7,  PC - BASE, 99,
					    99, 99, 8, 9, 10, 11, 12, 13, 14,	     15 };
	const struct perf_attr attr = { .sample_type = PERF_SAMPLE_STACK_USER,
					.user_registers = X86_64_DEFAULT_REGISTERS };
	const struct perf_fields fields = { .registers = { 0, sizeof(numbers) } };

	for (int big_endian = 0; big_endian < 2; big_endian++) {
		scoped(perf_stacks_fini) struct perf_stacks stacks = { 0 };
		struct catalog catalog = { .code.arch = ARCH_X86_64 };
		uint64_t words[ARRAY_SIZE(numbers)];
		struct perf_record record = { .body = bytes_over(words, sizeof(words)) };
		struct raw_stack raw;

		for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
			words[i] = big_endian ? htobe64(BASE + numbers[i]) :
						htole64(BASE + numbers[i]);
		record.body.big_endian = big_endian;
		perf_stacks_read(&stacks, &catalog, &attr, &record, &fields, &raw);
		ASSERT_U64(raw.user_pc, PC);
		ASSERT_U64(raw.register_mask, 0xffff);
		for (unsigned int reg = 0; reg < 16; reg++)
			ASSERT_U64(raw.registers[reg], BASE + reg);
	}
}

UNIT_MAIN(TEST(x86_64_registers_get_their_dwarf_numbers_in_both_byte_orders))
