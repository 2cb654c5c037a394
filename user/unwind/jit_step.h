/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_JIT_STEP_H
#define UNWIND_JIT_STEP_H

/*
 * Steps out of generated code, and out of the code that V8 generated when it was built. The evidence
 * is the code itself (jit_frame.h), a jitdump's CFI, or a runtime's habit of setting the frame pointer
 * before it calls anything. That habit says nothing of a function that is interrupted in a prologue,
 * an epilogue or a stub without a frame.
 */

#include "unwind/cache.h"
#include "unwind/cursor.h"

/* What is known of a frame that could not be left. */
enum jit_doubt {
	JIT_CODE_UNSEEN,
	JIT_CODE_UNCLEAR,
	JIT_RETURN_IS_SAVED, /* its return address is on the stack, and in no register */
	JIT_FP_MAY_BE_CALLERS, /* and the stack would not show it */
};

/* Whether @place, which has no CFI in a file, is in such code. */
bool jit_step_applies(struct rule_cache *cache, const struct place *place);

/* A step sets @method. END_NO_CFI sets @doubt. */
enum stack_end jit_step(struct rule_cache *cache, struct cursor *cursor, uint8_t *method,
			enum jit_doubt *doubt);

#endif
