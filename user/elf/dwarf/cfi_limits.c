// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/dwarf/cfi_limits.h"

#include <dwarf.h>

/* Far more than any compiler uses, and 16 MB together. */
#define REGISTER_LIMIT 1024
#define REMEMBERED_LIMIT 1024

/*
 * By code, a letter for each operand: r for a register that gets a rule, n for another LEB128
 * number, b for a block, a for an address, and a digit for that many bytes.
 */
static const char *const operands[UINT8_MAX + 1] = {
	[DW_CFA_set_loc] = "a",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_MIPS_advance_loc8] = "8",
	[DW_CFA_def_cfa] = "nn",
	[DW_CFA_def_cfa_sf] = "nn",
	[DW_CFA_def_cfa_register] = "n",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_GNU_args_size] = "n",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_register] = "rn",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_expression] = "rb",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_offset... DW_CFA_restore - 1] = "n",
};

bool cfi_is_within_limits(struct bytes instructions, size_t address_size)
{
	int64_t remembered = 0;

	while (bytes_left(&instructions)) {
		uint8_t code = bytes_u8(&instructions);

		remembered += (code == DW_CFA_remember_state) - (code == DW_CFA_restore_state);
		if (remembered > REMEMBERED_LIMIT)
			return false;
		for (const char *operand = operands[code] ?: ""; *operand; operand++) {
			if (*operand == 'r' && bytes_varint(&instructions) >= REGISTER_LIMIT)
				return false;
			if (*operand == 'n')
				bytes_varint(&instructions);
			else if (*operand == 'b')
				bytes_take(&instructions, bytes_varint(&instructions));
			else if (*operand == 'a')
				bytes_take(&instructions, address_size);
			else if (*operand != 'r')
				bytes_take(&instructions, *operand - '0');
		}
	}
	return !instructions.overrun;
}
