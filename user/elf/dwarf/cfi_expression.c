// SPDX-License-Identifier: GPL-2.0-or-later
/* Evaluates CFI rules, with the stack machine for the DWARF expressions that CFI may hold. */
#include "elf/dwarf/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define MAX_DEPTH 32
#define MAX_STEPS 1024 /* Expressions can loop. */

struct machine {
	const struct cfi_context *context;
	const Dwarf_Op *ops;
	size_t count;
	size_t next;
	uint64_t stack[MAX_DEPTH];
	unsigned int depth;
	enum cfi_result result; /* The first failure. */
};

static uint64_t stop(struct machine *machine, enum cfi_result why)
{
	if (machine->result == CFI_OK)
		machine->result = why;
	return 0;
}

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth == MAX_DEPTH)
		stop(machine, CFI_INVALID);
	else
		machine->stack[machine->depth++] = value;
}

static uint64_t pop(struct machine *machine)
{
	return machine->depth ? machine->stack[--machine->depth] : stop(machine, CFI_INVALID);
}

static uint64_t peek(struct machine *machine, uint64_t below)
{
	if (below >= machine->depth)
		return stop(machine, CFI_INVALID);
	return machine->stack[machine->depth - 1 - below];
}

/* Moves the top entry under the @count - 1 below it. */
static void rotate(struct machine *machine, unsigned int count)
{
	uint64_t entries[3];

	for (unsigned int i = 0; i < count; i++)
		entries[i] = pop(machine);
	push(machine, entries[0]);
	while (--count)
		push(machine, entries[count]);
}

static enum cfi_result read_register(const struct cfi_context *context, uint64_t reg,
				     uint64_t offset, uint64_t *value)
{
	if (reg >= CFI_MAX_REGISTERS || !(context->known & CFI_BIT(reg)))
		return CFI_NEEDS_REGISTER;
	*value = context->registers[reg] + offset;
	return CFI_OK;
}

static enum cfi_result read_memory(const struct cfi_context *context, uint64_t address,
				   uint64_t *value)
{
	return context->read(context->memory, address, value) ? CFI_OK : CFI_NEEDS_MEMORY;
}

static void push_register(struct machine *machine, uint64_t reg, uint64_t offset)
{
	uint64_t value = 0;

	stop(machine, read_register(machine->context, reg, offset, &value));
	push(machine, value);
}

static void dereference(struct machine *machine, uint64_t size)
{
	uint64_t value = 0;

	stop(machine, read_memory(machine->context, pop(machine), &value));
	push(machine, size < 8 ? value & ((UINT64_C(1) << (8 * size)) - 1) : value);
}

static void jump(struct machine *machine, const Dwarf_Op *op)
{
	uint64_t target = op->offset + 3 + (uint64_t)(int16_t)op->number;
	size_t index = machine->next;

	/* libdw's own first operation, which pushes the CFA, has no true offset. */
	while (index > 0 && (int64_t)machine->ops[index - 1].offset >= (int64_t)target)
		index--;
	while (index < machine->count && (int64_t)machine->ops[index].offset < (int64_t)target)
		index++;
	machine->next = index;
}

static uint64_t compare(struct machine *machine, uint8_t atom, int64_t left, int64_t right)
{
	switch (atom) {
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_lt:
		return left < right;
	case DW_OP_le:
		return left <= right;
	case DW_OP_gt:
		return left > right;
	case DW_OP_ge:
		return left >= right;
	default:
		return stop(machine, CFI_INVALID);
	}
}

static uint64_t combine(struct machine *machine, uint8_t atom)
{
	uint64_t right = pop(machine);
	uint64_t left = pop(machine);

	switch (atom) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_div:
		if (right == UINT64_MAX)
			return -left;
		return right ? (uint64_t)((int64_t)left / (int64_t)right) :
			       stop(machine, CFI_INVALID);
	case DW_OP_mod:
		return right ? left % right : stop(machine, CFI_INVALID);
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_shra:
		return (uint64_t)((int64_t)left >> (right < 64 ? right : 63));
	default:
		return compare(machine, atom, (int64_t)left, (int64_t)right);
	}
}

/* The result of an operation that pushes one value. */
static uint64_t compute(struct machine *machine, const Dwarf_Op *op)
{
	uint64_t value;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return op->atom - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_consts:
		return op->number;
	case DW_OP_call_frame_cfa:
		return machine->context->cfa;
	case DW_OP_dup:
		return peek(machine, 0);
	case DW_OP_over:
		return peek(machine, 1);
	case DW_OP_pick:
		return peek(machine, op->number);
	case DW_OP_plus_uconst:
		return pop(machine) + op->number;
	case DW_OP_neg:
		return -pop(machine);
	case DW_OP_not:
		return ~pop(machine);
	case DW_OP_abs:
		value = pop(machine);
		return (int64_t)value < 0 ? -value : value;
	default:
		return combine(machine, op->atom);
	}
}

static void execute(struct machine *machine, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_nop:
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(machine, op->atom - DW_OP_breg0, op->number);
		break;
	case DW_OP_bregx:
		push_register(machine, op->number, op->number2);
		break;
	case DW_OP_deref:
	case DW_OP_deref_size:
		dereference(machine, op->atom == DW_OP_deref ? 8 : op->number);
		break;
	case DW_OP_drop:
		pop(machine);
		break;
	case DW_OP_swap:
	case DW_OP_rot:
		rotate(machine, op->atom == DW_OP_swap ? 2 : 3);
		break;
	case DW_OP_bra:
	case DW_OP_skip:
		if (op->atom == DW_OP_skip || pop(machine))
			jump(machine, op);
		break;
	default:
		push(machine, compute(machine, op));
	}
}

static enum cfi_result run(const struct cfi_rule *rule, const struct cfi_context *context,
			   uint64_t *value)
{
	struct machine machine = {
		.context = context,
		.ops = (const Dwarf_Op *)rule->expression,
		.count = rule->expression_length,
	};

	for (int steps = 0; machine.next < machine.count && machine.result == CFI_OK; steps++) {
		if (steps == MAX_STEPS)
			return CFI_INVALID;
		execute(&machine, &machine.ops[machine.next++]);
	}
	*value = pop(&machine);
	return machine.result;
}

enum cfi_result cfi_evaluate(const struct cfi_rule *rule, const struct cfi_context *context,
			     uint64_t *value)
{
	enum cfi_result result;

	switch (rule->kind) {
	case CFI_SAVED_AT_CFA:
		return read_memory(context, context->cfa + (uint64_t)rule->offset, value);
	case CFI_CFA_PLUS:
		*value = context->cfa + (uint64_t)rule->offset;
		return CFI_OK;
	case CFI_REGISTER_PLUS:
		return read_register(context, rule->reg, (uint64_t)rule->offset, value);
	case CFI_SAVED_AT_EXPRESSION:
		result = run(rule, context, value);
		return result == CFI_OK ? read_memory(context, *value, value) : result;
	case CFI_EXPRESSION:
		return run(rule, context, value);
	default:
		return CFI_INVALID;
	}
}
