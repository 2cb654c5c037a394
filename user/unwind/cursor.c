// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/cursor.h"

/* Signal frames and longjmp() lead anywhere, so junk in them could lead in circles. */
#define MAX_LEAPS 64

void cursor_init(struct cursor *cursor, const struct unwind_arch *arch, const struct raw_stack *raw)
{
	static const struct stack_piece nothing;

	cursor->arch = arch;
	cursor->raw = raw;
	cursor->piece = raw->piece_count ? raw->pieces : &nothing;
	cursor->place = (struct chain_place){ raw->chain.links, raw->chain.first };
	cursor->address_mask = ~(raw->pac_mask ? raw->pac_mask : arch->default_pac_mask);
	cursor->pc = raw->user_pc;
	cursor->is_return = false;
	cursor->known = raw->register_mask & (CFI_BIT(arch->register_count) - 1);
	memcpy(cursor->registers, raw->registers, sizeof(cursor->registers));
	if (!cursor_knows(cursor, arch->fp))
		cursor->registers[arch->fp] = 0;
	if (!cursor_knows(cursor, arch->sp))
		cursor->registers[arch->sp] = 0;
	cursor->has_lacked_register = cursor->has_lacked_local = false;
	cursor->leaps = 0;
}

static bool holds_word(const struct stack_piece *piece, uint64_t address)
{
	return piece->size >= 8 && address - piece->address <= piece->size - 8;
}

bool cursor_seek_link(struct cursor *cursor, uint64_t address)
{
	const struct frame_chain *chain = &cursor->raw->chain;
	struct chain_place *place = &cursor->place;

	if (!chain->count)
		return false;
	while (place->link != chain->links && place->at - link_step(place->link[-1]) >= address)
		place->at -= link_step(*--place->link);
	while (place->at < address && place->link != chain->links + chain->count - 1)
		place->at += link_step(*place->link++);
	return place->at >= address;
}

static bool is_left_out(const struct frame_chain *chain, uint64_t address)
{
	uint64_t step = chain->count ? link_step(chain->links[chain->count - 1]) : 0;

	return chain->count && address >= chain->first && (!step || address < chain->last + step);
}

static bool read_link(struct cursor *cursor, uint64_t address, uint64_t *word)
{
	const struct frame_chain *chain = &cursor->raw->chain;
	bool is_near = cursor_seek_link(cursor, address - 8);

	if (is_near && address == cursor->place.at) {
		*word = chain_frame_pointer(cursor->place);
	} else if (is_near && address == cursor->place.at + 8) {
		*word = link_caller(*cursor->place.link);
	} else {
		cursor->has_lacked_local |= is_left_out(chain, address);
		return false;
	}
	return true;
}

bool cursor_read(struct cursor *cursor, uint64_t address, uint64_t *word)
{
	const struct raw_stack *raw = cursor->raw;
	const struct stack_piece *piece = cursor->piece;

	/* Pieces usually ascend, so the search starts with the next one. */
	for (uint32_t tried = 1; !holds_word(piece, address); tried++) {
		if (tried >= raw->piece_count)
			return read_link(cursor, address, word);
		if (++piece == raw->pieces + raw->piece_count)
			piece = raw->pieces;
	}
	cursor->piece = piece;
	*word = word_load(piece->data + (address - piece->address));
	return true;
}

enum stack_end cursor_missing(const struct cursor *cursor)
{
	if (cursor->raw->shed)
		return END_SHED;
	if (cursor->raw->out_of_time)
		return END_TIME_LIMIT;
	return cursor->raw->hit_limit ? END_STACK_LIMIT : END_STACK_MISSING;
}

/*
 * In an epilogue, x86 CFI goes on naming the slots of registers that have been popped. They are
 * below the stack pointer, where a copy may not reach.
 */
static bool was_popped(const struct cursor *cursor, uint64_t slot)
{
	return slot < cursor->registers[cursor->arch->sp];
}

static uint64_t find_callers_fp(struct cursor *cursor, const struct rule *rule, uint64_t cfa)
{
	uint64_t slot = cfa + (uint64_t)rule->fp_offset;
	uint64_t fp = cursor->registers[cursor->arch->fp];

	if (rule->fp_offset == NOWHERE)
		return 0;
	if (rule->fp_offset == IN_REGISTER || cursor_read(cursor, slot, &fp))
		return fp;
	return was_popped(cursor, slot) ? fp : 0;
}

enum stack_end cursor_find_caller(struct cursor *cursor, const struct rule *rule,
				  struct caller_state *caller)
{
	const struct unwind_arch *arch = cursor->arch;
	unsigned int base = rule->kind == RULE_SP ? arch->sp : arch->fp;
	uint64_t sp = cursor->registers[arch->sp];
	uint64_t cfa = cursor->registers[base] + (uint64_t)rule->cfa_offset;

	if (!cursor_knows(cursor, base) || cfa < sp)
		return END_BAD_FRAME;
	if (rule->return_offset == IN_REGISTER) {
		if (cursor->is_return || !cursor_knows(cursor, arch->return_register))
			return END_BAD_CFI;
		caller->pc = cursor->registers[arch->return_register];
	} else if (cfa == sp) {
		return END_BAD_FRAME;
	} else if (!cursor_read(cursor, cfa + (uint64_t)rule->return_offset, &caller->pc)) {
		return cursor_missing(cursor);
	}
	caller->pc &= cursor->address_mask;
	caller->sp = cfa;
	caller->fp = find_callers_fp(cursor, rule, cfa);
	caller->sp_is_lower_bound = false;
	return STEP_TAKEN;
}

