/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_DWARF_CFI_PROGRAM_H
#define ELF_DWARF_CFI_PROGRAM_H

/*
 * Runs the CFI instructions that compilers give ordinary functions. libdw runs any, but allocates
 * at each step and builds a tree of the functions, which costs several times as much.
 */

#include "elf/dwarf/cfi.h"
#include "elf/dwarf/eh_frame.h"

/*
 * The row of @function at @address, with every register's rule. @machine is an EM_ constant.
 * False for whatever is unusual or damaged, such as an expression: ask libdw then.
 */
bool cfi_program_run(const struct eh_function *function, unsigned int machine, uint64_t address,
		     struct cfi_row *row);

#endif
