// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/dwarf/split_check.h"

#include <dwarf.h>

#define MAX_NESTING 64

/* A @size of 0 stands for any. */
static uint64_t bounds_key(uint64_t start, uint64_t size)
{
	return hash_mix(hash_mix(0, start), size);
}

void split_check_prepare(const struct image *image, struct map *out)
{
	Elf_Data *symbols = elf_getdata(section_of_type(image->elf, SHT_SYMTAB, NULL), NULL);
	GElf_Sym symbol;

	for (int i = 1; gelf_getsym(symbols, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_value || !symbol.st_size)
			continue;
		map_set(out, bounds_key(symbol.st_value, 0), 1);
		map_set(out, bounds_key(symbol.st_value, symbol.st_size), 1);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING. */
static bool children_fit(const struct map *bounds, Dwarf_Die *parent, int nesting)
{
	Dwarf_Addr start, end;
	Dwarf_Die die;

	if (nesting > MAX_NESTING || dwarf_child(parent, &die))
		return true;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_namespace && !children_fit(bounds, &die, nesting + 1))
			return false;
		if (tag == DW_TAG_subprogram && !dwarf_lowpc(&die, &start) &&
		    !dwarf_highpc(&die, &end) && map_get(bounds, bounds_key(start, 0)) &&
		    !map_get(bounds, bounds_key(start, end - start)))
			return false;
	} while (!dwarf_siblingof(&die, &die));
	return true;
}

bool split_check_fits(const struct map *bounds, Dwarf_Die *unit)
{
	return children_fit(bounds, unit, 0);
}