void cursor_move(struct cursor *cursor, const struct caller_state *caller)
{
	const struct unwind_arch *arch = cursor->arch;

	cursor->pc = caller->pc;
	cursor->is_return = true;
	cursor->registers[arch->sp] = caller->sp;
	cursor->registers[arch->fp] = caller->fp;
	cursor->known = CFI_BIT(arch->fp) | (caller->sp_is_lower_bound ? 0 : CFI_BIT(arch->sp));
}

static bool read_for_cfi(void *cursor, uint64_t address, uint64_t *word)
{
	return cursor_read(cursor, address, word);
}

static enum cfi_result recover(struct cursor *cursor, const struct cfi_row *row,
			       const struct cfi_context *context, unsigned int reg, uint64_t *value)
{
	const struct cfi_rule *rule = &row->registers[reg];
	bool is_callee_saved = cursor->arch->callee_saved & CFI_BIT(reg);

	/* libdw 0.188 calls x86-64's rbx undefined in a frame that leaves it alone. */
	if (rule->kind != CFI_UNCHANGED && rule->kind != CFI_UNDEFINED) {
		enum cfi_result result = cfi_evaluate(rule, context, value);

		if (result != CFI_NEEDS_MEMORY || !is_callee_saved ||
		    rule->kind != CFI_SAVED_AT_CFA ||
		    !was_popped(cursor, context->cfa + (uint64_t)rule->offset))
			return result;
	} else if (reg == cursor->arch->sp) {
		*value = context->cfa;
		return CFI_OK;
	} else if (reg == row->return_register && cursor->is_return) {
		return CFI_INVALID;
	}
	/* Keep scratch registers too: CFI that reads one after a call knows that it survived. */
	*value = cursor->registers[reg];
	return cursor_knows(cursor, reg) ? CFI_OK : CFI_NEEDS_REGISTER;
}

static enum stack_end explain(struct cursor *cursor, enum cfi_result result)
{
	if (result == CFI_NEEDS_MEMORY)
		return cursor_missing(cursor);
	cursor->has_lacked_register = result == CFI_NEEDS_REGISTER;
	return END_BAD_CFI;
}

enum stack_end cursor_step_row(struct cursor *cursor, const struct cfi_row *row)
{
	const struct unwind_arch *arch = cursor->arch;
	struct cfi_context context = { cursor->registers, cursor->known, 0, read_for_cfi, cursor };
	uint64_t registers[CFI_MAX_REGISTERS] = { 0 };
	uint64_t known = 0, pc = 0;
	enum cfi_result result;

	/* On x86-64 the return register is the PC, which the PLT's CFA expression reads. */
	if (!arch->has_link_register) {
		cursor->registers[arch->return_register] = cursor->pc;
		context.known |= CFI_BIT(arch->return_register);
	}
	result = cfi_evaluate(&row->cfa, &context, &context.cfa);
	if (result == CFI_OK)
		result = recover(cursor, row, &context, row->return_register, &pc);
	if (result != CFI_OK)
		return explain(cursor, result);
	for (unsigned int reg = 0; reg < arch->register_count; reg++) {
		if (recover(cursor, row, &context, reg, &registers[reg]) == CFI_OK)
			known |= CFI_BIT(reg);
		else
			registers[reg] = 0;
	}
	if ((registers[arch->sp] <= cursor->registers[arch->sp] ||
	     row->registers[row->return_register].kind != CFI_SAVED_AT_CFA) &&
	    ++cursor->leaps > MAX_LEAPS)
		return END_BAD_FRAME;
	memcpy(cursor->registers, registers, sizeof(registers));
	cursor->known = known;
	cursor->pc = pc & cursor->address_mask;
	cursor->is_return = !row->is_signal_frame;
	return STEP_TAKEN;
}

void cursor_find_catcher(struct cursor *cursor)
{
	const struct unwind_arch *arch = cursor->arch;
	uint64_t word;

	if (arch->has_link_register) {
		cursor->registers[arch->sp] = cursor->registers[arch->fp];
		cursor->known &= ~CFI_BIT(arch->sp);
		return;
	}
	for (uint64_t at = cursor->registers[arch->sp]; cursor_read(cursor, at, &word); at += 8) {
		if (word == cursor->pc) {
			cursor->registers[arch->sp] = at + 8;
			return;
		}
	}
}

enum stack_end cursor_step_signal(struct cursor *cursor)
{
	const struct unwind_arch *arch = cursor->arch;
	uint64_t frame = cursor->registers[arch->sp];
	uint64_t registers[CFI_MAX_REGISTERS] = { 0 };
	uint64_t pc;

	if (!cursor_knows(cursor, arch->sp) || ++cursor->leaps > MAX_LEAPS)
		return END_BAD_FRAME;
	for (unsigned int reg = 0; reg < arch->register_count; reg++) {
		if (!cursor_read(cursor, frame + arch->signal.registers[reg], &registers[reg]))
			return cursor_missing(cursor);
	}
	if (!cursor_read(cursor, frame + arch->signal.pc, &pc))
		return cursor_missing(cursor);
	memcpy(cursor->registers, registers, sizeof(registers));
	cursor->known = CFI_BIT(arch->register_count) - 1;
	cursor->pc = pc;
	cursor->is_return = false;
	return STEP_TAKEN;
}
