// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/walk.h"

#include "unwind/fallback.h"

/*
 * The hot loop: steps whose address, rule and memory are all at hand. It stops before any other
 * frame and leaves that one to take_any_step().
 */
static __attribute__((noinline)) void take_plain_steps(struct walk *walk)
{
	struct cursor *cursor = &walk->cursor;
	struct rule_cache *cache = walk->cache;
	const struct stack_piece *piece = cursor->piece;
	const uint64_t last_word = piece->size - 8, address_mask = cursor->address_mask;
	const uint8_t *memory = piece->data;
	const uint64_t base = piece->address;
	uint32_t is_return = cursor->is_return;
	uint32_t *out = walk->next_frame;
	uint64_t pc = cursor->pc, fp = cursor->registers[cursor->arch->fp];
	uint64_t sp = cursor->registers[cursor->arch->sp] - base; /* like cfa, within the piece */
	struct cache_window window;

	if (piece->size < 8 || !cursor_knows(cursor, cursor->arch->sp))
		return;
	window = *cache_window(cache, walk->process, pc - is_return);
	for (; out != walk->frames_end; is_return = 1) {
		const struct cache_slot *slot;
		uint64_t cfa;

		if (unlikely(pc - is_return - window.start >= window.size))
			window = *cache_window(cache, walk->process, pc - is_return);
		slot = cache_slot(cache, pc - window.bias);
		if (unlikely(slot->offset != pc - window.bias ||
			     slot->tag != window.tag + is_return))
			break;
		if (likely(slot->plain_kind == RULE_SP))
			cfa = sp + (uint64_t)slot->cfa_offset;
		else if (slot->plain_kind == RULE_FP)
			cfa = fp - base + (uint64_t)slot->cfa_offset;
		else
			break;
		if (unlikely(cfa <= sp || cfa + (uint64_t)slot->return_offset > last_word))
			break;
		if (slot->fp_offset != IN_REGISTER) {
			if (unlikely(cfa + (uint64_t)slot->fp_offset > last_word))
				break;
			fp = word_load(memory + (cfa + (uint64_t)slot->fp_offset));
		}
		pc = word_load(memory + (cfa + (uint64_t)slot->return_offset)) & address_mask;
		sp = cfa;
		*out++ = slot->frame;
	}
	if (out == walk->next_frame)
		return;
	walk->next_frame = out;
	walk_note_method(walk, METHOD_EH_FRAME);
	cursor_move(cursor, &(struct caller){ .pc = pc, .sp = base + sp, .fp = fp });
}

static enum stack_end step_by_row(struct walk *walk, uint32_t frame)
{
	const struct cfi_row *row = cache_row(walk->cache, frame);

	return row ? cursor_step_row(&walk->cursor, row) : END_BAD_CFI;
}

static enum stack_end step_by_cfi(struct walk *walk, uint32_t frame, const struct rule *rule)
{
	struct caller caller;
	enum stack_end end;

	if (rule->kind == RULE_ROW || walk->restores_all_registers)
		return step_by_row(walk, frame);
	end = cursor_find_caller(&walk->cursor, rule, &caller);
	if (end == STEP_TAKEN)
		cursor_move(&walk->cursor, &caller);
	return end;
}

static enum stack_end leave_frame(struct walk *walk, uint32_t frame, const struct rule *rule)
{
	struct cursor *cursor = &walk->cursor;
	const struct unwind_arch *arch = cursor->arch;
	enum stack_end end;

	if (rule->kind == RULE_OUTERMOST || (rule->may_follow_clone && cursor_knows(cursor, 0) &&
					     arch->is_new_thread(cursor->registers)))
		return END_COMPLETE;
	if (rule->kind == RULE_BAD_CFI)
		return END_BAD_CFI;
	if (rule->is_inferred || rule->kind == RULE_NO_CFI || rule->kind == RULE_NO_BINARY ||
	    (rule->kind == RULE_SP && !cursor_knows(cursor, arch->sp)))
		return fallback_step(walk, frame, rule);
	if (rule->kind == RULE_SIGNAL)
		end = cursor_step_signal(cursor);
	else
		end = step_by_cfi(walk, frame, rule);
	if (end == STEP_TAKEN)
		walk_note_method(walk, rule->method);
	return end;
}

static enum stack_end take_any_step(struct walk *walk)
{
	const struct cursor *cursor = &walk->cursor;
	uint32_t frame = cache_frame(walk->cache, walk->process, cursor->pc, cursor->is_return);
	struct rule rule;

	if (!frame)
		return cursor->is_return ? END_BAD_FRAME : END_NO_MAPPING;
	if (walk->next_frame == walk->frames_end)
		return END_DEPTH_LIMIT;
	/* A copy, since the step may grow the cache. */
	rule = *cache_rule(walk->cache, frame);
	if (rule.is_plain)
		cache_keep_plain(walk->cache, &rule);
	*walk->next_frame++ = rule.frame;
	return leave_frame(walk, frame, &rule);
}

static enum stack_end walk_once(struct walk *walk, const struct raw_stack *raw)
{
	enum stack_end end;

	walk->last_method = walk->worst_method = METHOD_NONE;
	cursor_init(&walk->cursor, walk->cache->decoder.arch, raw);
	do {
		if (!walk->restores_all_registers)
			take_plain_steps(walk);
		end = take_any_step(walk);
	} while (end == STEP_TAKEN);
	return end;
}

enum stack_end walk_stack(struct walk *walk, const struct raw_stack *raw)
{
	uint32_t *first_frame = walk->next_frame;
	enum stack_end end;

	walk->restores_all_registers = false;
	for (;;) {
		end = walk_once(walk, raw);
		if (likely(end == END_COMPLETE) || walk->next_frame == first_frame)
			return end;
		/* Few rules need more than sp and fp. The loader's lazy binding is one: it uses rbx. */
		if (walk->cursor.has_lacked_register && !walk->restores_all_registers)
			walk->restores_all_registers = true;
		else if (end != END_BAD_FRAME ||
			 !cache_mend_rule(walk->cache, walk->next_frame[-1]))
			return end;
		walk->next_frame = first_frame;
	}
}
