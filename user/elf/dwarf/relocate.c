// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/dwarf/relocate.h"

#include <endian.h>
#include <string.h>

/* The bytes that a relocation fills; 0 for a kind that lines and inlined calls do not use. */
static size_t width_of(uint32_t type)
{
	return type == R_X86_64_64 || type == R_AARCH64_ABS64 ? 8 :
	       type == R_X86_64_32 || type == R_AARCH64_ABS32 ? 4 :
								0;
}

static void apply(Elf *elf, Elf_Data *relocations, Elf_Data *symbols, Elf_Data *target)
{
	GElf_Rela relocation;

	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		size_t width = width_of(GELF_R_TYPE(relocation.r_info));
		GElf_Shdr section;
		GElf_Sym symbol;
		uint64_t value;

		if (!gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) ||
		    !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section) ||
		    width > target->d_size || relocation.r_offset > target->d_size - width)
			continue;
		value = section.sh_flags & SHF_ALLOC ? relocated_address(&symbol) : symbol.st_value;
		value = htole64(value + relocation.r_addend);
		memcpy((char *)target->d_buf + relocation.r_offset, &value, width);
	}
}

void relocate_debug_sections(Elf *elf)
{
	Elf_Data *symbols = elf_getdata(section_of_type(elf, SHT_SYMTAB, NULL), NULL);

	for (Elf_Scn *section = NULL; symbols && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		Elf_Scn *target;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
			continue;
		target = elf_getscn(elf, header.sh_info);
		if (!gelf_getshdr(target, &header) || header.sh_type != SHT_PROGBITS ||
		    header.sh_flags & SHF_ALLOC)
			continue;
		data = elf_getdata(target, NULL);
		if (data && data->d_buf)
			apply(elf, elf_getdata(section, NULL), symbols, data);
	}
}
