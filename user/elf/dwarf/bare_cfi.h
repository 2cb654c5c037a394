/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_DWARF_BARE_CFI_H
#define ELF_DWARF_BARE_CFI_H

/* An .eh_frame that is in no ELF file, as a JIT compiler gives one for each function. */

#include "elf/dwarf/cfi.h"

struct bare_cfi;

/* Copies @table, whose relative addresses count as if it lay at @address. @machine is an EM_ value. */
struct bare_cfi *bare_cfi_new(const uint8_t *table, size_t size, uint64_t address,
			      unsigned int machine);

/* Takes NULL. */
void bare_cfi_free(struct bare_cfi *bare);

/* The row for @address, with every register's rule. Valid until bare_cfi_free(). */
bool bare_cfi_find_row(struct bare_cfi *bare, uint64_t address, struct cfi_row *row);

#endif
