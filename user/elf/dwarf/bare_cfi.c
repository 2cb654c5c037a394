// SPDX-License-Identifier: GPL-2.0-or-later
/* libdw reads CFI only from ELF files, so this wraps the table in the least one. */
#include "elf/dwarf/bare_cfi.h"

#include <string.h>

#include "elf/locate/image.h"
#include "util/alloc.h"
#include "util/scope.h"

#define SECTION_NAMES "\0.eh_frame"

struct wrapper {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr none, names_section, table_section;
	char names[16];
	uint8_t table[];
};

struct bare_cfi {
	struct image *image;
	struct cfi *cfi;
};

struct bare_cfi *bare_cfi_new(const uint8_t *table, size_t size, uint64_t address,
			      unsigned int machine)
{
	auto_free struct wrapper *file = alloc_zeroed(1, sizeof(*file) + size);
	struct bare_cfi *bare = alloc_one(struct bare_cfi);

	*file = (struct wrapper){
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					 ELFDATA2LSB, EV_CURRENT },
			    .e_type = ET_DYN,
			    .e_machine = machine,
			    .e_version = EV_CURRENT,
			    .e_phoff = offsetof(struct wrapper, segment),
			    .e_shoff = offsetof(struct wrapper, none),
			    .e_ehsize = sizeof(Elf64_Ehdr),
			    .e_phentsize = sizeof(Elf64_Phdr),
			    .e_phnum = 1,
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = 3,
			    .e_shstrndx = 1 },
		.segment = { .p_type = PT_LOAD,
			     .p_offset = offsetof(struct wrapper, table),
			     .p_vaddr = address,
			     .p_filesz = size },
		.names_section = { .sh_type = SHT_STRTAB,
				   .sh_offset = offsetof(struct wrapper, names),
				   .sh_size = sizeof(SECTION_NAMES) },
		.table_section = { .sh_name = 1,
				   .sh_type = SHT_PROGBITS,
				   .sh_flags = SHF_ALLOC,
				   .sh_addr = address,
				   .sh_offset = offsetof(struct wrapper, table),
				   .sh_size = size },
		.names = SECTION_NAMES,
	};
	memcpy(file->table, table, size);
	bare->image = image_copy(file, sizeof(*file) + size);
	bare->cfi = bare->image ? cfi_new(bare->image->elf, machine) : NULL;
	return bare;
}

void bare_cfi_free(struct bare_cfi *bare)
{
	if (!bare)
		return;
	cfi_free(bare->cfi);
	image_free(bare->image);
	free(bare);
}

bool bare_cfi_find_row(struct bare_cfi *bare, uint64_t address, struct cfi_row *row)
{
	return bare->cfi &&
	       cfi_find_row(bare->cfi, address, CFI_BIT(CFI_MAX_REGISTERS) - 1, row) == CFI_FOUND;
}
