// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/go_steps.h"

#include "unwind/go_rules.h"

/* The start of the runtime's struct g, which describes a stack: see struct pmcsample_stack. */
#define G_BYTES 112
#define G_SAVED_SP 56
#define G_SAVED_PC 64
#define G_SELF 72
#define G_SAVED_LINK 88 /* before Go 1.25 that word is 0, and the link register comes next */

#define X86_64_R12 12
#define X86_64_SAVED_SP 40 /* in asmcgocall's frame */
#define ARM64_X3 3
#define ARM64_OUTER_SYSTEM_SP 16 /* in cgocallback's frame; on x86-64 it is the first word */
#define ARM64_INJECTED_BYTES 16 /* that the handler pushed, with the link register */

#define MAX_CROSSINGS 4096

enum g_owner {
	GOROUTINE,
	SYSTEM
};

/* A word of the struct g of either stack, or 0 if the sample has none. */
static uint64_t saved_word(const struct cursor *cursor, enum g_owner owner, size_t offset)
{
	const struct raw_stack *raw = cursor->raw;

	for (uint32_t i = 0; i + 1 < raw->piece_count; i++) {
		const struct stack_piece *pair = &raw->pieces[i];

		if (pair[GOROUTINE].size == G_BYTES && pair[SYSTEM].size == G_BYTES &&
		    word_load(pair[GOROUTINE].data + G_SELF) == pair[GOROUTINE].address)
			return word_load(pair[owner].data + offset);
	}
	return 0;
}

static const struct rule *rule_at_return(struct rule_cache *cache, uint64_t address)
{
	uint32_t key = cache_key(cache, address, true);
	const struct rule *rule = key ? &cache_entry(cache, key)->rule : NULL;

	return rule && rule->may_be_returned_to ? rule : NULL;
}

static enum stack_end return_to(struct rule_cache *cache, struct cursor *cursor,
				const struct caller_state *caller)
{
	if (!rule_at_return(cache, caller->pc))
		return END_BAD_FRAME;
	cursor_move(cursor, caller);
	return STEP_TAKEN;
}

/* Apply @rule to the frame at @base, which may be on another stack than the cursor. */
static enum stack_end find_caller_from(struct cursor *cursor, const struct rule *rule,
				       uint64_t base, struct caller_state *caller)
{
	*caller = (struct caller_state){ .sp = base + (uint64_t)rule->cfa_offset };
	if (!base || !cursor_read(cursor, caller->sp + (uint64_t)rule->return_offset, &caller->pc))
		return END_STACK_MISSING;
	cursor_read(cursor, caller->sp + (uint64_t)rule->return_offset - 8, &caller->fp);
	caller->pc &= cursor->address_mask;
	return STEP_TAKEN;
}

/* The handler pushed the pc that it interrupted, and on arm64 the link register too. */
static enum stack_end resume_interrupted(struct cursor *cursor, struct caller_state *caller)
{
	const struct unwind_arch *arch = cursor->arch;
	uint64_t link = 0;

	if (arch->has_link_register) {
		if (!cursor_read(cursor, caller->sp, &link))
			return cursor_missing(cursor);
		caller->sp += ARM64_INJECTED_BYTES;
	}
	cursor_move(cursor, caller);
	cursor->is_return = false;
	if (arch->has_link_register) {
		cursor->registers[arch->return_register] = link;
		cursor->known |= CFI_BIT(arch->return_register);
	}
	return STEP_TAKEN;
}

/* The chain skips the caller of a function without a frame, so it ends at any but a plain one. */
static enum stack_end step_along_chain(struct go_walk *walk, struct rule_cache *cache,
				       struct cursor *cursor)
{
	const struct raw_stack *raw = cursor->raw;
	const struct rule *next;

	if (walk->next_in_chain >= raw->user_depth)
		return END_STACK_MISSING;
	next = rule_at_return(cache, raw->user_chain[walk->next_in_chain]);
	if (!next || (next->kind != RULE_GO && next->kind != RULE_OUTERMOST))
		return END_STACK_MISSING;
	cursor_move(cursor, &(struct caller_state){ .pc = raw->user_chain[walk->next_in_chain++],
						    .sp_is_lower_bound = true });
	return STEP_TAKEN;
}

/*
 * Where the kernel's chain goes on from the cursor's frame pointer, or 0. The last entry before that
 * is the address of frame @last, unless no callee has made a record. The entries must be among the
 * frames, in order: one further out may have the same address.
 */
