// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/placement.h"

#include "elf/symbols/given.h"

/* KASLR moves the kernel by a multiple of this, at the least. */
#define KERNEL_ALIGNMENT 0x10000

static uint64_t linked_address(const struct image *image, const char *name)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(image_section_of_type(image, SHT_SYMTAB, &header), NULL);
	GElf_Sym symbol;

	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		const char *found = elf_strptr(image->elf, header.sh_link, symbol.st_name);

		if (found && !strcmp(found, name))
			return symbol.st_value;
	}
	return 0;
}

/* Any function that the recording names shows how far the kernel had moved. */
static bool slide_by_stored_names(struct elf_files *files, struct binary_files *of)
{
	const struct code *code = files->code;
	const struct symtab *symtab = elf_files_symtab(files, of);

	for (; files->symbols_tried < code->symbols.count; files->symbols_tried++) {
		const struct symbol *symbol = &code->symbols.items[files->symbols_tried];
		const struct symtab_entry *entry;

		if (symbol->binary != of->id || symbol->synthetic ||
		    symbol->start == SYMBOL_START_UNKNOWN)
			continue;
		entry = symtab_find_name(symtab, code_text(files->code, symbol->name));
		if (entry && (symbol->start - entry->start) % KERNEL_ALIGNMENT == 0) {
			files->kernel_slide = symbol->start - entry->start;
			return true;
		}
	}
	return false;
}

static bool find_kernel_slide(struct elf_files *files, struct binary_files *of,
			      const struct image *vmlinux)
{
	const struct lookup_options *options = files->options;
	const struct kernel_names *names = &files->kernel_names;

	if (options->has_slide && !options->binary) {
		files->kernel_slide = options->slide;
		return true;
	}
	if (names->reference_address && !files->symbols_tried) {
		uint64_t linked = linked_address(vmlinux, names->reference);

		files->kernel_slide = names->reference_address - linked;
		if (linked)
			return true;
	}
	return slide_by_stored_names(files, of);
}

static bool place_in_kernel(struct elf_files *files, struct place *place)
{
	const struct image *vmlinux;

	if (files->options->live)
		return false;
	vmlinux = elf_files_debug_image(files, place->of, REACH_DISK) ?: place->of->binary;
	if (!vmlinux)
		return false;
	if (!files->has_kernel_slide)
		files->has_kernel_slide = find_kernel_slide(files, place->of, vmlinux);
	place->address -= files->kernel_slide;
	return files->has_kernel_slide;
}

static bool place_in_file(struct elf_files *files, struct place *place)
{
	const struct image *image = elf_files_image(files, place->of, REACH_DISK);

	/* An import has no bias until a file is found; a recording needs no binary for it. */
	if (!image && place->of->map_size) {
		image = elf_files_image(files, place->of, REACH_NETWORK);
		if (!image)
			elf_files_debug_image(files, place->of, REACH_NETWORK);
		if (!place->of->has_bias)
			return false;
	}
	if (!image || !image_address_of(image, place->address, &place->address))
		place->address += binary_entry(files, place->of)->address_bias;
	return true;
}

bool place_frame(struct elf_files *files, const struct frame *frame, struct place *out)
{
	*out = (struct place){ 0 };
	if (frame->kind == FRAME_NAME)
		return false;
	if (!frame->binary)
		return given_place(files, frame, out);
	out->of = elf_files_of(files, frame->binary);
	out->address = lookup_offset(frame);
	switch (binary_entry(files, out->of)->kind) {
	case BINARY_KERNEL:
		return place_in_kernel(files, out);
	case BINARY_FILE:
	case BINARY_VDSO:
		return place_in_file(files, out);
	default:
		return given_place(files, frame, out);
	}
}
