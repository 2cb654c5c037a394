/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_DWARF_RELOCATE_H
#define ELF_DWARF_RELOCATE_H

/*
 * A kernel module is not linked: its sections all start at 0, and its DWARF is full of holes. This
 * links the DWARF as if each section had an address of its own.
 */

#include "elf/locate/image.h"

static inline uint64_t relocated_address(const GElf_Sym *symbol)
{
	return ((uint64_t)symbol->st_shndx << 32) + symbol->st_value;
}

/* @elf must be a private copy whose debug sections are plain. */
void relocate_debug_sections(Elf *elf);

#endif
