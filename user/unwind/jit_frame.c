// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/jit_frame.h"

#include "unwind/jit_idioms.h"

#define MAX_FRAME_BYTES (1 << 20)

/* For a path's highest_call: it has called, though perhaps at an unknown depth. */
#define SOME_CALL (INT64_MIN + 1)

static bool has_called(const struct path *path)
{
	return path->highest_call != INT64_MIN;
}

static bool keeps(const struct path *path, enum tracked_register reg)
{
	return value_equal(path->registers[reg], value_initial(reg));
}

static int32_t small_offset(int64_t offset)
{
	return offset >= 0 && offset < MAX_FRAME_BYTES && offset % 8 == 0 ? (int32_t)offset :
									    NO_OFFSET;
}

static void note_frameless(struct jit_frame *frame, struct value entry_sp)
{
	frame->is_frameless = true;
	if (frame->entry_sp == NO_OFFSET && value_is_offset_from(entry_sp, TRACKED_SP))
		frame->entry_sp = small_offset(entry_sp.offset);
}

/* A prologue lies ahead, which sets the frame pointer to @fp. */
static void note_prologue(const struct code_site *site, struct value fp, struct jit_frame *frame)
{
	frame->is_surely_frameless = true;
	note_frameless(frame, value_plus(fp, 16 - arch_call_size(site->arch)));
}

/* @path has left the function, with @cfa as its stack pointer. False unless it popped a record. */
static bool note_record(const struct code_site *site, const struct path *path, struct value cfa,
			struct jit_frame *frame)
{
	struct value fp = path->registers[TRACKED_FP];
	bool is_at_fp = fp.base == TRACKED_FP && !fp.offset;
	bool is_above = value_is_offset_from(cfa, fp.base) && cfa.offset >= fp.offset + 16;

	if (!fp.is_loaded || !(is_at_fp || (fp.base == TRACKED_SP && fp.offset >= 0)))
		return false;
	/* The frame pointer may be an ordinary register, and this an ordinary load of it. */
	if (!is_at_fp && site->arch->has_link_register &&
	    !value_equal(path->registers[TRACKED_LINK],
			 (struct value){ fp.base, true, fp.offset + 8 }))
		return false;
	if (!is_at_fp && !is_above && cfa.base != UNTRACKED)
		return false;
	frame->record = is_at_fp ? RECORD_AT_FP : RECORD_AT_SP;
	frame->record_offset = (int32_t)MIN(fp.offset, MAX_FRAME_BYTES);
	frame->record_to_cfa = is_above ? small_offset(cfa.offset - fp.offset) : NO_OFFSET;
	return true;
}

/* A return, or a jump that passes the return address on. Returns true if that settles the frame. */
static bool note_exit(const struct code_site *site, const struct path *path, bool is_return,
		      struct jit_frame *frame)
{
	int call_size = arch_call_size(site->arch);
	struct value sp = path->registers[TRACKED_SP];
	struct value cfa = is_return ? sp : value_plus(sp, call_size);

	if (is_return && infer_at_return(site, path, &frame->rule)) {
		frame->record = RECORD_UNSEEN;
		frame->is_frameless = false;
	}
	if (note_record(site, path, cfa, frame))
		return is_return || frame->record == RECORD_AT_FP;
	if (!keeps(path, TRACKED_FP) || has_called(path))
		return frame->rule.kind != RULE_NONE;
	/* Code that overwrites its link register has saved it. */
	if (site->arch->has_link_register && !keeps(path, TRACKED_LINK))
		frame->calls = true;
	else
		note_frameless(frame, value_plus(cfa, -call_size));
	frame->is_surely_frameless |= is_return && frame->is_frameless;
	return frame->rule.kind != RULE_NONE;
}

/* Only the first call of a path tells what state its frame began in. */
static void note_call(const struct code_site *site, struct path *path, bool is_first,
		      struct jit_frame *frame)
{
	struct value fp = path->registers[TRACKED_FP];

	path->highest_call = MAX(path->highest_call, SOME_CALL);
	if (!is_first)
		return;
	if (keeps(path, TRACKED_FP))
		frame->calls = true;
	else if (value_is_offset_from(fp, TRACKED_SP))
		note_prologue(site, fp, frame);
}

/* Returns true if that settles the frame. */
static bool note_dispatch(const struct code_site *site, const struct path *path,
			  struct jit_frame *frame)
{
	struct value fp = path->registers[TRACKED_FP];

	if (keeps(path, TRACKED_FP)) {
		*frame = (struct jit_frame){ .record = RECORD_AT_FP,
					     .record_to_cfa = NO_OFFSET,
					     .is_interpreters = true,
					     .entry_sp = NO_OFFSET };
		return true;
	}
	if (!site->is_return && !fp.is_loaded)
		note_prologue(site, fp, frame);
	return false;
}

