// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/fallback.h"

#define MAX_FAILED_GUESSES 15
#define PROLOGUE_BYTES 64

/* A frame record is the caller's frame pointer, and then the return address. */
#define RECORD_SIZE 16

static const struct frame *frame_at(const struct walk *walk, uint32_t frame)
{
	return &walk->cache->finder.code->frames.items[frame];
}

/* Take a step, unless it leads somewhere that nothing returns to. */
static bool try_move(struct walk *walk, const struct caller *caller, enum unwind_method method)
{
	uint32_t frame = cache_frame(walk->cache, walk->process, caller->pc, true);

	if (!frame || !cache_rule(walk->cache, frame)->may_be_returned_to)
		return false;
	cursor_move(&walk->cursor, caller);
	walk_note_method(walk, method);
	return true;
}

static enum stack_end step_by_inference(struct walk *walk, const struct rule *rule)
{
	struct caller caller;
	enum stack_end end = cursor_find_caller(&walk->cursor, rule, &caller);

	if (end == STEP_TAKEN && try_move(walk, &caller, rule->method))
		return STEP_TAKEN;
	return end == cursor_missing(&walk->cursor) ? end : END_NO_CFI;
}

/*
 * If @return_address is this frame's, the call before it names the function's start. The code
 * from there must lead to this frame's address, and give a rule that finds the same caller.
 */
static bool try_function_start(struct walk *walk, uint32_t frame, uint64_t return_address)
{
	struct rule_finder *finder = &walk->cache->finder;
	struct rule rule = *cache_rule(walk->cache, frame);
	struct code_site site, call_site;
	struct caller caller;
	struct frame call;
	uint64_t start;

	return_address &= walk->cursor.address_mask;
	if (rule.failed_guesses == MAX_FAILED_GUESSES ||
	    !process_locate(walk->process, return_address, true, &call) ||
	    call.binary != frame_at(walk, frame)->binary ||
	    !rule_finder_site(finder, &call, &call_site) ||
	    !finder->arch->follows_call(&call_site.text, call_site.address, &start) || !start ||
	    !rule_finder_site(finder, frame_at(walk, frame), &site))
		return false;
	if (!infer_from_start(&site, start, &rule) ||
	    cursor_find_caller(&walk->cursor, &rule, &caller) != STEP_TAKEN ||
	    caller.pc != return_address) {
		cache_rule(walk->cache, frame)->failed_guesses++;
		return false;
	}
	*cache_rule(walk->cache, frame) = rule;
	return try_move(walk, &caller, rule.method);
}

static bool try_function_starts(struct walk *walk, uint32_t frame)
{
	struct cursor *cursor = &walk->cursor;
	const struct unwind_arch *arch = cursor->arch;
	uint64_t word;

	if (!cursor->is_return && cursor_knows(cursor, arch->return_register) &&
	    try_function_start(walk, frame, cursor->registers[arch->return_register]))
		return true;
	if (cursor_read(cursor, cursor->registers[arch->fp] + 8, &word) &&
	    try_function_start(walk, frame, word))
		return true;
	/* In a prologue, the return address is among the first few words. */
	for (uint64_t offset = 0; offset < PROLOGUE_BYTES; offset += 8) {
		if (cursor_read(cursor, cursor->registers[arch->sp] + offset, &word) &&
		    try_function_start(walk, frame, word))
			return true;
	}
	return false;
}

/* If the frame pointer is a caller's, this frame's own return address lies below it. */
static bool may_skip_a_caller(struct walk *walk)
{
	struct cursor *cursor = &walk->cursor;
	uint64_t fp = cursor->registers[cursor->arch->fp];

	for (uint64_t at = cursor->registers[cursor->arch->sp]; at <= fp; at += 8) {
		struct frame frame;
		uint64_t word;

		if (!cursor_read(cursor, at, &word))
			return true;
		if (process_locate(walk->process, word & cursor->address_mask, true, &frame) &&
		    rule_finder_may_be_returned_to(&walk->cache->finder, &frame))
			return true;
	}
	return false;
}

static bool is_in_link_register(const struct cursor *cursor, uint64_t address)
{
	unsigned int link = cursor->arch->return_register;

	return cursor_knows(cursor, link) &&
	       (cursor->registers[link] & cursor->address_mask) == address;
}

/* No call leaves that address behind, so a wrong rule would hardly find it. */
static bool returns_from_coroutine(struct walk *walk, uint64_t address)
{
	uint32_t frame = cache_frame(walk->cache, walk->process, address, true);
	const struct rule *rule = frame ? cache_rule(walk->cache, frame) : NULL;

	return rule && rule->kind == RULE_OUTERMOST && rule->frame != frame;
}

/*
 * For a function that never returns and was called through a pointer, as a main that ends in exit
 * is. The prologue is its own if it accounts for where the frame pointer and link register point.
 */
