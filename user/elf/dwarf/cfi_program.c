// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/dwarf/cfi_program.h"

#include <dwarf.h>

#define X86_64_RETURN_COLUMN 16
#define ARM64_RETURN_COLUMN 30
#define MAX_REGISTER_NUMBER 127
#define MAX_REMEMBERED 4

/* Three instructions keep an operand in their own low bits. */
#define OPERAND_MASK 0x3f

struct cfi_program {
	struct bytes bytes; /* overrun also once an instruction is left to libdw */
	const struct eh_common *common;
	unsigned int machine;
	struct cfi_row *row;
	const struct cfi_row *initial; /* what the common entry built; NULL while it does */
	struct cfi_row *remembered;
	size_t remembered_count;
};

static void require(struct cfi_program *program, bool condition)
{
	program->bytes.overrun |= !condition;
}

static int64_t scaled(const struct cfi_program *program, uint64_t offset)
{
	return (int64_t)(offset * (uint64_t)program->common->data_factor);
}

static uint8_t take_general_register(struct cfi_program *program)
{
	uint64_t reg = bytes_varint(&program->bytes);

	require(program, reg < CFI_MAX_REGISTERS);
	return reg;
}

/* Vector registers have rules too, which unwinding never needs. */
static void set_rule(struct cfi_program *program, uint64_t reg, struct cfi_rule rule)
{
	require(program, reg <= MAX_REGISTER_NUMBER);
	if (reg < CFI_MAX_REGISTERS)
		program->row->registers[reg] = rule;
}

static void set_saved(struct cfi_program *program, uint64_t reg, uint64_t offset)
{
	set_rule(program, reg,
		 (struct cfi_rule){ CFI_SAVED_AT_CFA, .offset = scaled(program, offset) });
}

static void restore_rule(struct cfi_program *program, uint64_t reg)
{
	require(program, program->initial && reg <= MAX_REGISTER_NUMBER);
	if (program->initial && reg < CFI_MAX_REGISTERS)
		program->row->registers[reg] = program->initial->registers[reg];
}

static void remember_rules(struct cfi_program *program)
{
	require(program, program->initial && program->remembered_count < MAX_REMEMBERED);
	if (!program->bytes.overrun)
		program->remembered[program->remembered_count++] = *program->row;
}

static void recall_rules(struct cfi_program *program)
{
	require(program, program->remembered_count);
	if (!program->bytes.overrun)
		*program->row = program->remembered[--program->remembered_count];
}

/* The instructions whose first operand is the register that they give a rule. */
static void change_register(struct cfi_program *program, uint8_t code)
{
	struct bytes *bytes = &program->bytes;
	uint64_t reg = bytes_varint(bytes);

	if (code == DW_CFA_offset_extended)
		set_saved(program, reg, bytes_varint(bytes));
	else if (code == DW_CFA_offset_extended_sf)
		set_saved(program, reg, bytes_signed_varint(bytes));
	else if (code == DW_CFA_restore_extended)
		restore_rule(program, reg);
	else if (code == DW_CFA_undefined)
		set_rule(program, reg, (struct cfi_rule){ .kind = CFI_UNDEFINED });
	else
		require(program, false);
}

static void change_rules(struct cfi_program *program, uint8_t code)
{
	struct cfi_rule *cfa = &program->row->cfa;
	struct bytes *bytes = &program->bytes;

	switch (code) {
	case DW_CFA_offset ... DW_CFA_offset + OPERAND_MASK:
		set_saved(program, code & OPERAND_MASK, bytes_varint(bytes));
		break;
	case DW_CFA_restore ... DW_CFA_restore + OPERAND_MASK:
		restore_rule(program, code & OPERAND_MASK);
		break;
	case DW_CFA_def_cfa:
		cfa->kind = CFI_REGISTER_PLUS;
		cfa->reg = take_general_register(program);
		cfa->offset = (int64_t)bytes_varint(bytes);
		break;
	case DW_CFA_def_cfa_register:
		cfa->reg = take_general_register(program);
		break;
	case DW_CFA_def_cfa_offset:
		cfa->offset = (int64_t)bytes_varint(bytes);
		break;
	case DW_CFA_remember_state:
		remember_rules(program);
		break;
	case DW_CFA_restore_state:
		recall_rules(program);
		break;
	case DW_CFA_GNU_args_size:
		bytes_varint(bytes);
		break;
	case DW_CFA_AARCH64_negate_ra_state: /* the unwinder strips every return address */
		require(program, program->machine == EM_AARCH64);
		break;
	case DW_CFA_nop:
		break;
	default:
		change_register(program, code);
	}
}

/* Runs up to the next step through the code, and gives its size. False at the end. */
static bool run_to_step(struct cfi_program *program, uint64_t *size)
{
	struct bytes *bytes = &program->bytes;

	while (bytes_left(bytes) && !bytes->overrun) {
		uint8_t code = bytes_u8(bytes);

		if ((code & ~OPERAND_MASK) == DW_CFA_advance_loc) {
			*size = code & OPERAND_MASK;
		} else if (code == DW_CFA_advance_loc1) {
			*size = bytes_u8(bytes);
		} else if (code == DW_CFA_advance_loc2) {
			*size = bytes_u16(bytes);
		} else if (code == DW_CFA_advance_loc4) {
			*size = bytes_u32(bytes);
		} else {
			change_rules(program, code);
			continue;
		}
		*size *= program->common->code_factor;
		return true;
	}
	return false;
}

bool cfi_program_run(const struct eh_function *function, unsigned int machine, uint64_t address,
		     struct cfi_row *row)
{
	const struct eh_common *common = function->common;
	struct cfi_row initial, remembered[MAX_REMEMBERED];
	struct cfi_program program = { common->instructions, common, machine, row,
				       .remembered = remembered };
	uint64_t start = function->start, end = function->end, step;

	/* In any other column, a return address without a rule would be undefined. */
	if (!common->is_ordinary ||
	    common->return_register !=
		    (machine == EM_AARCH64 ? ARM64_RETURN_COLUMN : X86_64_RETURN_COLUMN))
		return false;
	*row = (struct cfi_row){ .table = CFI_EH_FRAME,
				 .return_register = common->return_register };
	if (run_to_step(&program, &step) || program.bytes.overrun ||
	    row->cfa.kind != CFI_REGISTER_PLUS)
		return false;
	initial = *row;
	program.initial = &initial;
	program.bytes = function->instructions;
	for (; run_to_step(&program, &step); start += step) {
		if (step > address - start) {
			end = start + MIN(step, end - start);
			break;
		}
	}
	row->start = start;
	row->end = end;
	return !program.bytes.overrun;
}
