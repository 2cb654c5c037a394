// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/dwarf/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

struct cfi {
	Elf *elf;
	const uint8_t *image;
	size_t image_size;
	size_t segment_count;
	uint64_t entry_point;
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf; /* Owns debug_frame. */
	Dwarf_CFI *debug_frame;
};

static bool needs_libraries(const struct cfi *cfi, const GElf_Phdr *dynamic)
{
	for (uint64_t at = 0; at < dynamic->p_filesz; at += sizeof(Elf64_Dyn)) {
		uint64_t offset = dynamic->p_offset + at;
		Elf64_Dyn entry;

		if (offset > cfi->image_size - sizeof(entry))
			break;
		memcpy(&entry, cfi->image + offset, sizeof(entry));
		if (entry.d_tag == DT_NEEDED)
			return true;
	}
	return false;
}

/* Whether it is a program or a loader. Older linkers give libraries an entry point too. */
static bool is_runnable(const struct cfi *cfi)
{
	bool is_self_contained = true;

	for (size_t i = 0; i < cfi->segment_count; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(cfi->elf, (int)i, &segment))
			return false;
		if (segment.p_type == PT_INTERP)
			return true;
		if (segment.p_type == PT_DYNAMIC && is_self_contained)
			is_self_contained = !needs_libraries(cfi, &segment);
	}
	return is_self_contained;
}

struct cfi *cfi_new(Elf *elf, unsigned int machine)
{
	struct cfi parts = { .elf = elf };
	struct cfi *cfi;
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_machine != machine ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return NULL;
	parts.image = (const uint8_t *)elf_rawfile(elf, &parts.image_size);
	if (!parts.image || elf_getphdrnum(elf, &parts.segment_count) < 0)
		return NULL;
	parts.entry_point = is_runnable(&parts) ? header.e_entry : 0;
	parts.eh_frame = dwarf_getcfi_elf(elf);
	cfi = alloc_one(struct cfi);
	*cfi = parts;
	return cfi;
}

void cfi_free(struct cfi *cfi)
{
	if (!cfi)
		return;
	dwarf_cfi_end(cfi->eh_frame);
	dwarf_end(cfi->dwarf);
	free(cfi);
}

bool cfi_has_debug_frame(Elf *elf)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names) < 0)
		return false;
	while ((section = elf_nextscn(elf, section))) {
		GElf_Shdr header;
		const char *name;

		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;
		name = elf_strptr(elf, names, header.sh_name);
		if (name && (!strcmp(name, ".debug_frame") || !strcmp(name, ".zdebug_frame")))
			return true;
	}
	return false;
}

bool cfi_add_debug_frame(struct cfi *cfi, Elf *elf)
{
	/* Look first: opening the DWARF inflates every one of its sections. */
	if (cfi->dwarf || !cfi_has_debug_frame(elf))
		return false;
	cfi->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	cfi->debug_frame = dwarf_getcfi(cfi->dwarf);
	return true;
}

bool cfi_locate(const struct cfi *cfi, uint64_t file_offset, struct segment *text,
		uint64_t *address)
{
	if (file_offset >= cfi->image_size)
		return false;
	for (size_t i = 0; i < cfi->segment_count; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(cfi->elf, (int)i, &segment))
			return false;
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
		    file_offset < segment.p_offset ||
		    file_offset - segment.p_offset >= segment.p_filesz)
			continue;
		text->bytes = cfi->image + segment.p_offset;
		text->address = segment.p_vaddr;
		text->size = cfi->image_size - segment.p_offset;
		if (text->size > segment.p_filesz)
			text->size = segment.p_filesz;
		*address = segment.p_vaddr + (file_offset - segment.p_offset);
		return true;
	}
	return false;
}

uint64_t cfi_entry_point(const struct cfi *cfi)
{
	return cfi->entry_point;
}

