// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/dwarf/cfi_program.h"

#include <dwarf.h>

#define X86_64_RETURN_COLUMN 16
#define ARM64_RETURN_COLUMN 30
#define MAX_REGISTER_NUMBER 127
#define MAX_REMEMBERED 4

/* Three instructions keep an operand in their own low bits. */
#define OPERAND_MASK 0x3f

/* A row, in a form that is quick to copy. A register in neither mask is unchanged. */
struct plain_row {
	uint64_t saved;
	uint64_t undefined;
	int64_t cfa_offset;
	uint64_t cfa_register;
	int16_t offsets[CFI_MAX_REGISTERS]; /* from the CFA, of those that are saved */
};

/* The functions that take one are inline, so that it can stay in registers. */
struct cfi_program {
	struct bytes bytes; /* overrun also once an instruction is left to libdw */
	const struct eh_common *common;
	unsigned int machine;
	struct plain_row *row;
	const struct plain_row *initial; /* what the common entry built; NULL while it does */
	struct plain_row *remembered;
	size_t remembered_count;
	bool has_restored;
};

static in_line bool require(struct cfi_program *program, bool condition)
{
	if (unlikely(!condition))
		bytes_take(&program->bytes, UINT64_MAX);
	return condition;
}

/* Vector registers have rules too, which unwinding never needs. */
static in_line bool is_general(struct cfi_program *program, uint64_t reg)
{
	require(program, reg <= MAX_REGISTER_NUMBER);
	return reg < CFI_MAX_REGISTERS;
}

static in_line void set_saved(struct cfi_program *program, uint64_t reg, uint64_t units)
{
	int64_t offset = (int64_t)(units * (uint64_t)program->common->data_factor);

	if (!is_general(program, reg) || !require(program, offset == (int16_t)offset))
		return;
	program->row->saved |= CFI_BIT(reg);
	program->row->offsets[reg] = (int16_t)offset;
}

static in_line void set_undefined(struct cfi_program *program, uint64_t reg)
{
	if (!is_general(program, reg))
		return;
	program->row->saved &= ~CFI_BIT(reg);
	program->row->undefined |= CFI_BIT(reg);
}

static in_line void restore_rule(struct cfi_program *program, uint64_t reg)
{
	const struct plain_row *initial = program->initial;
	struct plain_row *row = program->row;

	if (!require(program, initial) || !is_general(program, reg))
		return;
	row->saved ^= (row->saved ^ initial->saved) & CFI_BIT(reg);
	row->undefined ^= (row->undefined ^ initial->undefined) & CFI_BIT(reg);
	row->offsets[reg] = initial->offsets[reg];
}

/* Any instruction but the commonest, and steps. */
static in_line void change_rules(struct cfi_program *program, uint8_t code)
{
	struct plain_row *row = program->row;
	struct bytes *bytes = &program->bytes;
	uint64_t reg;

	switch (code) {
	case DW_CFA_def_cfa:
		row->cfa_register = bytes_varint(bytes);
		row->cfa_offset = (int64_t)bytes_varint(bytes);
		break;
	case DW_CFA_def_cfa_register:
		row->cfa_register = bytes_varint(bytes);
		break;
	case DW_CFA_remember_state:
		if (require(program,
			    program->initial && program->remembered_count < MAX_REMEMBERED))
			program->remembered[program->remembered_count++] = *row;
		break;
	case DW_CFA_restore_state:
		program->has_restored = true;
		if (require(program, program->remembered_count))
			*row = program->remembered[--program->remembered_count];
		break;
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		reg = bytes_varint(bytes);
		set_saved(program, reg,
			  code == DW_CFA_offset_extended ? bytes_varint(bytes) :
							   (uint64_t)bytes_signed_varint(bytes));
		break;
	case DW_CFA_restore_extended:
		restore_rule(program, bytes_varint(bytes));
		break;
	case DW_CFA_undefined:
		set_undefined(program, bytes_varint(bytes));
		break;
	case DW_CFA_GNU_args_size:
		bytes_varint(bytes);
		break;
	case DW_CFA_AARCH64_negate_ra_state: /* the unwinder strips every return address */
		require(program, program->machine == EM_AARCH64);
		break;
	default:
		require(program, code == DW_CFA_nop);
	}
}

