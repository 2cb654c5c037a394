/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_GO_STEPS_H
#define UNWIND_GO_STEPS_H

/*
 * Steps out of Go frames, and between a goroutine's stack and the system stack (go_rules.h). The
 * module copies both, with the runtime's records of where each was left. perf copies only the one in
 * use, but the kernel's chain of frame pointers may lead on from there.
 */

#include "unwind/cache.h"
#include "unwind/cursor.h"

/* What a walk has learnt from its inner frames. It starts zeroed, but for the result. */
struct go_walk {
	const struct unwind_result *result; /* its last frame is the cursor's */
	uint64_t goroutine_sp; /* where each stack goes on; 0 until a callback has been passed */
	uint64_t system_sp;
	uint64_t link; /* arm64: the return address of a caller that has no frame yet */
	uint32_t next_in_chain; /* not 0 once the walk follows the kernel's chain */
	uint32_t crossings; /* from one stack to another, which junk could make endless */
	bool is_scheduling;
};

/* @rule is of kind RULE_GO. A step may change @method. */
enum stack_end go_step(struct go_walk *walk, struct rule_cache *cache, struct cursor *cursor,
		       struct rule rule, uint8_t *method);

#endif
