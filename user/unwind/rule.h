/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_RULE_H
#define UNWIND_RULE_H

/* How to leave one frame, in the compact form that nearly every frame has. */

#include "util/base.h"

enum rule_kind {
	RULE_UNDECODED,
	RULE_SP, /* the CFA is sp + cfa_offset */
	RULE_FP, /* the CFA is fp + cfa_offset */
	RULE_ROW, /* it needs the whole CFI row */
	RULE_SIGNAL, /* the kernel's signal frame is at sp */
	RULE_OUTERMOST,
	RULE_NO_CFI,
	RULE_NO_BINARY,
	RULE_BAD_CFI,
};

/* For a register that still holds what the caller needs. No slot is at an odd offset. */
#define IN_REGISTER 1

/* For a frame pointer that was saved, but nobody knows where. */
#define NOWHERE 3

struct rule {
	uint32_t frame; /* what the stack shows for it */
	int32_t cfa_offset;
	int32_t return_offset; /* from the CFA, or IN_REGISTER */
	int32_t fp_offset; /* from the CFA, IN_REGISTER or NOWHERE */
	uint8_t kind; /* enum rule_kind */
	uint8_t method; /* enum unwind_method */
	bool is_plain; /* compact, from .eh_frame, and with the return address in the frame */
	bool is_inferred : 1; /* from the instructions */
	bool may_be_returned_to : 1; /* it follows a call, or its code is not at hand */
	bool may_follow_clone : 1;
	bool has_sought_prologue : 1;
	uint8_t failed_guesses : 4; /* searches of its code that found no rule */
	uint32_t row; /* the cache's own */
};

/* All that a step by a plain rule needs. */
struct plain_rule {
	uint32_t kind; /* enum rule_kind */
	int32_t cfa_offset;
	int32_t return_offset;
	int32_t fp_offset;
};

static inline struct plain_rule rule_as_plain(const struct rule *rule)
{
	return (struct plain_rule){ rule->kind, rule->cfa_offset, rule->return_offset,
				    rule->fp_offset };
}

static inline bool rule_is_compact(const struct rule *rule)
{
	return rule->kind == RULE_SP || rule->kind == RULE_FP;
}

/* Whether a compact rule has the caller's frame pointer just below the return address. */
static inline bool rule_has_frame_record(const struct rule *rule)
{
	return (int64_t)rule->return_offset - rule->fp_offset == 8;
}

#endif
