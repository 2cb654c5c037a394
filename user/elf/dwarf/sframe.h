/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_DWARF_SFRAME_H
#define ELF_DWARF_SFRAME_H

/*
 * SFrame, the small kind of CFI that "as --gsframe" writes. Its rows restore only the stack pointer,
 * the frame pointer and the return address. This reads versions 1 to 3, for x86-64 and arm64.
 */

#include "elf/dwarf/cfi.h"

struct sframe;

/* The table of @elf, which is borrowed. A file that has none gives an empty one. */
struct sframe *sframe_of_elf(struct Elf *elf);

/* The table in the borrowed @data, which is linked at @address. */
struct sframe *sframe_new(const void *data, size_t size, uint64_t address);

/* Takes NULL. */
void sframe_free(struct sframe *sframe);

/* Why some of it was not read, as in "is damaged"; or NULL. */
const char *sframe_problem(const struct sframe *sframe);

enum cfi_lookup sframe_find_row(const struct sframe *sframe, uint64_t address, struct cfi_row *row);

/* The function that holds @address, if the table has it. */
bool sframe_find_function(const struct sframe *sframe, uint64_t address, uint64_t *start,
			  uint64_t *end);

#endif
