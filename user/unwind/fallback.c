// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/fallback.h"

#include "model/runtime.h"
#include "unwind/jit_sites.h"
#include "unwind/jit_step.h"
#include "unwind/sweep.h"

#define MAX_FAILED_GUESSES 15
#define PROLOGUE_BYTES 64

/* A frame record is the caller's frame pointer, and then the return address. */
#define RECORD_SIZE 16

#define PUSHED_BYTES 48 /* the most that an x86-64 prologue saves below its frame record */

/* The frame that is to be left. */
struct guess {
	struct rule_cache *cache;
	struct cursor *cursor;
	uint32_t key;
	struct place place;
	uint8_t method; /* of the step that was taken */
	bool has_saved_link; /* the link register is known to say nothing of its caller */
};

static struct rule *rule_of(const struct guess *guess)
{
	return &cache_entry(guess->cache, guess->key)->rule;
}

/*
 * Whether a rule has found the zeros that end arm64's chain of frames, and not any others: they are
 * still in the link register, or the frame pointer points into this frame.
 */
static bool finds_null_record(const struct cursor *cursor, const struct caller_state *caller)
{
	const struct unwind_arch *arch = cursor->arch;
	uint64_t sp = cursor->registers[arch->sp];

	return arch->has_link_register && !caller->pc && !caller->fp &&
	       !caller->sp_is_lower_bound &&
	       (cursor->registers[arch->fp] - sp < caller->sp - sp ||
		(cursor_knows(cursor, arch->return_register) &&
		 !(cursor->registers[arch->return_register] & cursor->address_mask)));
}

static bool is_realigned(struct guess *guess)
{
	struct code_site site;

	if (!rule_of(guess)->has_sought_realignment) {
		bool found = rule_finder_site(&guess->cache->finder, &guess->place, &site) &&
			     guess->cursor->arch->follows_realignment(&site.text, site.address);

		rule_of(guess)->is_realigned = found;
		rule_of(guess)->has_sought_realignment = true;
	}
	return rule_of(guess)->is_realigned;
}

/*
 * When gcc realigns an x86-64 frame, its record holds a copy of the return address. The original is
 * above the padding, and the prologue pushes a pointer to just past it: the caller's stack pointer.
 */
static void allow_for_realignment(struct guess *guess, struct caller_state *caller)
{
	struct cursor *cursor = guess->cursor;
	uint64_t sp = cursor->registers[cursor->arch->sp], fp = cursor->registers[cursor->arch->fp];
	uint64_t most_padding = caller->sp & -caller->sp, nearest = UINT64_MAX, pushed, word;

	if (!cursor->arch->follows_realignment || caller->sp != fp + RECORD_SIZE || fp < sp ||
	    !is_realigned(guess))
		return;
	/* In recursion, another pushed register may point just past an outer frame's return address. */
	for (uint64_t below = 8; below <= MIN(fp - sp, PUSHED_BYTES); below += 8) {
		if (!cursor_read(cursor, fp - below, &pushed))
			caller->sp_is_lower_bound = true;
		else if (pushed - 8 - caller->sp < most_padding &&
			 (!cursor_read(cursor, pushed - 8, &word) || word == caller->pc))
			nearest = MIN(nearest, pushed);
	}
	/*
	 * The pointer is in a register before its push and after its pop, but no call is made there. So
	 * a frame that has called and has none is ordinary: the prologue was its neighbour's.
	 */
	if (nearest == UINT64_MAX)
		caller->sp_is_lower_bound |= !cursor->is_return;
	else if (!caller->sp_is_lower_bound && cursor_read(cursor, nearest - 8, &word))
		caller->sp = nearest;
	else
		caller->sp_is_lower_bound = true;
}

/* Take a step, unless it leads somewhere that nothing returns to. */
static bool try_move(struct guess *guess, struct caller_state *caller, enum unwind_method method)
{
	uint32_t key = cache_key(guess->cache, caller->pc, true);

	if (key ? !cache_entry(guess->cache, key)->rule.may_be_returned_to :
		  !finds_null_record(guess->cursor, caller))
		return false;
	allow_for_realignment(guess, caller);
	cursor_move(guess->cursor, caller);
	guess->method = method;
	return true;
}