static bool set_register_rule(uint64_t reg, uint64_t offset, struct cfi_rule *rule)
{
	*rule = (struct cfi_rule){ .kind = CFI_REGISTER_PLUS,
				   .reg = reg,
				   .offset = (int64_t)offset };
	return reg < CFI_MAX_REGISTERS;
}

static bool set_expression_rule(enum cfi_rule_kind kind, const Dwarf_Op *ops, size_t count,
				struct cfi_rule *rule)
{
	*rule = (struct cfi_rule){
		.kind = kind,
		.expression_length = count,
		.expression = (const struct cfi_expression *)ops,
	};
	return count <= UINT16_MAX;
}

static bool decode_cfa(Dwarf_Frame *frame, struct cfi_rule *rule)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) < 0 || !count)
		return false;
	/* libdw frees a plain register rule with @frame, but keeps true expressions. */
	if (count == 1 && ops->atom == DW_OP_bregx)
		return set_register_rule(ops->number, ops->number2, rule);
	return set_expression_rule(CFI_EXPRESSION, ops, count, rule);
}

/* libdw spells every rule as a DWARF location, building the plain ones in our @scratch. */
static bool decode_register(Dwarf_Frame *frame, int reg, struct cfi_rule *rule)
{
	Dwarf_Op scratch[3];
	Dwarf_Op *ops;
	size_t count;
	bool is_value;

	if (dwarf_frame_register(frame, reg, scratch, &ops, &count) < 0)
		return false;
	if (!count) {
		*rule = (struct cfi_rule){ .kind = ops ? CFI_UNDEFINED : CFI_UNCHANGED };
		return true;
	}
	is_value = ops[count - 1].atom == DW_OP_stack_value;
	count -= is_value;
	if (ops != scratch)
		return set_expression_rule(is_value ? CFI_EXPRESSION : CFI_SAVED_AT_EXPRESSION, ops,
					   count, rule);
	if (ops->atom == DW_OP_regx)
		return set_register_rule(ops->number, 0, rule);
	*rule = (struct cfi_rule){
		.kind = is_value ? CFI_CFA_PLUS : CFI_SAVED_AT_CFA,
		.offset = count > 1 ? (int64_t)ops[1].number : 0,
	};
	return true;
}

static bool decode_row(Dwarf_Frame *frame, uint64_t wanted, struct cfi_row *row)
{
	int return_register = dwarf_frame_info(frame, &row->start, NULL, &row->is_signal_frame);

	if (return_register < 0 || return_register >= CFI_MAX_REGISTERS)
		return false;
	row->return_register = return_register;
	wanted |= CFI_BIT(return_register);
	for (int reg = 0; reg < CFI_MAX_REGISTERS; reg++) {
		row->registers[reg].kind = CFI_UNDEFINED;
		if ((wanted & CFI_BIT(reg)) && !decode_register(frame, reg, &row->registers[reg]))
			return false;
	}
	/* An outermost frame need not have a CFA. */
	row->cfa.kind = CFI_UNDEFINED;
	return row->registers[return_register].kind == CFI_UNDEFINED ||
	       decode_cfa(frame, &row->cfa);
}

static enum cfi_lookup search(Dwarf_CFI *table, uint64_t address, uint64_t wanted,
			      struct cfi_row *row)
{
	Dwarf_Frame *frame;
	bool is_valid;

	if (!table)
		return CFI_ABSENT;
	if (dwarf_cfi_addrframe(table, address, &frame) < 0)
		return CFI_ABSENT;
	is_valid = decode_row(frame, wanted, row);
	free(frame);
	return is_valid ? CFI_FOUND : CFI_DAMAGED;
}

enum cfi_lookup cfi_find_row(struct cfi *cfi, uint64_t address, uint64_t wanted,
			     struct cfi_row *row)
{
	enum cfi_lookup result = search(cfi->eh_frame, address, wanted, row);

	row->is_from_debug_frame = result == CFI_ABSENT;
	return result == CFI_ABSENT ? search(cfi->debug_frame, address, wanted, row) : result;
}