static uint32_t find_in_chain(const struct go_walk *walk, const struct cursor *cursor,
			      uint32_t last)
{
	const struct raw_stack *raw = cursor->raw;
	unsigned int fp = cursor->arch->fp;
	uint32_t next = 1;

	for (uint32_t i = 1; i <= last && next < raw->user_depth; i++) {
		if (raw->user_chain[next] != walk->result->frames[i].address)
			continue;
		next++;
		if (i == last)
			return next;
	}
	return raw->user_depth && cursor->registers[fp] == raw->registers[fp];
}

/* x86-64: the step that the chain lacks, out of a function that moved stacks without a frame. */
static enum stack_end bridge_chain(struct go_walk *walk, struct rule_cache *cache,
				   struct cursor *cursor)
{
	const struct unwound_frame *frame = &walk->result->frames[walk->result->count - 1];
	uint32_t next = find_in_chain(walk, cursor, walk->result->count - 1);
	struct place inner = cache_entry(cache, frame->key)->place, outer;
	struct rule_finder_binary *binary;
	struct go_gap gap = { 0 };
	uint64_t bias, address;

	if (!next || next >= cursor->raw->user_depth ||
	    !cache_locate(cache, cursor->raw->user_chain[next], true, &outer) ||
	    outer.binary != inner.binary || !rule_finder_site(&cache->finder, &inner, &gap.inner) ||
	    !rule_finder_site(&cache->finder, &outer, &gap.outer))
		return END_STACK_MISSING;
	bias = frame->address - gap.inner.address;
	if (frame->is_return)
		gap.in_closure = frame[-1].address - frame[-1].is_return - bias;
	binary = &cache->finder.binaries.items[inner.binary];
	address = go_calls_bridge(&binary->go_calls, binary->go, &gap);
	if (!address)
		return END_STACK_MISSING;
	walk->next_in_chain = next;
	cursor_move(cursor,
		    &(struct caller_state){ .pc = address + bias, .sp_is_lower_bound = true });
	return STEP_TAKEN;
}

/* Go handles signals on a stack of their own, so no longer dump would have the interrupted frame. */
static enum stack_end leave_signalled(struct go_walk *walk, struct rule_cache *cache,
				      struct cursor *cursor, const struct rule *rule)
{
	const struct unwind_arch *arch = cursor->arch;
	uint32_t inner = walk->result->count - 2;
	uint64_t cfa = cursor->registers[arch->sp] + (uint64_t)rule->cfa_offset;
	bool has_record = rule->fp_offset != IN_REGISTER &&
			  cursor->registers[arch->fp] == cfa + (uint64_t)rule->fp_offset;

	/* The handler's record returns to the trampoline, and points to this frame's. */
	if (has_record && rule->go_role == GO_ORDINARY &&
	    walk->result->frames[inner].is_trampoline && !arch->has_link_register)
		walk->next_in_chain = find_in_chain(walk, cursor, inner);
	return walk->next_in_chain ? step_along_chain(walk, cache, cursor) : END_STACK_MISSING;
}

static enum stack_end step_in_place(struct go_walk *walk, struct rule_cache *cache,
				    struct cursor *cursor, struct rule *rule)
{
	const struct unwind_arch *arch = cursor->arch;
	struct caller_state caller = { walk->link, .sp = cursor->registers[arch->sp],
				       .fp = cursor->registers[arch->fp] };
	enum stack_end end = STEP_TAKEN;

	rule->kind = RULE_SP;
	if (rule->go_role == GO_VFORK && cursor_knows(cursor, X86_64_R12) && !cursor->is_return)
		caller.pc = cursor->registers[X86_64_R12];
	else if (rule->return_offset != IN_REGISTER || !cursor->is_return || !walk->link)
		end = cursor_find_caller(cursor, rule, &caller);
	if ((end == END_STACK_LIMIT || end == END_STACK_MISSING) && cursor->leaps &&
	    cursor->raw->piece_count == 1)
		return leave_signalled(walk, cache, cursor, rule);
	if (end != STEP_TAKEN)
		return end;
	walk->link = rule->go_role == GO_GROWING && cursor_knows(cursor, ARM64_X3) ?
			     cursor->registers[ARM64_X3] :
			     0;
	if (rule->go_role == GO_INJECTED)
		return resume_interrupted(cursor, &caller);
	return return_to(cache, cursor, &caller);
}

static bool is_frameless_move(const struct unwind_arch *arch, const struct rule *rule)
{
	return !arch->has_link_register && rule->go_role == GO_ON_SYSTEM_STACK &&
	       rule->cfa_offset == arch_call_size(arch);
}

