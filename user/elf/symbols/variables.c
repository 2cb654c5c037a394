// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/variables.h"

#include <inttypes.h>

#include "elf/kernel/kernel.h"
#include "elf/locate/binaries.h"
#include "elf/symbols/demangle.h"
#include "util/alloc.h"
#include "util/scope.h"

static uint32_t name_with_offset(struct elf_files *files, const char *symbol, uint64_t offset)
{
	auto_free char *bare = alloc_printf("%.*s", (int)strcspn(symbol, "@"), symbol);
	auto_free char *readable = demangle(bare);
	auto_free char *name = alloc_printf("%s+0x%" PRIx64, readable ?: bare, offset);

	return code_string(files->lookup.code, offset ? name : readable ?: bare);
}

static bool is_loaded(const struct image *image, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_memsz)
			return true;
	}
	return false;
}

/* Few addresses are ever asked for, so the table is searched as it is. */
static uint32_t search_table(struct elf_files *files, const struct image *image, GElf_Word type,
			     uint64_t address)
{
	GElf_Shdr header;
	Elf_Data *symbols =
		image ? elf_getdata(section_of_type(image->elf, type, &header), NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 1; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		const char *name;

		if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT ||
		    address - symbol.st_value >= symbol.st_size)
			continue;
		name = elf_strptr(image->elf, header.sh_link, symbol.st_name);
		if (name && *name)
			return name_with_offset(files, name, address - symbol.st_value);
	}
	return 0;
}

uint32_t variable_name(struct elf_files *files, const struct area *code, uint64_t address)
{
	uint64_t linked_start = code->start - code->bias;
	const struct image *image;

	if (files->lookup.code->binaries.items[code->binary].kind != BINARY_FILE)
		return 0;
	image = binaries_image(files->binaries, code->binary, REACH_DISK);
	if (!image || !image_address_of(image, linked_start, &linked_start))
		return 0;
	address += linked_start - code->start;
	if (!is_loaded(image, address))
		return 0;
	return search_table(files, image, SHT_SYMTAB, address) ?:
		       search_table(files, binaries_debug(files->binaries, code->binary, REACH_DISK), SHT_SYMTAB, address) ?:
		       search_table(files, image, SHT_DYNSYM, address);
}

uint32_t kernel_variable_name(struct elf_files *files, uint64_t address)
{
	const struct range *found = kernel_names_ask(files->kernel, address);

	return found ? name_with_offset(files, found->name, address - found->start) : 0;
}
