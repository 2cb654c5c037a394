/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_DYNAMIC_H
#define ELF_SYMBOLS_DYNAMIC_H

/* The dynamic symbols as the loader finds them, for a file that has no section headers. */

#include "elf/locate/image.h"

/* Borrowed from the image. The last two may be NULL. */
struct dynamic_tables {
	Elf_Data *symbols;
	Elf_Data *names;
	Elf_Data *versions;
	Elf_Data *plt_relocations;
};

/* False when @image has no dynamic symbols. */
bool dynamic_tables_find(const struct image *image, struct dynamic_tables *out);

/* The name at @offset in ->names, or NULL. */
const char *dynamic_name(const struct dynamic_tables *tables, uint64_t offset);

#endif
