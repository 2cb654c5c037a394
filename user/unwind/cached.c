// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/walk.h"

#include "unwind/fallback.h"

/* The function that throws, the one that installs registers for it, and memcpy(). */
#define THROW_DEPTH 3

static void note_meeting(struct walk *walk)
{
	walk->callers = vec_last(&walk->trail->points)->stack;
	if (walk->trail->points.count > 1)
		walk_note_method(walk, METHOD_EH_FRAME);
}

/*
 * The hot loop: steps whose address, rule and memory are all at hand. It stops at the trail, or
 * before any other frame, which it leaves to take_any_step().
 */
static out_of_line void take_plain_steps(struct walk *walk)
{
	struct cursor *cursor = &walk->cursor;
	struct rule_cache *cache = walk->cache;
	const uint64_t base = cursor->piece->address, last_word = cursor->piece->size - 8;
	const uint8_t *memory = cursor->piece->data;
	uint32_t is_return = cursor->is_return;
	uint32_t *out = walk->next_frame;
	struct step *step = walk->next_step;
	uint64_t pc = cursor->pc, fp = cursor->registers[cursor->arch->fp];
	uint64_t sp = cursor->registers[cursor->arch->sp], trail_sp = trail_lowest_sp(walk->trail);
	struct cache_window window = *cache_window(cache, walk->process, pc - is_return);

	for (; out != walk->frames_end; is_return = 1) {
		const struct cache_slot *slot;
		uint64_t cfa, return_at, fp_at;

		if (unlikely(sp >= trail_sp) && is_return) {
			if (trail_meets(walk->trail, sp, pc, fp) &&
			    (size_t)(walk->frames_end - out) >= walk->trail->points.count) {
				note_meeting(walk);
				break;
			}
			trail_sp = trail_lowest_sp(walk->trail);
		}
		if (unlikely(pc - is_return - window.start >= window.size))
			window = *cache_window(cache, walk->process, pc - is_return);
		slot = cache_slot(cache, pc - window.bias);
		if (unlikely(slot->offset != pc - window.bias ||
			     slot->tag != window.tag + is_return))
			break;
		if (likely(slot->rule.kind == RULE_SP))
			cfa = sp + (uint64_t)slot->rule.cfa_offset;
		else if (slot->rule.kind == RULE_FP)
			cfa = fp + (uint64_t)slot->rule.cfa_offset;
		else
			break;
		return_at = cfa - base + (uint64_t)slot->rule.return_offset;
		if (unlikely(cfa <= sp || return_at > last_word))
			break;
		*step = (struct step){ sp, pc, fp, slot->rule };
		if (slot->rule.fp_offset != IN_REGISTER) {
			fp_at = cfa - base + (uint64_t)slot->rule.fp_offset;
			if (unlikely(fp_at > last_word))
				break;
			fp = word_load(memory + fp_at);
		}
		pc = word_load(memory + return_at) & cursor->address_mask;
		sp = cfa;
		*out++ = slot->frame;
		step++;
	}
	if (out == walk->next_frame)
		return;
	walk->next_frame = out;
	walk->next_step = step;
	walk_note_method(walk, METHOD_EH_FRAME);
	cursor_move(cursor, &(struct caller){ .pc = pc, .sp = sp, .fp = fp });
}

/* Of compiled code, only a function that throws saves the register that will hold the exception. */
static bool is_throwing(const struct cfi_row *row)
{
	return row && !row->is_signal_frame && row->registers[0].kind == CFI_SAVED_AT_CFA;
}

static bool is_in_throw(struct walk *walk, const uint32_t *frames)
{
	for (const uint32_t *at = frames; at < MIN(walk->next_frame, frames + THROW_DEPTH); at++) {
		if (*at < walk->cache->rules.count && is_throwing(cache_row(walk->cache, *at)))
			return true;
	}
	return false;
}

static enum stack_end step_by_row(struct walk *walk, uint32_t frame)
{
	const struct cfi_row *row = cache_row(walk->cache, frame);
	enum stack_end end = row ? cursor_step_row(&walk->cursor, row) : END_BAD_CFI;

	if (end == STEP_TAKEN && walk->seeks_catcher && is_throwing(row)) {
		walk->seeks_catcher = false;
		cursor_find_catcher(&walk->cursor);
	}
	return end;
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

static void note_step(struct walk *walk, const struct rule *rule)
{
	const struct cursor *cursor = &walk->cursor;
	struct step *step = walk->next_step++;

	*step = (struct step){ .sp = cursor->registers[cursor->arch->sp],
			       .pc = cursor->pc,
			       .fp = cursor->registers[cursor->arch->fp] };
	if ((rule->is_plain || rule->kind == RULE_OUTERMOST) && cursor->is_return &&
	    cursor_knows(cursor, cursor->arch->sp) && !walk->restores_all_registers)
		step->rule = rule_as_plain(rule);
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
	note_step(walk, &rule);
	return leave_frame(walk, frame, &rule);
}

static enum stack_end walk_once(struct walk *walk, const struct raw_stack *raw)
{
	struct cursor *cursor = &walk->cursor;
	enum stack_end end;

	walk->last_method = walk->worst_method = METHOD_NONE;
	walk->next_step = walk->steps;
	cursor_init(cursor, walk->cache->finder.arch, raw);
	trail_check(walk->trail, walk->cache, walk->process, cursor);
	do {
		if (!walk->restores_all_registers && cursor->piece->size >= 8 &&
		    cursor_knows(cursor, cursor->arch->sp))
			take_plain_steps(walk);
		end = walk->callers ? END_COMPLETE : take_any_step(walk);
	} while (end == STEP_TAKEN);
	return end;
}

enum stack_end walk_stack(struct walk *walk, const struct raw_stack *raw)
{
	uint32_t *first_frame = walk->next_frame;
	enum stack_end end;

	walk->restores_all_registers = walk->seeks_catcher = false;
	for (;;) {
		end = walk_once(walk, raw);
		if (likely(end == END_COMPLETE) || walk->next_frame == first_frame)
			return end;
		/* Few rules need more than sp and fp. The loader's lazy binding is one: it uses rbx. */
		if (walk->cursor.has_lacked_register && !walk->restores_all_registers)
			walk->restores_all_registers = true;
		else if (end == END_BAD_FRAME && !walk->restores_all_registers &&
			 is_in_throw(walk, first_frame))
			walk->restores_all_registers = walk->seeks_catcher = true;
		else if (end != END_BAD_FRAME ||
			 !cache_mend_rule(walk->cache, walk->next_frame[-1]))
			return end;
		walk->next_frame = first_frame;
	}
}
