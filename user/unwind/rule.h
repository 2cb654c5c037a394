/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_RULE_H
#define UNWIND_RULE_H

/*
 * A rule says how to get from one frame to its caller's. Nearly all are compact: three offsets that
 * restore the stack pointer (sp), the frame pointer (fp) and the return address, and nothing else.
 * A plain rule is a compact one from .eh_frame, with the return address on the stack.
 */

#include "util/base.h"

enum rule_kind {
	RULE_NONE,
	RULE_SP, /* the CFA is sp + cfa_offset */
	RULE_FP, /* the CFA is fp + cfa_offset */
	RULE_ROW, /* it needs the whole CFI row */
	RULE_SIGNAL, /* the kernel's signal frame is at sp */
	RULE_GO, /* its go_role says how the offsets apply */
	RULE_OUTERMOST,
	RULE_NO_CFI,
	RULE_NO_BINARY,
	RULE_BAD_CFI,
};

/* In place of an offset, none of which is odd: the register still holds the caller's value. */
#define IN_REGISTER 1

/* In place of an offset: the frame pointer was saved, but it is not known where. */
#define NOWHERE 3

struct rule {
	int32_t cfa_offset;
	int32_t return_offset; /* from the CFA, or IN_REGISTER */
	int32_t fp_offset; /* from the CFA, IN_REGISTER or NOWHERE */
	uint8_t kind; /* enum rule_kind */
	uint8_t method; /* enum unwind_method */
	uint8_t go_role; /* enum go_role */
	bool is_plain;
	bool is_trampoline : 1; /* the kernel or a runtime, not a call, arranged the return to it */
	bool is_inferred : 1; /* from the instructions */
	bool may_be_returned_to : 1; /* it follows a call, or its code is not at hand */
	bool may_follow_clone : 1;
	bool has_sought_prologue : 1;
	bool has_sought_realignment : 1;
	bool is_realigned : 1; /* by gcc, so that its frame record is not at the top of its frame */
	bool needs_start : 1; /* it has no CFI and no return, and its start is yet to be sought */
	uint8_t failed_guesses : 4; /* searches of its code that found no rule */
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

/* Whether a compact or plain rule has the caller's frame pointer just below the return address. */
#define rule_has_frame_record(rule) ((int64_t)(rule)->return_offset - (rule)->fp_offset == 8)

#endif
