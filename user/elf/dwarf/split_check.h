/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_DWARF_SPLIT_CHECK_H
#define ELF_DWARF_SPLIT_CHECK_H

/*
 * A split unit is matched to its binary by an id, but clang's does not cover the code, and outlasts
 * most edits. So the lengths of the unit's functions are checked against the binary's symbols too.
 */

#include <elfutils/libdw.h>

#include "elf/locate/image.h"
#include "util/map.h"

/* Fill the empty @out with the bounds of the functions in @image's symbol table, if it has one. */
void split_check_prepare(const struct image *image, struct map *out);

bool split_check_fits(const struct map *bounds, Dwarf_Die *unit);

#endif
