/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_HINTS_H
#define MODEL_HINTS_H

/*
 * What the stack stage tells a live backend about a process's code, so that it can copy less of each
 * stack. A frame record is a function's saved frame pointer and return address, side by side, with the
 * frame pointer at them. The backend may forget any hint.
 */

#include "util/base.h"

#define HINT_BYTES 512 /* a vouch is for an aligned block of code of this size */

enum hint {
	HINT_NONE, /* from here outwards, the stack is copied whole */
	HINT_COVERED, /* the binary keeps frame pointers, so they lead past this frame, which is copied */
	HINT_VOUCHED, /* of a frame here, unwinding needs only the frame record */
};

struct stack_hints {
	enum hint (*get)(const struct stack_hints *hints, uint32_t pid, uint64_t address);

	/* Make HINT_NONE into HINT_COVERED, from @start up to @end. */
	void (*cover)(struct stack_hints *hints, uint32_t pid, uint64_t start, uint64_t end);

	/* For the block of an address that is covered. */
	void (*vouch)(struct stack_hints *hints, uint32_t pid, uint64_t address);
	void (*withdraw)(struct stack_hints *hints, uint32_t pid, uint64_t start, uint64_t end);
};

#endif