/* @path has jumped out of the code at hand. That is a tail call if it has taken its frame down. */
static void note_far_jump(const struct code_site *site, const struct path *path, uint64_t target,
			  struct jit_frame *frame)
{
	struct value cfa = value_plus(path->registers[TRACKED_SP], arch_call_size(site->arch));

	if (frame->record == RECORD_UNSEEN)
		note_record(site, path, cfa, frame);
	if (!has_called(path) && keeps(path, TRACKED_SP) && keeps(path, TRACKED_FP) &&
	    keeps(path, TRACKED_LINK) && !frame->goes_on_at)
		frame->goes_on_at = target;
}

/* @path has just run the instruction at @address, and cannot go on. */
static bool note_stop(const struct code_site *site, struct path *path, uint64_t address,
		      struct jit_frame *frame)
{
	struct value *registers = path->registers;

	switch (jit_exit_at(site, address)) {
	case JIT_EXIT_DISPATCH:
		return note_dispatch(site, path, frame);
	case JIT_EXIT_JUMP:
		frame->is_at_jump |= address == site->address;
		return note_exit(site, path, false, frame);
	case JIT_EXIT_RETURN:
		registers[TRACKED_LINK] = path_load(path, registers[TRACKED_SP]);
		registers[TRACKED_SP] = value_plus(registers[TRACKED_SP], 8);
		return note_exit(site, path, true, frame);
	default:
		if (!segment_at(&site->text, address, 1))
			note_far_jump(site, path, address, frame);
		return false;
	}
}

/* Likewise for a return. */
static bool note_return(const struct code_site *site, const struct path *path, uint64_t address,
			struct jit_frame *frame)
{
	struct value fp = path->registers[TRACKED_FP];

	if (has_called(path) || !may_end_v8_frame_maker(site, address))
		return note_exit(site, path, true, frame);
	frame->makes_callers_frame = true;
	frame->entry_sp = fp.base == TRACKED_SP ? small_offset(fp.offset + 8) : NO_OFFSET;
	return true;
}

/* Whether it is worth going on along @path, which has just changed from @old_fp. */
static bool is_promising(const struct path *path, struct value old_fp, struct jit_frame *frame)
{
	struct value fp = path->registers[TRACKED_FP];

	/* Nothing more can be learnt. It has made a frame of a varying size, if it did not load fp. */
	if (fp.base == UNTRACKED && path->registers[TRACKED_SP].base == UNTRACKED) {
		if (!has_called(path) && !fp.is_loaded)
			note_frameless(frame, UNKNOWN_VALUE);
		return false;
	}
	/* A prologue after a call: the call does not return, and this is the next function. */
	return !has_called(path) || !value_equal(old_fp, value_initial(TRACKED_FP)) ||
	       !value_is_offset_from(fp, TRACKED_SP);
}

/* Before the next instruction of @path is run. */
static void note_instruction(const struct code_site *site, struct path *path,
			     struct jit_frame *frame)
{
	struct value fp = path->registers[TRACKED_FP];
	int passed;

	/* A stub that saves every register reloads its own frame pointer, and then uses it. */
	if (site->is_return && fp.is_loaded && fp.base == TRACKED_SP &&
	    is_leave(site, path->address))
		path->registers[TRACKED_FP] = value_initial(TRACKED_FP);
	if (has_called(path) || !keeps(path, TRACKED_FP))
		return;
	frame->takes_top |= keeps(path, TRACKED_SP) && takes_top_of_stack(site, path->address);
	passed = register_passed_at(site, path->address);
	/* Unless the stack pointer has been replaced, a later jump's target is yet to be loaded. */
	if (path->address != site->address && path->registers[TRACKED_SP].base != UNTRACKED &&
	    jit_exit_at(site, path->address) == JIT_EXIT_JUMP)
		return;
	if (passed >= 0)
		frame->passed_registers |= CFI_BIT(passed);
}

void jit_frame_infer(const struct code_site *site, struct jit_frame *frame)
{
	struct explorer explorer;
	struct path *path = &explorer.path;
	enum flow_kind flow;

	*frame = (struct jit_frame){ .record_to_cfa = NO_OFFSET, .entry_sp = NO_OFFSET };
	if (!site->is_return && v8_baseline_start(site)) {
		note_frameless(frame, value_initial(TRACKED_SP));
		return;
	}
	explorer_init(&explorer, site, site->address);
	if (site->is_return) {
		path->highest_call = 0;
		frame->calls = true;
	}
	do {
		uint64_t address = path->address;
		struct value old_fp = path->registers[TRACKED_FP];
		bool is_first = !has_called(path);

		note_instruction(site, path, frame);
		flow = explorer_step(&explorer);
		if (flow == FLOW_CALL)
			note_call(site, path, is_first, frame);
		if ((flow == FLOW_RETURN && note_return(site, path, address, frame)) ||
		    (flow == FLOW_STOP && explorer.instructions_left &&
		     note_stop(site, path, address, frame)))
			return;
		if (!is_promising(path, old_fp, frame))
			flow = FLOW_STOP;
	} while (explorer_carry_on(&explorer, flow));
}
