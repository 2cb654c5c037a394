/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_DWARF_EH_FRAME_H
#define ELF_DWARF_EH_FRAME_H

/*
 * Finds the entry of .eh_frame or .debug_frame for an address. Each function has an entry (FDE),
 * and shares a common one (CIE) with others. Both hold instructions, which build its rows.
 */

#include <elfutils/libdw.h>

#include "elf/dwarf/cfi.h"
#include "util/bytes.h"

struct eh_frame;

struct eh_common {
	struct bytes instructions;
	uint64_t code_factor; /* the unit of a step through the code */
	int64_t data_factor; /* the unit of an offset on the stack */
	uint64_t return_register;
	bool is_ordinary; /* no signal frame, and nothing that we do not know */
};

struct eh_function {
	uint64_t start;
	uint64_t end;
	struct bytes instructions; /* overrun if they cannot be found */
	const struct eh_common *common; /* valid until the next search */
};

/* Borrows @elf. A file without the section gives an empty table. */
struct eh_frame *eh_frame_new(Elf *elf);

/* Borrows @dwarf. */
struct eh_frame *eh_frame_of_debug_frame(Dwarf *dwarf);

/* Takes NULL. */
void eh_frame_free(struct eh_frame *table);

/* Start to load the entry that eh_frame_find() will read for @address. */
void eh_frame_prefetch(struct eh_frame *table, uint64_t address);

/* The function that holds the link-time @address, if an entry covers it. */
bool eh_frame_find(struct eh_frame *table, uint64_t address, struct eh_function *out);

/*
 * Has libdw build the row at @address from @rows, its handle on the same section, or NULL. It is
 * not asked where it may run a dead entry, or one past "cfi_limits.h". *@row is to be freed.
 */
enum cfi_lookup eh_frame_ask_libdw(struct eh_frame *table, Dwarf_CFI *rows, uint64_t address,
				   Dwarf_Frame **row);

#endif