static enum stack_end step_by_inference(struct guess *guess, const struct rule *rule)
{
	struct caller_state caller;
	enum stack_end end = cursor_find_caller(guess->cursor, rule, &caller);

	if (end == STEP_TAKEN && try_move(guess, &caller, rule->method))
		return STEP_TAKEN;
	return end == cursor_missing(guess->cursor) ? end : END_NO_CFI;
}

/*
 * If @return_address is this frame's, the call before it names the function's start. The code
 * from there must lead to this frame's address, and give a rule that finds the same caller.
 */
static bool try_function_start(struct guess *guess, uint64_t return_address)
{
	struct rule_finder *finder = &guess->cache->finder;
	struct rule rule = *rule_of(guess);
	struct code_site site, call_site;
	struct caller_state caller;
	struct place call;
	uint64_t start;

	return_address &= guess->cursor->address_mask;
	if (rule.failed_guesses == MAX_FAILED_GUESSES ||
	    !cache_locate(guess->cache, return_address, true, &call) ||
	    call.binary != guess->place.binary || !rule_finder_site(finder, &call, &call_site) ||
	    !finder->arch->follows_call(&call_site.text, call_site.address, &start) || !start ||
	    !rule_finder_site(finder, &guess->place, &site))
		return false;
	if (!infer_from_start(&site, start, &rule) ||
	    cursor_find_caller(guess->cursor, &rule, &caller) != STEP_TAKEN ||
	    caller.pc != return_address) {
		rule_of(guess)->failed_guesses++;
		return false;
	}
	*rule_of(guess) = rule;
	return try_move(guess, &caller, rule.method);
}

static bool try_function_starts(struct guess *guess)
{
	struct cursor *cursor = guess->cursor;
	const struct unwind_arch *arch = cursor->arch;
	uint64_t word;

	if (!cursor->is_return && cursor_knows(cursor, arch->return_register) &&
	    try_function_start(guess, cursor->registers[arch->return_register]))
		return true;
	if (cursor_read(cursor, cursor->registers[arch->fp] + 8, &word) &&
	    try_function_start(guess, word))
		return true;
	/* In a prologue, the return address is among the first few words. */
	for (uint64_t offset = 0; offset < PROLOGUE_BYTES; offset += 8) {
		if (cursor_read(cursor, cursor->registers[arch->sp] + offset, &word) &&
		    try_function_start(guess, word))
			return true;
	}
	return false;
}

