// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/go_rules.h"

#define MAX_FRAME_BYTES (1 << 30)
#define ARM64_C_CALL_BYTES 16 /* what asmcgocall adds to its frame */

enum special {
	NOT_SPECIAL,
	SYSTEMSTACK,
	ASMCGOCALL,
	CGOCALLBACK,
	CROSSCALL,
	MORESTACK,
	MCALL,
	GOGO,
	CLONE,
	ENTRY,
	SIGTRAMP,
	INJECTED,
	SCHEDULER,
	VFORK,
};

static enum special special_of(const struct go_function *function)
{
	static const struct {
		const char *name;
		enum special special;
	} specials[] = {
		{ "runtime.systemstack", SYSTEMSTACK },
		{ "runtime.asmcgocall", ASMCGOCALL },
		{ "runtime.cgocallback", CGOCALLBACK },
		{ "crosscall2", CROSSCALL },
		{ "runtime.morestack", MORESTACK },
		{ "runtime.morestack_noctxt", MORESTACK },
		{ "runtime.mcall", MCALL },
		{ "gogo", GOGO },
		{ "runtime.clone", CLONE },
		{ "_rt0_amd64_linux", ENTRY },
		{ "_rt0_amd64", ENTRY },
		{ "_rt0_arm64_linux", ENTRY },
		{ "runtime.sigtramp", SIGTRAMP },
		{ "runtime.asyncPreempt", INJECTED },
		{ "runtime.sigpanic", INJECTED },
		{ "runtime.sigpanic0", INJECTED },
		{ "runtime.schedule", SCHEDULER },
		{ "runtime.goschedImpl", SCHEDULER },
		{ "runtime.preemptPark", SCHEDULER },
		{ "syscall.rawVforkSyscall", VFORK },
	};

	for (size_t i = 0; i < ARRAY_SIZE(specials); i++) {
		if (!strcmp(function->name, specials[i].name))
			return specials[i].special;
	}
	return NOT_SPECIAL;
}

/*
 * On x86-64 a frame starts with the usual frame record. On arm64 it ends with the link register,
 * and the frame pointer is just below that.
 */
static void set_depth(const struct unwind_arch *arch, int32_t depth, struct rule *rule)
{
	rule->cfa_offset = depth + arch_call_size(arch);
	rule->return_offset = !arch->has_link_register ? -8 : depth ? -depth : IN_REGISTER;
	rule->fp_offset = depth ? rule->return_offset - 8 : IN_REGISTER;
}

/* Assembly keeps its second case after the return that ends its first. */
static bool follows_first_return(const struct code_site *site, uint64_t start)
{
	struct instruction insn;

	for (uint64_t at = start; at < site->address && site->arch->decode(&site->text, at, &insn);
	     at += insn.length) {
		if (insn.flow == FLOW_RETURN)
			return true;
	}
	return false;
}

/* The table does not say where a function moves the stack pointer, but its instructions do. */
static bool is_on_own_stack(const struct code_site *site, uint64_t start, enum special special,
			    struct rule *rule)
{
	bool returns = special != MORESTACK && special != MCALL && special != GOGO;
	struct rule seen = { 0 };

	if (!(infer_from_start(site, start, &seen) && seen.kind == RULE_SP) &&
	    !(returns && infer_from_return(site, &seen) && seen.kind == RULE_SP))
		return false;
	set_depth(site->arch, seen.cfa_offset - arch_call_size(site->arch), rule);
	return true;
}

/* For a @site where the stack pointer is not what the table says. */
static enum go_role role_after_move(const struct code_site *site, uint64_t start,
				    enum special special, struct rule *rule)
{
	struct rule seen = { 0 };
	bool keeps_fp = infer_from_start(site, start, &seen) && rule_has_frame_record(&seen);

	if (!keeps_fp)
		rule->fp_offset = NOWHERE;
	if (special == MORESTACK)
		return GO_GROWING_ON_SYSTEM_STACK;
	if (special == CGOCALLBACK)
		return GO_CALLED_BACK;
	if (special == SYSTEMSTACK || (special == ASMCGOCALL && !follows_first_return(site, start)))
		return GO_ON_SYSTEM_STACK;
	if (keeps_fp) {
		rule->cfa_offset = seen.cfa_offset;
		rule->return_offset = seen.return_offset;
		rule->fp_offset = seen.fp_offset;
		return GO_BY_FP;
	}
	if (special != ASMCGOCALL || !site->is_return)
		return GO_LOST;
	if (!site->arch->has_link_register)
		return GO_BY_SAVED_SP;
	rule->cfa_offset += ARM64_C_CALL_BYTES;
	return GO_ORDINARY;
}

static bool is_outermost(const struct code_site *site, const struct go_function *function,
			 enum special special)
{
	if (special == CLONE)
		return follows_first_return(site, function->start); /* the new thread's part */
	return special == ENTRY || (function->is_outermost && special != SIGTRAMP);
}

/* On x86-64 a new thread has 0 in rax, which tells it from its parent after the system call. */
static bool may_be_new_thread(const struct code_site *site, uint64_t start)
{
	const uint8_t *code = segment_at(&site->text, start, site->address - start);

	return code && !site->arch->has_link_register &&
	       memmem(code, site->address - start, "\x0f\x05", 2);
}

static enum go_role role_in_place(enum special special, int32_t depth)
{
	if (depth < 0)
		return special == VFORK ? GO_VFORK : GO_LOST;
	if (special == SCHEDULER)
		return GO_SCHEDULER;
	if (special == MORESTACK)
		return GO_GROWING;
	return special == INJECTED ? GO_INJECTED : GO_ORDINARY;
}

bool go_find_rule(const struct go_table *table, const struct code_site *site, struct rule *rule)
{
	uint64_t address = site->address - site->is_return;
	struct go_function function;
	enum special special;
	int32_t depth;

	if (!go_table_find(table, address, &function) ||
	    !go_table_depth(table, &function, address, &depth) || depth % 8 ||
	    depth > MAX_FRAME_BYTES || depth < -MAX_FRAME_BYTES)
		return false;
	special = special_of(&function);
	/* C calls it, and it lays out its frame as it pleases. */
	if (special == CROSSCALL && infer_from_return(site, rule))
		return true;
	rule->kind = is_outermost(site, &function, special) ? RULE_OUTERMOST : RULE_GO;
	rule->method = METHOD_GO_TABLE;
	rule->may_follow_clone |= special == CLONE && may_be_new_thread(site, function.start);
	set_depth(site->arch, depth, rule);
	if (!function.writes_sp || is_on_own_stack(site, function.start, special, rule))
		rule->go_role = role_in_place(special, depth);
	else if (special == MCALL)
		rule->kind =
			RULE_OUTERMOST; /* it starts the system stack afresh, and never returns */
	else
		rule->go_role = role_after_move(site, function.start, special, rule);
	return true;
}
