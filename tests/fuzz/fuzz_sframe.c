// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is an SFrame section. Rows are sought around it, and evaluated. */
#include <stdlib.h>

#include "elf/dwarf/sframe.h"

#define SECTION_ADDRESS 0x2000
#define STRIDE 7

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool read_anything(void *memory, uint64_t address, uint64_t *value)
{
	(void)memory;
	*value = address;
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint64_t registers[CFI_MAX_REGISTERS];
	const struct cfi_context context = { registers, UINT64_MAX, 0, read_anything, NULL };
	struct sframe *sframe = sframe_new(data, size, SECTION_ADDRESS);

	for (uint64_t address = 0; address < SECTION_ADDRESS; address += STRIDE) {
		uint64_t start, end, value;
		struct cfi_row row;

		if (sframe_find_row(sframe, address, &row) != CFI_FOUND)
			continue;
		if (!sframe_find_function(sframe, address, &start, &end) || row.start < start ||
		    row.start > address || row.end - address - 1 >= end - address)
			abort();
		cfi_evaluate(&row.cfa, &context, &value);
		for (int reg = 0; reg < CFI_MAX_REGISTERS; reg++) {
			if (row.registers[reg].kind != CFI_UNCHANGED)
				cfi_evaluate(&row.registers[reg], &context, &value);
		}
	}
	sframe_free(sframe);
	return 0;
}