static enum stack_end leave_other_stack(struct go_walk *walk, struct rule_cache *cache,
					struct cursor *cursor, const struct rule *rule,
					uint64_t base)
{
	struct caller_state caller;

	if (find_caller_from(cursor, rule, base, &caller) == STEP_TAKEN)
		return return_to(cache, cursor, &caller);
	if (rule->fp_offset != NOWHERE)
		walk->next_in_chain = find_in_chain(walk, cursor, walk->result->count - 1);
	else if (is_frameless_move(cursor->arch, rule) &&
		 bridge_chain(walk, cache, cursor) == STEP_TAKEN)
		return STEP_TAKEN;
	if (walk->next_in_chain)
		return step_along_chain(walk, cache, cursor);
	/* A larger copy helps only if it is the module's, which knows of the other stack. */
	if (cursor->raw->shed || saved_word(cursor, GOROUTINE, G_SELF))
		return cursor_missing(cursor);
	return END_STACK_MISSING;
}

static enum stack_end leave_morestack(struct go_walk *walk, struct rule_cache *cache,
				      struct cursor *cursor)
{
	struct caller_state caller = { saved_word(cursor, GOROUTINE, G_SAVED_PC),
				       .sp = saved_word(cursor, GOROUTINE, G_SAVED_SP) };

	/* After a preemption it is a root, like mcall: any goroutine that the thread has is another. */
	if (walk->is_scheduling)
		return END_COMPLETE;
	if (!caller.sp)
		return cursor->raw->shed ? END_SHED : END_STACK_MISSING;
	walk->link = saved_word(cursor, GOROUTINE, G_SAVED_LINK) ?:
			     saved_word(cursor, GOROUTINE, G_SAVED_LINK + 8);
	return return_to(cache, cursor, &caller);
}

/* cgocallback has a frame of the same size on each stack. Above the goroutine's is the call to C. */
static enum stack_end leave_callback(struct go_walk *walk, struct rule_cache *cache,
				     struct cursor *cursor, struct rule *rule)
{
	const struct unwind_arch *arch = cursor->arch;
	uint64_t frame = walk->system_sp ?: saved_word(cursor, SYSTEM, G_SAVED_SP);

	walk->goroutine_sp = cursor->registers[arch->sp] + (uint64_t)rule->cfa_offset;
	cursor_read(cursor, frame + (arch->has_link_register ? ARM64_OUTER_SYSTEM_SP : 0),
		    &walk->system_sp);
	rule->fp_offset = NOWHERE;
	return leave_other_stack(walk, cache, cursor, rule, frame);
}

static enum stack_end step_across(struct go_walk *walk, struct rule_cache *cache,
				  struct cursor *cursor, struct rule *rule)
{
	const struct unwind_arch *arch = cursor->arch;
	uint64_t base = 0;

	if (++walk->crossings > MAX_CROSSINGS)
		return END_BAD_FRAME;
	switch (rule->go_role) {
	case GO_GROWING_ON_SYSTEM_STACK:
		return leave_morestack(walk, cache, cursor);
	case GO_CALLED_BACK:
		return leave_callback(walk, cache, cursor, rule);
	case GO_ON_SYSTEM_STACK:
		base = walk->goroutine_sp ?: saved_word(cursor, GOROUTINE, G_SAVED_SP);
		break;
	case GO_BY_FP:
		base = cursor->registers[arch->fp];
		break;
	case GO_BY_SAVED_SP:
		cursor_read(cursor, cursor->registers[arch->sp] + X86_64_SAVED_SP, &base);
		break;
	default:
		return END_STACK_MISSING;
	}
	return leave_other_stack(walk, cache, cursor, rule, base);
}

enum stack_end go_step(struct go_walk *walk, struct rule_cache *cache, struct cursor *cursor,
		       struct rule rule, uint8_t *method)
{
	enum stack_end end;

	walk->is_scheduling |= rule.go_role == GO_SCHEDULER;
	if (walk->next_in_chain)
		end = rule.go_role == GO_ORDINARY && rule.fp_offset != IN_REGISTER ?
			      step_along_chain(walk, cache, cursor) :
			      END_STACK_MISSING;
	else if (rule.go_role < GO_BY_FP)
		end = step_in_place(walk, cache, cursor, &rule);
	else
		end = step_across(walk, cache, cursor, &rule);
	if (walk->next_in_chain)
		*method = METHOD_RECORDED;
	return end;
}
