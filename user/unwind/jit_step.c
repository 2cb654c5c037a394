// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/jit_step.h"

#include "model/runtime.h"
#include "unwind/jit_idioms.h"
#include "unwind/jit_listing.h"
#include "unwind/jit_sites.h"
#include "unwind/x86_64_encoding.h"

#define RECORD_SIZE 16
#define STUB_BYTES 512
#define V8_PROLOGUE_BYTES 32

/* Below the record of a frame of HotSpot's interpreter. */
#define CALLERS_SP_SLOT 8 /* the callee's locals lie between the two frames */
#define CALLING_SP_SLOT 16 /* 0 unless the frame is making a call */
#define MAX_LOCALS_BYTES (8 << 16)
#define MAX_ARGUMENT_BYTES 4096

/* The frame that is to be left. */
struct leaving {
	struct rule_cache *cache;
	struct cursor *cursor;
	struct jit_habits habits;
	struct jit_frame frame;
	uint64_t sp, fp;
	bool knows_sp;
	bool is_ambiguous; /* it is frameless, and several words could be its return address */
	bool lacks_memory; /* its caller lies beyond the copy of the stack */
	uint8_t method;
};

bool jit_step_applies(struct rule_cache *cache, const struct place *place)
{
	return jit_is_generated(cache, place) || jit_habits(cache).v8_binary == place->binary;
}

static bool read_address(struct leaving *leaving, uint64_t slot, uint64_t *address)
{
	if (!cursor_read(leaving->cursor, slot, address))
		return false;
	*address &= leaving->cursor->address_mask;
	return true;
}

static bool move(struct leaving *leaving, const struct caller_state *caller, uint8_t method)
{
	cursor_move(leaving->cursor, caller);
	leaving->method = method;
	return true;
}

static bool is_hotspot_site(struct leaving *leaving, uint64_t return_address,
			    bool (*is_idiom)(const struct code_site *))
{
	struct code_site site;

	return (leaving->habits.runtimes & RUNTIME_JVM) &&
	       jit_returns_to_generated(leaving->cache, return_address) &&
	       jit_site(leaving->cache, return_address, true, X86_MAX_LENGTH, &site) &&
	       is_idiom(&site);
}

/* Whether it is in a subroutine that is part of the interpreter's frame, and has none of its own. */
static bool is_in_local_subroutine(struct leaving *leaving)
{
	struct cursor *cursor = leaving->cursor;
	uint64_t word;

	/* It may have aligned the stack. */
	for (uint64_t offset = 0; offset <= 8; offset += 8) {
		if (cursor_read(cursor, leaving->sp + offset, &word) &&
		    cursor->pc - word - 1 < STUB_BYTES &&
		    is_hotspot_site(leaving, word, is_hotspot_local_return))
			return true;
	}
	return false;
}

static void find_callers_sp(struct leaving *leaving, uint64_t record, struct caller_state *caller)
{
	const struct jit_frame *frame = &leaving->frame;
	bool is_jvm = leaving->habits.runtimes & RUNTIME_JVM;
	uint64_t saved;

	caller->sp = record + RECORD_SIZE;
	if (frame->record != RECORD_UNSEEN && frame->record_to_cfa != NO_OFFSET) {
		caller->sp = record + frame->record_to_cfa;
	} else if (is_jvm && frame->is_interpreters && record - CALLERS_SP_SLOT >= leaving->sp &&
		   cursor_read(leaving->cursor, record - CALLERS_SP_SLOT, &saved) &&
		   saved - caller->sp <= MAX_LOCALS_BYTES) {
		caller->sp = saved;
	} else {
		/* On arm64 a record may lie anywhere in its frame. */
		caller->sp_is_lower_bound = leaving->cursor->arch->has_link_register ||
					    jit_returns_to_generated(leaving->cache, caller->pc);
	}
}

static bool try_record(struct leaving *leaving, uint64_t record)
{
	struct caller_state caller = { 0 };

	if (record % 8 || record < leaving->sp || record > UINT64_MAX - MAX_LOCALS_BYTES)
		return false;
	if (!cursor_read(leaving->cursor, record, &caller.fp) ||
	    !read_address(leaving, record + 8, &caller.pc)) {
		leaving->lacks_memory = true;
		return false;
	}
	/* A runtime has more ways to make a return address than are known here. */
	if (!(record == leaving->fp && jit_returns_to_generated(leaving->cache, caller.pc)) &&
	    !jit_may_be_returned_to(leaving->cache, caller.pc))
		return false;
	find_callers_sp(leaving, record, &caller);
	return move(leaving, &caller, METHOD_FRAME_POINTER);
}

