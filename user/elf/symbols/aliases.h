/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_ALIASES_H
#define ELF_SYMBOLS_ALIASES_H

/*
 * Several symbols at one address are either aliases of one function, or functions that were folded.
 * A symbol table does not say which; docs/names.md gives the evidence that is used.
 */

#include "elf/symbols/symtab.h"

/* What is known of one binary. A zeroed one knows nothing yet. */
struct aliases {
	bool knows_linker, linker_folds;
	bool has_read_dwarf;
	struct map defined; /* the names of the functions in its DWARF, by hash */
};

/* If several functions start where @function of @binary does, their name, to be freed; or NULL. */
char *aliases_folded_name(struct aliases *aliases, struct binaries *binaries, uint32_t binary,
			  const struct symtab *symtab, const struct symtab_entry *function);
void aliases_fini(struct aliases *aliases);

#endif
