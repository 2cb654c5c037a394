// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/dwarf/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

#include "elf/dwarf/cfi_program.h"
#include "elf/dwarf/sframe.h"
#include "elf/locate/image.h"
#include "util/alloc.h"
#include "util/vec.h"

#define MAX_ROWS_PASSED 16

/* One section, as we find its functions and as libdw does. */
struct frame_section {
	struct eh_frame *functions;
	Dwarf_CFI *rows;
};

struct cfi {
	Elf *elf;
	const uint8_t *image;
	size_t image_size;
	unsigned int machine;
	uint64_t entry_point;
	vec_of(GElf_Phdr) code_segments;
	struct frame_section eh_frame;
	Dwarf *dwarf; /* Owns the rows of debug_frame. */
	struct frame_section debug_frame;
	struct sframe *sframe;
};

/* Whether it is a program or a loader. Older linkers give libraries an entry point too. */
static bool is_runnable(Elf *elf)
{
	GElf_Phdr segment;
	GElf_Dyn entry;
	Elf_Data *data;

	if (segment_of_type(elf, PT_INTERP, 0, &segment) ||
	    !segment_of_type(elf, PT_DYNAMIC, 0, &segment))
		return true;
	data = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_DYN);
	for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
		if (entry.d_tag == DT_NEEDED)
			return false;
	}
	return true;
}

struct cfi *cfi_new(Elf *elf, unsigned int machine)
{
	struct cfi cfi = { .elf = elf, .machine = machine };
	GElf_Phdr segment;
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_machine != machine ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return NULL;
	cfi.image = (const uint8_t *)elf_rawfile(elf, &cfi.image_size);
	if (!cfi.image)
		return NULL;
	cfi.entry_point = is_runnable(elf) ? header.e_entry : 0;
	cfi.eh_frame.rows = dwarf_getcfi_elf(elf);
	cfi.eh_frame.functions = cfi.eh_frame.rows ? eh_frame_new(elf) : NULL;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			vec_push(&cfi.code_segments, segment);
	}
	return alloc_copy(&cfi, sizeof(cfi));
}

void cfi_free(struct cfi *cfi)
{
	if (!cfi)
		return;
	vec_fini(&cfi->code_segments);
	eh_frame_free(cfi->eh_frame.functions);
	dwarf_cfi_end(cfi->eh_frame.rows);
	eh_frame_free(cfi->debug_frame.functions);
	dwarf_end(cfi->dwarf);
	sframe_free(cfi->sframe);
	free(cfi);
}

bool cfi_has_debug_frame(Elf *elf)
{
	return section_named(elf, ".debug_frame", NULL) ||
	       section_named(elf, ".zdebug_frame", NULL);
}

bool cfi_add_debug_frame(struct cfi *cfi, Elf *elf)
{
	/* Look first: opening the DWARF inflates every one of its sections. */
	if (cfi->dwarf || !cfi_has_debug_frame(elf))
		return false;
	cfi->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!cfi->dwarf)
		alloc_check_errno();
	cfi->debug_frame.rows = dwarf_getcfi(cfi->dwarf);
	if (cfi->debug_frame.rows)
		cfi->debug_frame.functions = eh_frame_of_debug_frame(cfi->dwarf);
	return true;
}

const char *cfi_add_sframe(struct cfi *cfi)
{
	cfi->sframe = cfi->sframe ?: sframe_of_elf(cfi->elf);
	return sframe_problem(cfi->sframe);
}

bool cfi_locate(const struct cfi *cfi, uint64_t file_offset, struct segment *text,
		uint64_t *address)
{
	vec_for_each(segment, &cfi->code_segments) {
		if (file_offset >= cfi->image_size || file_offset < segment->p_offset ||
		    file_offset - segment->p_offset >= segment->p_filesz)
			continue;
		text->bytes = cfi->image + segment->p_offset;
		text->address = segment->p_vaddr;
		text->size = MIN(cfi->image_size - segment->p_offset, segment->p_filesz);
		*address = segment->p_vaddr + (file_offset - segment->p_offset);
		/* Callers read the code and then its row. Both miss the cache, so overlap them. */
		__builtin_prefetch(cfi->image + file_offset);
		if (cfi->eh_frame.functions)
			eh_frame_prefetch(cfi->eh_frame.functions, *address);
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

/* libdw gives every rule as an expression. The simple ones are those that it builds in scratch. */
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
	int return_register =
		dwarf_frame_info(frame, &row->start, &row->end, &row->is_signal_frame);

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

/* After DW_CFA_restore_state, libdw gives the start of the row that was remembered. */
static void correct_start(const struct frame_section *section, uint64_t address,
			  struct cfi_row *row)
{
	for (int i = 0; i < MAX_ROWS_PASSED; i++) {
		Dwarf_Frame *frame;
		Dwarf_Addr end;

		if (eh_frame_ask_libdw(section->functions, section->rows, row->start, &frame) !=
		    CFI_FOUND)
			break;
		dwarf_frame_info(frame, NULL, &end, NULL);
		free(frame);
		if (end > address)
			return;
		row->start = end;
		row->follows_restore = true;
	}
	row->start = address;
}

static enum cfi_lookup search(const struct frame_section *section, unsigned int machine,
			      uint64_t address, uint64_t wanted, struct cfi_row *row)
{
	struct eh_function function;
	enum cfi_lookup result;
	Dwarf_Frame *frame;
	bool is_valid;

	if (!section->rows || !eh_frame_find(section->functions, address, &function))
		return CFI_ABSENT;
	if (cfi_program_run(&function, machine, address, row))
		return CFI_FOUND;
	result = eh_frame_ask_libdw(section->functions, section->rows, address, &frame);
	if (result != CFI_FOUND)
		return result;
	is_valid = decode_row(frame, wanted, row);
	free(frame);
	correct_start(section, address, row);
	return is_valid ? CFI_FOUND : CFI_DAMAGED;
}

enum cfi_lookup cfi_find_row(struct cfi *cfi, uint64_t address, uint64_t wanted,
			     struct cfi_row *row)
{
	enum cfi_lookup result;

	row->follows_restore = false;
	result = search(&cfi->eh_frame, cfi->machine, address, wanted, row);
	row->table = CFI_EH_FRAME;
	if (result == CFI_ABSENT) {
		result = search(&cfi->debug_frame, cfi->machine, address, wanted, row);
		row->table = CFI_DEBUG_FRAME;
	}
	if (result == CFI_ABSENT && cfi->sframe)
		result = sframe_find_row(cfi->sframe, address, row);
	return result;
}
