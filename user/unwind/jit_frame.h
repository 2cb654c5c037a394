/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_JIT_FRAME_H
#define UNWIND_JIT_FRAME_H

/*
 * What generated code shows of its own frame. It is followed like any code without CFI (infer.h), but
 * it often has no plain return: it ends in a jump, or holds its return address in a register for a
 * while, or pops a varying number of arguments. So each path may give just part of the answer.
 * A frame record is the caller's frame pointer, and then the return address.
 */

#include "unwind/infer.h"

#define NO_OFFSET INT32_MIN

enum record_base {
	RECORD_UNSEEN,
	RECORD_AT_FP,
	RECORD_AT_SP,
};

struct jit_frame {
	struct rule rule; /* from a plain return; else of kind RULE_NONE */

	/* The record from which it restores the frame pointer. */
	enum record_base record;
	int32_t record_offset; /* from that base */
	int32_t record_to_cfa; /* or NO_OFFSET if it then sets the stack pointer from elsewhere */
	bool is_interpreters; /* HotSpot's */

	/* It has yet to make a record, or has taken it down, or jumps on without one. */
	bool is_frameless;
	bool is_surely_frameless; /* by a prologue or a return: a jump may also pass a frame on */
	int32_t entry_sp; /* then, how far above sp its return address would be; or NO_OFFSET */
	uint64_t passed_registers; /* a mask of those that it pushes or jumps to: one may hold it */
	bool takes_top; /* it starts by taking the word at sp, which may be the return address */
	bool is_at_jump; /* to such a register, which nothing changes first */

	/* It is V8's builtin that makes its caller's frame. entry_sp is that caller's, until it has. */
	bool makes_callers_frame;

	/* It gets to a call with the frame pointer as it is. */
	bool calls;

	/* Where it jumps, out of the code at hand, without having touched the frame; or 0. */
	uint64_t goes_on_at;
};

void jit_frame_infer(const struct code_site *site, struct jit_frame *frame);

#endif
