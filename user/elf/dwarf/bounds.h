/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_DWARF_BOUNDS_H
#define ELF_DWARF_BOUNDS_H

/* Where functions start and end according to .eh_frame or SFrame, which survive stripping. */

#include "elf/locate/image.h"

struct bounds;

/* Borrows @image. */
struct bounds *bounds_new(const struct image *image);
void bounds_free(struct bounds *bounds);

/* The function that holds the link-time @address, if an entry covers it. */
bool bounds_find(struct bounds *bounds, uint64_t address, uint64_t *start, uint64_t *end);

#endif
