/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_DWARF_DEFINITIONS_H
#define ELF_DWARF_DEFINITIONS_H

/* The functions that the source defines, even if the linker dropped their code. No alias is one. */

#include "elf/locate/image.h"
#include "util/map.h"

/* Adds nothing if @image is NULL, or its DWARF is split or too large to read while recording. */
void definitions_read(const struct image *image, struct map *out);
bool definitions_have(const struct map *definitions, const char *name, size_t length);

#endif
