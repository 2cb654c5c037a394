// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/sweep.h"

#define SWEEP_BYTES 16384
#define SHORT_SWEEP_BYTES 256
#define MAX_PROLOGUE_INSTRUCTIONS 24
#define MAX_STARTS 16
#define CALL_ALIGNMENT 16

enum mark {
	MAY_START_FUNCTION = 1 << 0, /* the code before it need not run into it */
	IS_BRANCH_TARGET = 1 << 1,
};

struct sweep {
	uint64_t first; /* the address of marks[0] */
	uint8_t marks[SWEEP_BYTES + 1];
	uint64_t last_branch; /* if the code from it to the site leaves the frame alone; else 0 */
};

static void note_instruction(struct sweep *sweep, uint64_t address, const struct instruction *insn)
{
	if (insn->flow == FLOW_BRANCH) {
		sweep->last_branch = address;
		if (insn->target - sweep->first <= SWEEP_BYTES)
			sweep->marks[insn->target - sweep->first] |= IS_BRANCH_TARGET;
	} else if (insn->effect_count || (insn->flow != FLOW_NEXT && insn->flow != FLOW_PADDING)) {
		sweep->last_branch = 0;
	}
}

/*
 * An x86-64 sweep may begin inside an instruction, but falls into step within a few. False if it is
 * out of step at the site.
 */
static bool sweep_to(const struct code_site *site, uint64_t size, struct sweep *sweep)
{
	uint64_t address = site->address - MIN(site->address - site->text.address, size);
	bool has_ended = address == site->text.address;
	struct instruction insn;

	*sweep = (struct sweep){ .first = address };
	for (; site->address - address - 1 < SWEEP_BYTES; address += insn.length) {
		if (!site->arch->decode(&site->text, address, &insn))
			insn = (struct instruction){ .length =
							     site->arch->has_link_register ? 4 : 1,
						     .flow = FLOW_STOP };
		note_instruction(sweep, address, &insn);
		if (insn.flow == FLOW_PADDING)
			continue;
		if (has_ended)
			sweep->marks[address - sweep->first] |= MAY_START_FUNCTION;
		has_ended = insn.flow != FLOW_NEXT && insn.flow != FLOW_BRANCH;
	}
	if (has_ended && !site->is_return)
		sweep->marks[site->address - sweep->first] |= MAY_START_FUNCTION;
	return address == site->address;
}

static bool has_saved_link_register(const struct path *path)
{
	for (unsigned int i = 0; i < path->save_count; i++) {
		if (value_equal(path->saves[i].content, value_initial(TRACKED_LINK)))
			return true;
	}
	return false;
}

/* Whether the code at @start begins a frame before it calls or jumps. */
static bool is_prologue(const struct code_site *site, uint64_t start)
{
	struct explorer explorer;

	explorer_init(&explorer, site, start);
	for (int i = 0; i < MAX_PROLOGUE_INSTRUCTIONS; i++) {
		enum flow_kind flow = explorer_step(&explorer);

		if (flow != FLOW_NEXT && flow != FLOW_BRANCH && flow != FLOW_PADDING)
			break;
		if (site->arch->has_link_register ? has_saved_link_register(&explorer.path) :
						    explorer.path.registers[TRACKED_SP].offset < 0)
			return true;
	}
	return false;
}

/*
 * The stack is aligned at each call. On x86-64 it is therefore out by a word where a function starts,
 * and aligned in the body of one that calls. So a rule has an unaligned CFA if it was counted from
 * within such a body, or from the function before, through its last call.
 */
static bool try_start(const struct code_site *site, uint64_t start, uint64_t sp, uint64_t fp,
		      struct rule *rule)
{
	struct rule found = *rule;

	if (!infer_from_start(site, start, &found) ||
	    ((found.kind == RULE_SP ? sp : fp) + (uint64_t)found.cfa_offset) % CALL_ALIGNMENT)
		return false;
	*rule = found;
	return true;
}

bool sweep_from_branch(const struct code_site *site, struct rule *rule)
{
	struct code_site branch = *site;
	struct sweep sweep;

	if (!sweep_to(site, SHORT_SWEEP_BYTES, &sweep) || !sweep.last_branch)
		return false;
	branch.address = sweep.last_branch;
	return infer_from_return(&branch, rule);
}

uint64_t sweep_from_start(const struct code_site *site, uint64_t sp, uint64_t fp, struct rule *rule)
{
	/* On arm64, only the saving of the link register shows that a function starts. */
	bool may_be_frameless = !site->is_return && !site->arch->has_link_register;
	struct sweep sweep;
	int tries = 0;

	if (!sweep_to(site, SWEEP_BYTES, &sweep))
		return 0;
	for (uint64_t at = site->address - sweep.first + 1; at-- && tries < MAX_STARTS;) {
		if (!(sweep.marks[at] & MAY_START_FUNCTION))
			continue;
		if (may_be_frameless && !(sweep.marks[at] & IS_BRANCH_TARGET))
			may_be_frameless = false;
		else if (!is_prologue(site, sweep.first + at))
			continue;
		tries++;
		if (try_start(site, sweep.first + at, sp, fp, rule))
			return sweep.first + at;
	}
	return 0;
}

bool sweep_follows_own_call(const struct code_site *site, uint64_t start, uint64_t link)
{
	struct code_site call = { site->arch, site->text, link, true };
	struct rule rule = { 0 };
	uint64_t callee;

	/* A callee between the two may be the function that the site is really in. */
	return site->arch->follows_call(&site->text, link, &callee) && callee &&
	       (callee <= start || callee > site->address) && infer_from_start(&call, start, &rule);
}
