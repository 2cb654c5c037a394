/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_WALK_H
#define UNWIND_WALK_H

/* Walks one user stack: registers and memory in, frames out. */

#include "unwind/trail.h"

struct walk {
	struct rule_cache *cache;
	const struct process *process;
	uint32_t *next_frame; /* where the next one goes, innermost first */
	const uint32_t *frames_end;
	struct trail *trail; /* the walk stops where it meets this */
	struct step *steps; /* receives one for each frame */

	/* Results. */
	struct step *next_step;
	uint32_t callers; /* the stack at which it met the trail, or 0 */
	uint8_t last_method; /* enum unwind_method */
	uint8_t worst_method;

	/* Private. */
	struct cursor cursor;
	bool restores_all_registers;
	bool seeks_catcher;
};

/*
 * Append the frames of @raw, and say why there are no more. The cache must have an architecture.
 * Only addresses in mapped code become frames, so no other word of the stack reaches the catalog.
 */
enum stack_end walk_stack(struct walk *walk, const struct raw_stack *raw);

static inline void walk_note_method(struct walk *walk, uint8_t method)
{
	walk->last_method = method;
	walk->worst_method = MAX(walk->worst_method, method);
}

#endif