/* If the frame pointer is a caller's, this frame's own return address lies below it. */
static bool may_skip_a_caller(struct guess *guess)
{
	struct cursor *cursor = guess->cursor;
	uint64_t fp = cursor->registers[cursor->arch->fp];

	for (uint64_t at = cursor->registers[cursor->arch->sp]; at <= fp; at += 8) {
		uint64_t word;

		if (!cursor_read(cursor, at, &word) ||
		    jit_may_be_returned_to(guess->cache, word & cursor->address_mask))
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

/* No call leaves a coroutine's final return address, so a wrong rule would hardly find one. */
static bool returns_from_coroutine(struct guess *guess, uint64_t address)
{
	uint32_t key = cache_key(guess->cache, address, true);
	const struct rule *rule = key ? &cache_entry(guess->cache, key)->rule : NULL;

	return rule && rule->kind == RULE_OUTERMOST && rule->is_trampoline;
}

/*
 * For a function that never returns and was called through a pointer, as a main that ends in exit
 * is. The prologue is its own if it accounts for where the frame pointer and link register point.
 */
static bool try_nearest_prologue(struct guess *guess)
{
	struct cursor *cursor = guess->cursor;
	const struct unwind_arch *arch = cursor->arch;
	struct rule rule = *rule_of(guess);
	uint64_t link = cursor->registers[arch->return_register] & cursor->address_mask;
	struct code_site site;
	struct caller_state caller;
	uint64_t start;

	if (rule.has_sought_prologue ||
	    !rule_finder_site(&guess->cache->finder, &guess->place, &site))
		return false;
	rule.has_sought_prologue = rule_of(guess)->has_sought_prologue = true;
	start = infer_from_nearest_prologue(&site, &rule);
	if (!start || cursor_find_caller(cursor, &rule, &caller) != STEP_TAKEN)
		return false;
	if (caller.sp + (uint64_t)rule.fp_offset != cursor->registers[arch->fp] &&
	    !returns_from_coroutine(guess, caller.pc))
		return false;
	if (arch->has_link_register && !cursor->is_return && link != caller.pc &&
	    cursor->pc - link > site.address - start)
		return false;
	*rule_of(guess) = rule;
	return try_move(guess, &caller, rule.method);
}

/* The same for one with no frame pointer, or that ends in a jump through a pointer, as in musl. */
static bool try_nearest_start(struct guess *guess)
{
	struct cursor *cursor = guess->cursor;
	const struct unwind_arch *arch = cursor->arch;
	struct rule rule = *rule_of(guess);
	uint64_t link = cursor->registers[arch->return_register] & cursor->address_mask;
	struct caller_state caller;
	struct code_site site;
	enum stack_end end;
	uint64_t start;

	if (!rule.needs_start || !cursor_knows(cursor, arch->sp) ||
	    !rule_finder_site(&guess->cache->finder, &guess->place, &site))
		return false;
	rule.needs_start = rule_of(guess)->needs_start = false;
	start = sweep_from_start(&site, cursor->registers[arch->sp], cursor->registers[arch->fp],
				 &rule);
	if (!start)
		return false;
	end = cursor_find_caller(cursor, &rule, &caller);
	/* A copy that is too short says nothing about the rule. */
	if (end == cursor_missing(cursor))
		*rule_of(guess) = rule;
	/* An arm64 leaf has no prologue, so the start may be that of the function before it. */
	if (end != STEP_TAKEN ||
	    (arch->has_link_register && !cursor->is_return &&
	     !is_in_link_register(cursor, caller.pc) &&
	     !sweep_follows_own_call(&site, start, site.address + (link - cursor->pc))) ||
	    !try_move(guess, &caller, rule.method))
		return false;
	*rule_of(guess) = rule;
	return true;
}

/* Where the frame pointer leads, if it points at a record in the copy of the stack. */
static bool read_record(struct guess *guess, const struct rule *rule, struct caller_state *caller)
{
	struct cursor *cursor = guess->cursor;
	const struct unwind_arch *arch = cursor->arch;
	uint64_t fp = cursor->registers[arch->fp];

	*caller = (struct caller_state){ .sp = fp + RECORD_SIZE };
	if (fp % 8 || fp < cursor->registers[arch->sp] || caller->sp < fp ||
	    !cursor_read(cursor, fp, &caller->fp) || !cursor_read(cursor, fp + 8, &caller->pc))
		return false;
	caller->pc &= cursor->address_mask;
	/* Only a rule knows how far above its record an arm64 frame ends, or one of the JVM's. */
	if (arch->has_link_register && rule_is_compact(rule) && rule_has_frame_record(rule) &&
	    rule->fp_offset <= -RECORD_SIZE)
		caller->sp = fp - (uint64_t)rule->fp_offset;
	else
		caller->sp_is_lower_bound = arch->has_link_register ||
					    (jit_habits(guess->cache).runtimes & RUNTIME_JVM &&
					     jit_returns_to_generated(guess->cache, caller->pc));
	return true;
}

static bool try_frame_pointer(struct guess *guess, const struct rule *rule)
{
	const struct cursor *cursor = guess->cursor;
	struct caller_state caller;

	if (!read_record(guess, rule, &caller) || may_skip_a_caller(guess))
		return false;
	/* A leaf keeps its return address off the stack, where the search above cannot see it. */
	if (cursor->arch->has_link_register && !cursor->is_return && !guess->has_saved_link &&
	    !is_in_link_register(cursor, caller.pc))
		return false;
	return try_move(guess, &caller, METHOD_FRAME_POINTER);
}

static bool try_trusted_frame_pointer(struct guess *guess, const struct rule *rule)
{
	struct caller_state caller;

	return guess->cache->finder.opener.jit->trusts_frame_pointers &&
	       read_record(guess, rule, &caller) && try_move(guess, &caller, METHOD_TRUSTED_FP);
}

/* A function's own calls leave the link register inside it. One in another binary is its caller. */
static bool try_link_register(struct guess *guess)
{
	const struct cursor *cursor = guess->cursor;
	const struct unwind_arch *arch = cursor->arch;
	struct caller_state caller = {
		.pc = cursor->registers[arch->return_register] & cursor->address_mask,
		.sp = cursor->registers[arch->sp],
		.fp = cursor->registers[arch->fp],
		.sp_is_lower_bound = true,
	};
	struct place call;

	return !cursor->is_return && cursor_knows(cursor, arch->return_register) &&
	       cache_locate(guess->cache, caller.pc, true, &call) &&
	       call.binary != guess->place.binary && try_move(guess, &caller, METHOD_LINK_REGISTER);
}

/*
 * For a vDSO whose code is not at hand. It calls nothing outside itself, so a return into it from
 * another binary is to arm64's signal trampoline.
 */
static bool try_unseen_trampoline(struct guess *guess, uint32_t callee_key)
{
	uint32_t binary = guess->place.binary;

	guess->method = METHOD_SIGNAL_FRAME;
	return guess->cursor->is_return &&
	       guess->cache->finder.binaries.items[binary].origin == CODE_FROM_VDSO &&
	       cache_entry(guess->cache, callee_key)->place.binary != binary &&
	       cursor_step_signal(guess->cursor) == STEP_TAKEN;
}

static enum stack_end step_from_jit_code(struct guess *guess, const struct rule *rule)
{
	enum jit_doubt doubt;
	enum stack_end end = jit_step(guess->cache, guess->cursor, &guess->method, &doubt);

	if (end != END_NO_CFI || doubt == JIT_FP_MAY_BE_CALLERS)
		return end;
	guess->has_saved_link = doubt == JIT_RETURN_IS_SAVED;
	if (try_frame_pointer(guess, rule) ||
	    (doubt == JIT_CODE_UNSEEN && try_link_register(guess)))
		return STEP_TAKEN;
	return END_NO_CFI;
}

static enum stack_end step_from_file(struct guess *guess, const struct rule *rule,
				     uint32_t callee_key)
{
	enum stack_end end = rule->kind == RULE_NO_BINARY ? END_NO_BINARY : END_NO_CFI;

	if (rule->is_inferred)
		end = step_by_inference(guess, rule);
	if (end != END_NO_CFI && end != END_NO_BINARY)
		return end;
	if ((rule->kind == RULE_NO_BINARY && try_unseen_trampoline(guess, callee_key)) ||
	    (rule->kind == RULE_NO_CFI &&
	     (try_function_starts(guess) || try_nearest_prologue(guess) ||
	      try_nearest_start(guess))) ||
	    try_frame_pointer(guess, rule) || try_link_register(guess))
		return STEP_TAKEN;
	return end;
}

enum stack_end fallback_step(struct rule_cache *cache, struct cursor *cursor, uint32_t key,
			     uint32_t callee_key, uint8_t *method)
{
	struct guess guess = { cache, cursor, key, cache_entry(cache, key)->place,
			       .method = METHOD_NONE };
	const struct rule rule = *rule_of(&guess); /* a copy, since a step may grow the cache */
	bool lacks_cfi = rule.kind == RULE_NO_CFI || rule.is_inferred;
	enum stack_end end = lacks_cfi && jit_step_applies(cache, &guess.place) ?
				     step_from_jit_code(&guess, &rule) :
				     step_from_file(&guess, &rule, callee_key);

	if (end == END_NO_CFI || end == END_NO_BINARY) {
		if (try_trusted_frame_pointer(&guess, &rule))
			end = STEP_TAKEN;
		else if (cursor->raw->shed)
			end = END_SHED;
	}
	*method = guess.method;
	return end;
}