/* Runs up to the next step through the code, and gives its size in units. False at the end. */
static in_line bool run_to_step(struct cfi_program *program, uint64_t *units)
{
	struct bytes *bytes = &program->bytes;

	while (bytes_left(bytes)) {
		uint8_t code = *bytes->at++, kind = code & ~OPERAND_MASK;

		if (kind == DW_CFA_advance_loc) {
			*units = code & OPERAND_MASK;
			return true;
		} else if (code == DW_CFA_def_cfa_offset) {
			program->row->cfa_offset = (int64_t)bytes_varint(bytes);
		} else if (kind == DW_CFA_offset) {
			set_saved(program, code & OPERAND_MASK, bytes_varint(bytes));
		} else if (kind == DW_CFA_restore) {
			restore_rule(program, code & OPERAND_MASK);
		} else if (code >= DW_CFA_advance_loc1 && code <= DW_CFA_advance_loc4) {
			*units = code == DW_CFA_advance_loc1 ? bytes_u8(bytes) :
				 code == DW_CFA_advance_loc2 ? bytes_u16(bytes) :
							       bytes_u32(bytes);
			return true;
		} else {
			change_rules(program, code);
		}
	}
	return false;
}

static void spell_out(const struct plain_row *plain, struct cfi_row *row)
{
	row->cfa = (struct cfi_rule){ CFI_REGISTER_PLUS, plain->cfa_register,
				      .offset = plain->cfa_offset };
	for (uint64_t left = plain->saved | plain->undefined; left; left &= left - 1) {
		int reg = __builtin_ctzll(left);

		if (plain->saved & CFI_BIT(reg))
			row->registers[reg] = (struct cfi_rule){ CFI_SAVED_AT_CFA,
								 .offset = plain->offsets[reg] };
		else
			row->registers[reg].kind = CFI_UNDEFINED;
	}
	/* An outermost frame has no CFA, so it does not pass for a function's first row. */
	if (row->registers[row->return_register].kind == CFI_UNDEFINED)
		row->cfa.kind = CFI_UNDEFINED;
}

bool cfi_program_run(const struct eh_function *function, unsigned int machine, uint64_t address,
		     struct cfi_row *row)
{
	const struct eh_common *common = function->common;
	struct plain_row plain = { .cfa_register = CFI_MAX_REGISTERS };
	struct plain_row initial, remembered[MAX_REMEMBERED];
	struct cfi_program program = { common->instructions, common, machine, &plain,
				       .remembered = remembered };
	uint64_t start = function->start, end = function->end, step;

	/* In any other column, a return address without a rule would be undefined. */
	if (!common->is_ordinary ||
	    common->return_register !=
		    (machine == EM_AARCH64 ? ARM64_RETURN_COLUMN : X86_64_RETURN_COLUMN))
		return false;
	if (run_to_step(&program, &step) || program.bytes.overrun ||
	    plain.cfa_register >= CFI_MAX_REGISTERS)
		return false;
	initial = plain;
	program.initial = &initial;
	program.bytes = function->instructions;
	for (; run_to_step(&program, &step); start += step) {
		step *= common->code_factor;
		if (step > address - start) {
			end = start + MIN(step, end - start);
			break;
		}
	}
	if (program.bytes.overrun || plain.cfa_register >= CFI_MAX_REGISTERS)
		return false;
	*row = (struct cfi_row){ start, end, .follows_restore = program.has_restored,
				 .return_register = common->return_register };
	spell_out(&plain, row);
	return true;
}