/* Where the code will pop its record from; or 0. */
static uint64_t find_record(const struct leaving *leaving)
{
	const struct jit_frame *frame = &leaving->frame;

	if (frame->record == RECORD_AT_FP)
		return leaving->fp;
	return frame->record == RECORD_AT_SP && leaving->knows_sp ?
		       leaving->sp + frame->record_offset :
		       0;
}

static bool try_rule(struct leaving *leaving, const struct rule *rule)
{
	struct caller_state caller;
	enum stack_end end;

	if (!rule_is_compact(rule))
		return false;
	end = cursor_find_caller(leaving->cursor, rule, &caller);
	leaving->lacks_memory |= end == cursor_missing(leaving->cursor);
	return end == STEP_TAKEN && jit_may_be_returned_to(leaving->cache, caller.pc) &&
	       move(leaving, &caller, rule->method);
}

static bool try_cfi(struct leaving *leaving)
{
	struct jit_source *source = leaving->cache->finder.opener.jit;
	struct cursor moved = *leaving->cursor;
	struct place place;
	struct cfi_row row;

	if (!cache_locate(leaving->cache, moved.pc, moved.is_return, &place) ||
	    !jit_is_generated(leaving->cache, &place) ||
	    !source->row(source, place.binary, moved.pc - moved.is_return, &row) ||
	    row.registers[row.return_register].kind == CFI_UNDEFINED)
		return false;
	if (cursor_step_row(&moved, &row) != STEP_TAKEN) {
		leaving->cursor->has_lacked_register = moved.has_lacked_register;
		return false;
	}
	if (!jit_may_be_returned_to(leaving->cache, moved.pc))
		return false;
	*leaving->cursor = moved;
	leaving->method = METHOD_EH_FRAME;
	return true;
}

static bool may_be_own_return(struct leaving *leaving, uint64_t address)
{
	uint64_t calling_sp;

	if (address == leaving->cursor->pc || !jit_may_be_returned_to(leaving->cache, address))
		return false;
	/* The interpreter's frame says whether it has called; if not, this is left over, or early. */
	return !is_hotspot_site(leaving, address, is_hotspot_return_entry) ||
	       !cursor_read(leaving->cursor, leaving->fp - CALLING_SP_SLOT, &calling_sp) ||
	       calling_sp;
}

/* Put in @found, if it is 0, a return address that a register of @mask holds. False if others differ. */
static bool search_registers(struct leaving *leaving, uint64_t mask, uint64_t *found)
{
	const struct cursor *cursor = leaving->cursor;

	for (unsigned int reg = 0; reg < cursor->arch->register_count; reg++) {
		uint64_t value = cursor->registers[reg];

		if (!(cursor->known & mask & CFI_BIT(reg)) || value == *found ||
		    !may_be_own_return(leaving, value))
			continue;
		if (*found)
			return false;
		*found = value;
	}
	return true;
}

static bool has_return_at(struct leaving *leaving, uint64_t slot, uint64_t *address)
{
	return read_address(leaving, slot, address) && may_be_own_return(leaving, *address);
}

static bool find_passed_return(struct leaving *leaving, uint64_t *address)
{
	*address = 0;
	return search_registers(leaving, leaving->frame.passed_registers, address) && *address;
}

/* For x86-64 code that has taken its return address off the stack, or may have. */
static bool find_moving_return(struct leaving *leaving, uint64_t *address)
{
	if (find_passed_return(leaving, address))
		return true;
	leaving->is_ambiguous = *address != 0;
	/* Any other register may hold an old return address, so it can only cast doubt. */
	if (leaving->is_ambiguous || !has_return_at(leaving, leaving->sp, address))
		return false;
	leaving->is_ambiguous = !search_registers(leaving, UINT64_MAX, address);
	return !leaving->is_ambiguous;
}

/*
 * On the way into its interpreter, HotSpot moves the stack pointer to make room for arguments. It keeps
 * the caller's in register 13, or on arm64 since Java 20 in 19.
 */
static bool may_be_adapting(const struct leaving *leaving, uint64_t callers_sp)
{
	const uint64_t *registers = leaving->cursor->registers;

	return (leaving->habits.runtimes & RUNTIME_JVM) &&
	       (registers[13] - callers_sp - 1 < MAX_ARGUMENT_BYTES ||
		registers[19] - callers_sp - 1 < MAX_ARGUMENT_BYTES);
}

/* V8's baseline code jumps to a builtin that pops its frame, with @link left from a call of its own. */
static bool may_be_own_call(struct leaving *leaving, uint64_t link)
{
	uint64_t pc = leaving->cursor->pc;

	return (leaving->habits.runtimes & RUNTIME_V8) && !leaving->frame.is_surely_frameless &&
	       link - pc + JIT_REACH < 2 * JIT_REACH &&
	       jit_returns_to_generated(leaving->cache, pc);
}

