/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_EXTERNAL_H
#define ELF_SYMBOLS_EXTERNAL_H

/* Names addresses in a Mach-O file by asking llvm-symbolizer, or else atos. */

#include "elf/dwarf/debug_info.h"

struct external;

/* Starts the program. NULL, after a warning, when neither is installed. */
struct external *external_new(const struct lookup *lookup, const char *path, enum arch arch);

/* Takes NULL. */
void external_free(struct external *external);

/* Replace @out with what is at the link-time @address; empty if nothing is known. */
void external_find(struct external *external, uint64_t address, source_chain *out);

#endif
