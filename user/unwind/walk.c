// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/walk.h"

#include "unwind/fallback.h"

/*
 * The hot loop: steps whose address, rule and memory are all at hand. It stops before any other
 * frame and leaves that one to take_any_step().
 */
static void take_plain_steps(struct walk *walk)
{
	struct cursor *cursor = &walk->cursor;
	const struct stack_piece piece = *cursor->piece;
	const struct rule *rules = walk->cache->rules.items;
	const uint64_t last_word = piece.size - 8;
	struct caller at = { .pc = cursor->pc,
			     .sp = cursor->registers[cursor->arch->sp],
			     .fp = cursor->registers[cursor->arch->fp] };
	uint32_t tag = cache_tag(walk->process, cursor->is_return);
	uint32_t *out = walk->next_frame;

	if (piece.size < 8 || !cursor_knows(cursor, cursor->arch->sp))
		return;
	for (; out != walk->frames_end; tag |= 1) {
		const struct cache_slot *slot = cache_slot(walk->cache, at.pc);
		const struct rule *rule = &rules[slot->frame];
		uint64_t cfa = (rule->kind == RULE_SP ? at.sp : at.fp) + (uint64_t)rule->cfa_offset;
		uint64_t return_at = cfa - piece.address + (uint64_t)rule->return_offset;
		uint64_t fp_at = cfa - piece.address + (uint64_t)rule->fp_offset;

		if (unlikely(slot->address != at.pc || slot->tag != tag || !rule->is_plain ||
			     cfa <= at.sp || return_at > last_word))
			break;
		if (rule->fp_offset != IN_REGISTER) {
			if (unlikely(fp_at > last_word))
				break;
			at.fp = word_load(piece.data + fp_at);
		}
		at.pc = word_load(piece.data + return_at) & cursor->address_mask;
		at.sp = cfa;
		*out++ = slot->frame;
	}
	if (out == walk->next_frame)
		return;
	walk->next_frame = out;
	walk_note_method(walk, METHOD_EH_FRAME);
	cursor_move(cursor, &at);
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
	end = walk_once(walk, raw);
	if (likely(!walk->cursor.has_lacked_register))
		return end;
	/* Few rules need more than sp and fp. The loader's lazy binding is one: it uses rbx. */
	walk->restores_all_registers = true;
	walk->next_frame = first_frame;
	return walk_once(walk, raw);
}
