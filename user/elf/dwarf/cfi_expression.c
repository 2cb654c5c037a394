// SPDX-License-Identifier: GPL-2.0-or-later
/* Evaluates CFI rules, with the stack machine for the DWARF expressions that CFI may hold. */
#include "elf/dwarf/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define MAX_DEPTH 32
#define MAX_STEPS 1024 /* Expressions can loop. */

struct evaluator {
	const struct cfi_context *context;
	const Dwarf_Op *ops;
	size_t count;
	size_t next;
	uint64_t stack[MAX_DEPTH];
	unsigned int depth;
	enum cfi_result result; /* The first failure. */
};

static uint64_t stop(struct evaluator *evaluator, enum cfi_result why)
{
	if (evaluator->result == CFI_OK)
		evaluator->result = why;
	return 0;
}

static void push(struct evaluator *evaluator, uint64_t value)
{
	if (evaluator->depth == MAX_DEPTH)
		stop(evaluator, CFI_INVALID);
	else
		evaluator->stack[evaluator->depth++] = value;
}

static uint64_t pop(struct evaluator *evaluator)
{
	return evaluator->depth ? evaluator->stack[--evaluator->depth] :
				  stop(evaluator, CFI_INVALID);
}

static uint64_t peek(struct evaluator *evaluator, uint64_t below)
{
	if (below >= evaluator->depth)
		return stop(evaluator, CFI_INVALID);
	return evaluator->stack[evaluator->depth - 1 - below];
}

/* Moves the top entry under the @count - 1 below it. */
static void rotate(struct evaluator *evaluator, unsigned int count)
{
	uint64_t entries[3];

	for (unsigned int i = 0; i < count; i++)
		entries[i] = pop(evaluator);
	push(evaluator, entries[0]);
	while (--count)
		push(evaluator, entries[count]);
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

static void push_register(struct evaluator *evaluator, uint64_t reg, uint64_t offset)
{
	uint64_t value = 0;

	stop(evaluator, read_register(evaluator->context, reg, offset, &value));
	push(evaluator, value);
}

static void dereference(struct evaluator *evaluator, uint64_t size)
{
	uint64_t value = 0;

	stop(evaluator, read_memory(evaluator->context, pop(evaluator), &value));
	push(evaluator, size < 8 ? value & ((UINT64_C(1) << (8 * size)) - 1) : value);
}

static void jump(struct evaluator *evaluator, const Dwarf_Op *op)
{
	uint64_t target = op->offset + 3 + (uint64_t)(int16_t)op->number;
	size_t index = evaluator->next;

	/* Compare as signed: the operation that libdw puts first, to push the CFA, has offset -1. */
	while (index > 0 && (int64_t)evaluator->ops[index - 1].offset >= (int64_t)target)
		index--;
	while (index < evaluator->count && (int64_t)evaluator->ops[index].offset < (int64_t)target)
		index++;
	evaluator->next = index;
}

static uint64_t combine(struct evaluator *evaluator, uint8_t atom)
{
	uint64_t right = pop(evaluator);
	uint64_t left = pop(evaluator);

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
			       stop(evaluator, CFI_INVALID);
	case DW_OP_mod:
		return right ? left % right : stop(evaluator, CFI_INVALID);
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
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_lt:
		return (int64_t)left < (int64_t)right;
	case DW_OP_le:
		return (int64_t)left <= (int64_t)right;
	case DW_OP_gt:
		return (int64_t)left > (int64_t)right;
	case DW_OP_ge:
		return (int64_t)left >= (int64_t)right;
	default:
		return stop(evaluator, CFI_INVALID);
	}
}

/* The result of an operation that pushes one value. */
static uint64_t compute(struct evaluator *evaluator, const Dwarf_Op *op)
{
	uint64_t value;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return op->atom - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_consts:
		return op->number;
	case DW_OP_call_frame_cfa:
		return evaluator->context->cfa;
	case DW_OP_dup:
		return peek(evaluator, 0);
	case DW_OP_over:
		return peek(evaluator, 1);
	case DW_OP_pick:
		return peek(evaluator, op->number);
	case DW_OP_plus_uconst:
		return pop(evaluator) + op->number;
	case DW_OP_neg:
		return -pop(evaluator);
	case DW_OP_not:
		return ~pop(evaluator);
	case DW_OP_abs:
		value = pop(evaluator);
		return (int64_t)value < 0 ? -value : value;
	default:
		return combine(evaluator, op->atom);
	}
}

static void execute(struct evaluator *evaluator, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_nop:
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(evaluator, op->atom - DW_OP_breg0, op->number);
		break;
	case DW_OP_bregx:
		push_register(evaluator, op->number, op->number2);
		break;
	case DW_OP_deref:
	case DW_OP_deref_size:
		dereference(evaluator, op->atom == DW_OP_deref ? 8 : op->number);
		break;
	case DW_OP_drop:
		pop(evaluator);
		break;
	case DW_OP_swap:
	case DW_OP_rot:
		rotate(evaluator, op->atom == DW_OP_swap ? 2 : 3);
		break;
	case DW_OP_bra:
	case DW_OP_skip:
		if (op->atom == DW_OP_skip || pop(evaluator))
			jump(evaluator, op);
		break;
	default:
		push(evaluator, compute(evaluator, op));
	}
}

static enum cfi_result run(const struct cfi_rule *rule, const struct cfi_context *context,
			   uint64_t *value)
{
	struct evaluator evaluator = {
		.context = context,
		.ops = (const Dwarf_Op *)rule->expression,
		.count = rule->expression_length,
	};

	for (int steps = 0; evaluator.next < evaluator.count && evaluator.result == CFI_OK;
	     steps++) {
		if (steps == MAX_STEPS)
			return CFI_INVALID;
		execute(&evaluator, &evaluator.ops[evaluator.next++]);
	}
	*value = pop(&evaluator);
	return evaluator.result;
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
	case CFI_SAVED_AT_REGISTER:
		result = read_register(context, rule->reg, (uint64_t)rule->offset, value);
		return result == CFI_OK ? read_memory(context, *value, value) : result;
	case CFI_LOST:
		return CFI_NEEDS_REGISTER;
	case CFI_SAVED_AT_EXPRESSION:
		result = run(rule, context, value);
		return result == CFI_OK ? read_memory(context, *value, value) : result;
	case CFI_EXPRESSION:
		return run(rule, context, value);
	default:
		return CFI_INVALID;
	}
}