/* Its caller's frame pointer is in the register. The return address may be on its way somewhere. */
static bool try_frameless(struct leaving *leaving)
{
	const struct cursor *cursor = leaving->cursor;
	const struct unwind_arch *arch = cursor->arch;
	int32_t offset = leaving->frame.entry_sp;
	struct caller_state caller = { .sp = leaving->sp, .fp = leaving->fp };
	bool is_where_expected = offset != NO_OFFSET;

	if (arch->has_link_register) {
		caller.pc = cursor->registers[arch->return_register] & cursor->address_mask;
		if (!cursor_knows(cursor, arch->return_register) ||
		    !may_be_own_return(leaving, caller.pc))
			return false;
		if (may_be_own_call(leaving, caller.pc)) {
			leaving->is_ambiguous = !leaving->frame.calls;
			return false;
		}
	} else if (leaving->frame.is_at_jump && !(leaving->habits.runtimes & RUNTIME_V8) &&
		   find_passed_return(leaving, &caller.pc)) {
		/* V8 never returns by a jump, and its target may be a function that is gone. */
		is_where_expected = false;
	} else if (leaving->frame.takes_top && has_return_at(leaving, leaving->sp, &caller.pc)) {
		is_where_expected = !offset;
	} else if (!is_where_expected ||
		   !has_return_at(leaving, leaving->sp + offset, &caller.pc)) {
		is_where_expected = false;
		if (!find_moving_return(leaving, &caller.pc))
			return false;
	}
	if (is_where_expected)
		caller.sp += offset + arch_call_size(arch);
	caller.sp_is_lower_bound = !is_where_expected || may_be_adapting(leaving, caller.sp);
	return move(leaving, &caller,
		    arch->has_link_register ? METHOD_LINK_REGISTER : METHOD_INSTRUCTIONS);
}

/*
 * HotSpot has stubs that push the frame pointer, do not set it, and never return. A stack that looks
 * so may also be left over from an earlier call.
 */
static bool may_have_pushed_fp(struct leaving *leaving, uint64_t *return_address)
{
	uint64_t word;

	return (leaving->habits.runtimes & RUNTIME_JVM) && leaving->knows_sp &&
	       leaving->sp != leaving->fp && cursor_read(leaving->cursor, leaving->sp, &word) &&
	       word == leaving->fp && read_address(leaving, leaving->sp + 8, return_address) &&
	       jit_may_be_returned_to(leaving->cache, *return_address);
}

/* It is such a stub if the call before @return_address leads here. */
static bool try_stub_start(struct leaving *leaving, uint64_t return_address)
{
	const struct cursor *cursor = leaving->cursor;
	struct rule rule = { 0 };
	struct code_site site;
	uint64_t start;

	return jit_returns_to_generated(leaving->cache, return_address) &&
	       jit_site(leaving->cache, return_address, true, X86_MAX_LENGTH, &site) &&
	       cursor->arch->follows_call(&site.text, return_address, &start) &&
	       cursor->pc - start < STUB_BYTES &&
	       jit_site(leaving->cache, cursor->pc, cursor->is_return, STUB_BYTES, &site) &&
	       infer_from_start(&site, start, &rule) && try_rule(leaving, &rule);
}

static uint64_t baseline_start_before(struct leaving *leaving, uint64_t return_address)
{
	struct code_site site;

	return jit_site(leaving->cache, return_address, true, V8_PROLOGUE_BYTES, &site) ?
		       v8_baseline_start(&site) :
		       0;
}

/* The builtin holds its return address in r15 while it pushes its caller's frame. */
static bool try_frame_maker(struct leaving *leaving)
{
	struct caller_state caller = { .sp = leaving->sp, .fp = leaving->fp };
	uint64_t start = 0;

	if (read_address(leaving, leaving->sp, &caller.pc))
		start = baseline_start_before(leaving, caller.pc);
	if (!start && !leaving->frame.takes_top) {
		caller.pc = leaving->cursor->registers[15];
		start = baseline_start_before(leaving, caller.pc);
	}
	if (!start)
		return false;
	if (leaving->frame.entry_sp == NO_OFFSET)
		return move(leaving, &caller, METHOD_INSTRUCTIONS);
	/* The caller has no frame yet, as at its first instruction. */
	caller.pc = start;
	caller.sp += leaving->frame.entry_sp;
	move(leaving, &caller, METHOD_INSTRUCTIONS);
	leaving->cursor->is_return = false;
	return true;
}

/*
 * V8 is quick to reuse its memory. A word that points into it, where a return address should be, may
 * follow no call only because that code is gone. Any other caller would then be a wrong one.
 */