static bool try_nearest_prologue(struct walk *walk, uint32_t frame)
{
	struct cursor *cursor = &walk->cursor;
	const struct unwind_arch *arch = cursor->arch;
	struct rule rule = *cache_rule(walk->cache, frame);
	uint64_t link = cursor->registers[arch->return_register] & cursor->address_mask;
	struct code_site site;
	struct caller caller;
	uint64_t start;

	if (rule.has_sought_prologue ||
	    !rule_finder_site(&walk->cache->finder, frame_at(walk, frame), &site))
		return false;
	rule.has_sought_prologue = cache_rule(walk->cache, frame)->has_sought_prologue = true;
	start = infer_from_nearest_prologue(&site, &rule);
	if (!start || cursor_find_caller(cursor, &rule, &caller) != STEP_TAKEN)
		return false;
	if (caller.sp + (uint64_t)rule.fp_offset != cursor->registers[arch->fp] &&
	    !returns_from_coroutine(walk, caller.pc))
		return false;
	if (arch->has_link_register && !cursor->is_return && link != caller.pc &&
	    cursor->pc - link > site.address - start)
		return false;
	*cache_rule(walk->cache, frame) = rule;
	return try_move(walk, &caller, rule.method);
}

static bool try_frame_pointer(struct walk *walk, const struct rule *rule)
{
	struct cursor *cursor = &walk->cursor;
	const struct unwind_arch *arch = cursor->arch;
	uint64_t fp = cursor->registers[arch->fp];
	struct caller caller = { .sp = fp + RECORD_SIZE };

	if (fp % 8 || fp < cursor->registers[arch->sp] || caller.sp < fp ||
	    !cursor_read(cursor, fp, &caller.fp) || !cursor_read(cursor, fp + 8, &caller.pc) ||
	    may_skip_a_caller(walk))
		return false;
	caller.pc &= cursor->address_mask;
	if (!arch->has_link_register)
		return try_move(walk, &caller, METHOD_FRAME_POINTER);
	/* A leaf keeps its return address off the stack, where the search above cannot see it. */
	if (!cursor->is_return && !is_in_link_register(cursor, caller.pc))
		return false;
	/* Only a rule knows how far above its record a frame ends. */
	if (rule_is_compact(rule) && rule_has_frame_record(rule) && rule->fp_offset <= -RECORD_SIZE)
		caller.sp = fp - (uint64_t)rule->fp_offset;
	else
		caller.sp_is_lower_bound = true;
	return try_move(walk, &caller, METHOD_FRAME_POINTER);
}

/* After a call, the link register points into its own function. Another binary is the caller. */
static bool try_link_register(struct walk *walk, uint32_t frame)
{
	const struct cursor *cursor = &walk->cursor;
	const struct unwind_arch *arch = cursor->arch;
	struct caller caller = {
		.pc = cursor->registers[arch->return_register] & cursor->address_mask,
		.sp = cursor->registers[arch->sp],
		.fp = cursor->registers[arch->fp],
		.sp_is_lower_bound = true,
	};
	struct frame call;

	return !cursor->is_return && cursor_knows(cursor, arch->return_register) &&
	       process_locate(walk->process, caller.pc, true, &call) &&
	       call.binary != frame_at(walk, frame)->binary &&
	       try_move(walk, &caller, METHOD_LINK_REGISTER);
}

/* The vDSO calls nothing outside itself, so such a return address is arm64's signal trampoline. */
static bool try_unseen_trampoline(struct walk *walk, uint32_t frame)
{
	const struct code *code = walk->cache->finder.code;
	uint32_t binary = frame_at(walk, frame)->binary;

	if (!walk->cursor.is_return || code->binaries.items[binary].kind != BINARY_VDSO ||
	    frame_at(walk, walk->next_frame[-2])->binary == binary ||
	    cursor_step_signal(&walk->cursor) != STEP_TAKEN)
		return false;
	walk_note_method(walk, METHOD_SIGNAL_FRAME);
	return true;
}

enum stack_end fallback_step(struct walk *walk, uint32_t frame, const struct rule *rule)
{
	struct cursor *cursor = &walk->cursor;
	enum stack_end end = rule->kind == RULE_NO_BINARY ? END_NO_BINARY : END_NO_CFI;

	if (rule->is_inferred)
		end = step_by_inference(walk, rule);
	if (end != END_NO_CFI && end != END_NO_BINARY)
		return end;
	if ((rule->kind == RULE_NO_BINARY && try_unseen_trampoline(walk, frame)) ||
	    (rule->kind == RULE_NO_CFI &&
	     (try_function_starts(walk, frame) || try_nearest_prologue(walk, frame))) ||
	    try_frame_pointer(walk, rule) || try_link_register(walk, frame))
		return STEP_TAKEN;
	return cursor->raw->shed ? END_SHED : end;
}
