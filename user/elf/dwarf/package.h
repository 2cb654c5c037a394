/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_DWARF_PACKAGE_H
#define ELF_DWARF_PACKAGE_H

/*
 * A .dwp package holds the .dwo files of a binary, section by section, with an index of each unit's
 * parts. libdw before 0.191 cannot read one, and none can be told where one is. So this shows libdw
 * each unit as a .dwo file of its own, in memory.
 */

#include <elfutils/libdw.h>

#include "elf/locate/search.h"

struct package;

/* The package that has every split unit of @skeletons, the DWARF in @image of @binary; or NULL. */
struct package *package_find(const struct lookup *lookup, uint32_t binary,
			     const struct image *image, Dwarf *skeletons);

/* Takes NULL. */
void package_free(struct package *package);

const struct image *package_image(const struct package *package);

/* The split unit of @skeleton, which lasts as long as @package. */
bool package_unit(struct package *package, Dwarf_Die *skeleton, Dwarf_Die *out);

#endif
