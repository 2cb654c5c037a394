/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_GO_RULES_H
#define UNWIND_GO_RULES_H

/*
 * Rules for Go code, from the stack depths in its table. A goroutine has a stack of its own, and
 * borrows its thread's (the system stack) to schedule, collect garbage, and call C or the vDSO. A
 * few functions of the runtime move between the two, and each has a role here.
 */

#include "elf/go/table.h"
#include "unwind/infer.h"

/* Unless it says otherwise, the rule's offsets apply to the stack pointer. */
enum go_role {
	GO_ORDINARY,
	GO_SCHEDULER, /* the thread has let go of its goroutine */
	GO_INJECTED, /* a signal handler made up the call, so the caller was interrupted */
	GO_VFORK, /* x86-64: the return address is in r12 */
	GO_GROWING, /* morestack, before it moves. On arm64, its caller's link register is in x3 */
	GO_BY_FP, /* they apply to the frame pointer, which may be on another stack */
	GO_BY_SAVED_SP, /* asmcgocall from the system stack, before Go 1.21 gave it a frame */

	/* These have moved to another stack. */
	GO_ON_SYSTEM_STACK, /* they apply to the stack pointer that the goroutine saved */
	GO_GROWING_ON_SYSTEM_STACK, /* the goroutine saved the caller's pc and stack pointer */
	GO_CALLED_BACK, /* they apply to the stack pointer that the system stack saved */
	GO_LOST,
};

/*
 * False unless @site is Go code. The rule of a frame that has moved has an fp_offset only if the
 * chain of frame pointers runs through it.
 */
bool go_find_rule(const struct go_table *table, const struct code_site *site, struct rule *rule);

#endif
