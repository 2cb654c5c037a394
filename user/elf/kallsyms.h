/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_KALLSYMS_H
#define ELF_KALLSYMS_H

#include "elf/symtab.h"

/*
 * Replace @out with the functions listed in @path, which has the form of /proc/kallsyms. An
 * entry's file is its module, as "[name]", or NULL. A listing with hidden addresses gives none.
 * Returns the address of the symbol @reference, or 0; that may be NULL.
 */
uint64_t kallsyms_read(const char *path, const char *reference, struct symtab *out);

#endif
