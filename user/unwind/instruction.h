/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A machine instruction, reduced to what it does to the control flow and to the frame. */
#ifndef UNWIND_INSTRUCTION_H
#define UNWIND_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

/* The registers that describe a frame. x86-64 has no link register: its `ret` loads ours. */
enum tracked_register {
	TRACKED_SP,
	TRACKED_FP,
	TRACKED_LINK,
	UNTRACKED, /* Any other register. Its value is never known. */
};

enum effect_kind {
	EFFECT_SET, /* reg = base + offset */
	EFFECT_LOAD, /* reg = *(base + offset) */
	EFFECT_STORE, /* *(base + offset) = reg */
};

struct effect {
	enum effect_kind kind;
	enum tracked_register reg;
	enum tracked_register base;
	int64_t offset;
};

enum flow_kind {
	FLOW_NEXT,
	FLOW_PADDING, /* As FLOW_NEXT, but it may also be the filler between two functions. */
	FLOW_CALL,
	FLOW_JUMP, /* To the target. */
	FLOW_BRANCH, /* To the target or onwards. */
	FLOW_RETURN, /* To TRACKED_LINK, now or through a tail call. */
	FLOW_STOP, /* A trap, or a jump to somewhere unknown. */
};

struct instruction {
	unsigned int length;
	enum flow_kind flow;
	uint64_t target; /* Of a direct jump, branch or call; 0 for an indirect call. */
	unsigned int effect_count;
	struct effect effects[3];
};

static inline void instruction_add(struct instruction *insn, enum effect_kind kind,
				   enum tracked_register reg, enum tracked_register base,
				   int64_t offset)
{
	if (reg != UNTRACKED)
		insn->effects[insn->effect_count++] = (struct effect){ kind, reg, base, offset };
}

static inline void instruction_clobber(struct instruction *insn, enum tracked_register reg)
{
	instruction_add(insn, EFFECT_SET, reg, UNTRACKED, 0);
}

static inline void instruction_move_sp(struct instruction *insn, int64_t bytes)
{
	instruction_add(insn, EFFECT_SET, TRACKED_SP, TRACKED_SP, bytes);
}

#endif