static bool may_return_to_replaced_code(struct leaving *leaving)
{
	const struct jit_frame *frame = &leaving->frame;
	struct caller_state caller = { 0 };

	if (!(leaving->habits.runtimes & RUNTIME_V8) || leaving->cursor->is_return)
		return false;
	if (rule_is_compact(&frame->rule))
		cursor_find_caller(leaving->cursor, &frame->rule, &caller);
	else if (frame->is_frameless && leaving->cursor->arch->has_link_register)
		caller.pc = leaving->cursor->registers[leaving->cursor->arch->return_register];
	else if (frame->is_frameless && frame->entry_sp != NO_OFFSET)
		read_address(leaving, leaving->sp + frame->entry_sp, &caller.pc);
	return jit_returns_to_generated(leaving->cache, caller.pc) &&
	       !jit_may_be_returned_to(leaving->cache, caller.pc);
}

static bool try_code(struct leaving *leaving)
{
	const struct jit_frame *frame = &leaving->frame;
	uint64_t record = find_record(leaving), return_address;

	if (frame->makes_callers_frame) {
		leaving->is_ambiguous = true;
		return try_frame_maker(leaving);
	}
	if (record && record == leaving->fp && try_record(leaving, record))
		return true;
	leaving->is_ambiguous = may_return_to_replaced_code(leaving);
	if (leaving->is_ambiguous)
		return false;
	if (try_rule(leaving, &frame->rule) || try_cfi(leaving) ||
	    (record && try_record(leaving, record)))
		return true;
	if (frame->is_frameless && (try_frameless(leaving) || leaving->is_ambiguous))
		return !leaving->is_ambiguous;
	if (may_have_pushed_fp(leaving, &return_address) && frame->record == RECORD_UNSEEN)
		return try_stub_start(leaving, return_address);
	return frame->calls && leaving->habits.keeps_frame_pointers &&
	       try_record(leaving, leaving->fp);
}

static bool try_without_code(struct leaving *leaving)
{
	if (leaving->cursor->is_return)
		return leaving->habits.keeps_frame_pointers && try_record(leaving, leaving->fp);
	switch (jit_listed_frame(leaving->cache, leaving->cursor)) {
	case LISTED_FRAMELESS:
		leaving->frame.is_frameless = leaving->frame.is_surely_frameless = true;
		leaving->is_ambiguous = !try_frameless(leaving);
		return !leaving->is_ambiguous;
	case LISTED_RECORD_AT_FP:
		return try_record(leaving, leaving->fp);
	case LISTED_RETURN_ON_STACK:
		leaving->frame.calls = true;
		return false;
	case LISTED_FP_IN_FLUX:
		leaving->is_ambiguous = true;
		return false;
	default:
		return false;
	}
}

static bool find_frame(struct leaving *leaving)
{
	const struct cursor *cursor = leaving->cursor;

	if ((cursor->is_return && is_hotspot_site(leaving, cursor->pc, is_hotspot_return_entry)) ||
	    ((leaving->habits.runtimes & RUNTIME_JVM) && leaving->knows_sp &&
	     is_in_local_subroutine(leaving))) {
		leaving->frame = (struct jit_frame){ .record = RECORD_AT_FP,
						     .record_to_cfa = NO_OFFSET,
						     .is_interpreters = true };
		return true;
	}
	return jit_site_frame(leaving->cache, cursor->pc, cursor->is_return, &leaving->frame);
}

static enum jit_doubt doubt_of(struct leaving *leaving, bool has_code)
{
	const struct cursor *cursor = leaving->cursor;
	uint64_t in_register = 0;

	if (leaving->is_ambiguous)
		return JIT_FP_MAY_BE_CALLERS;
	if (leaving->frame.calls)
		return JIT_RETURN_IS_SAVED;
	if (!cursor->is_return && !cursor->arch->has_link_register && leaving->habits.runtimes &&
	    !leaving->frame.is_frameless &&
	    (!search_registers(leaving, UINT64_MAX, &in_register) || in_register))
		return JIT_FP_MAY_BE_CALLERS;
	return has_code ? JIT_CODE_UNCLEAR : JIT_CODE_UNSEEN;
}

enum stack_end jit_step(struct rule_cache *cache, struct cursor *cursor, uint8_t *method,
			enum jit_doubt *doubt)
{
	const struct unwind_arch *arch = cursor->arch;
	struct leaving leaving = {
		.cache = cache,
		.cursor = cursor,
		.habits = jit_habits(cache),
		.sp = cursor->registers[arch->sp],
		.fp = cursor->registers[arch->fp],
		.knows_sp = cursor_knows(cursor, arch->sp),
		.frame.record_to_cfa = NO_OFFSET,
	};
	bool has_code = find_frame(&leaving);

	if (has_code ? try_code(&leaving) : try_without_code(&leaving)) {
		*method = leaving.method;
		return STEP_TAKEN;
	}
	*doubt = doubt_of(&leaving, has_code);
	return leaving.lacks_memory && cursor_missing(cursor) != END_STACK_MISSING ?
		       cursor_missing(cursor) :
		       END_NO_CFI;
}
