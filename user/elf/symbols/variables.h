/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_VARIABLES_H
#define ELF_SYMBOLS_VARIABLES_H

/* Names for addresses of data, such as locks. Each is a string id, "NAME" or "NAME+0x28"; or 0. */

#include "elf/symbols/files.h"
#include "model/address_space.h"

/* For an address of a process, whose nearest code below it is @code. A binary's data follows its code. */
uint32_t variable_name(struct elf_files *files, const struct area *code, uint64_t address);

/* Only while recording, and only if the kernel has CONFIG_KALLSYMS_ALL. */
uint32_t kernel_variable_name(struct elf_files *files, uint64_t address);

#endif
