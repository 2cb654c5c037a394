// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/dwarf/definitions.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>
#include <xxhash.h>

#define MAX_INFO_SIZE ((size_t)32 << 20)

static void add_unit(Dwarf_Die *unit, struct map *out)
{
	Dwarf_Attribute attribute;
	Dwarf_Die die;

	if (dwarf_child(unit, &die))
		return;
	do {
		const char *name;

		if (dwarf_tag(&die) != DW_TAG_subprogram || dwarf_hasattr(&die, DW_AT_declaration))
			continue;
		name = dwarf_formstring(
			dwarf_attr_integrate(&die, DW_AT_linkage_name, &attribute) ?:
				dwarf_attr_integrate(&die, DW_AT_name, &attribute));
		if (name)
			map_set(out, XXH3_64bits(name, strlen(name)), 1);
	} while (!dwarf_siblingof(&die, &die));
}

static bool has_small_dwarf(const struct image *image)
{
	GElf_Shdr header;
	Elf_Scn *info = section_named(image->elf, ".debug_info", &header);
	GElf_Chdr packed;

	return info &&
	       (gelf_getchdr(info, &packed) ? packed.ch_size : header.sh_size) <= MAX_INFO_SIZE;
}

void definitions_read(const struct image *image, struct map *out)
{
	Dwarf_Die unit;
	Dwarf *dwarf;

	if (!image || !has_small_dwarf(image))
		return;
	dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	for (Dwarf_CU *at = NULL;
	     dwarf && !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL);) {
		if (unit.addr)
			add_unit(&unit, out);
	}
	dwarf_end(dwarf);
}

bool definitions_have(const struct map *definitions, const char *name, size_t length)
{
	return map_get(definitions, XXH3_64bits(name, length));
}
