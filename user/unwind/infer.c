// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/infer.h"

#define MAX_ENTRY_INSTRUCTIONS 64
#define MAX_BLOCK_INSTRUCTIONS 20
#define MAX_FUNCTION_BYTES 4096
#define MAX_PROLOGUES 8
#define MAX_CALLEES 8
#define MAX_CALLEE_DEPTH 2
#define MAX_CALLEE_INSTRUCTIONS 256

static bool fits(int64_t offset)
{
	return offset == (int32_t)offset && offset % 8 == 0;
}

/* Where a return finds the caller's @reg: an offset from @cfa, IN_REGISTER or NOWHERE. */
static int32_t restored_from(const struct path *path, enum tracked_register reg, struct value cfa)
{
	struct value value = path->registers[reg];
	int64_t offset = value.offset - cfa.offset;

	if (value_equal(value, value_initial(reg)))
		return IN_REGISTER;
	if (value.is_loaded && value.base == cfa.base && offset < 0 && fits(offset))
		return (int32_t)offset;
	return NOWHERE;
}

static bool set_rule(const struct code_site *site, struct value cfa, int32_t return_offset,
		     int32_t fp_offset, struct rule *rule)
{
	if (return_offset == NOWHERE || (return_offset == IN_REGISTER && site->is_return) ||
	    !fits(cfa.offset))
		return false;
	if (!value_is_offset_from(cfa, TRACKED_FP) &&
	    !(value_is_offset_from(cfa, TRACKED_SP) && cfa.offset >= 0))
		return false;
	rule->kind = cfa.base == TRACKED_SP ? RULE_SP : RULE_FP;
	rule->cfa_offset = (int32_t)cfa.offset;
	rule->return_offset = return_offset;
	rule->fp_offset = fp_offset;
	rule->is_inferred = true;
	if (return_offset == IN_REGISTER)
		rule->method = METHOD_LINK_REGISTER;
	else
		rule->method =
			rule_has_frame_record(rule) ? METHOD_FRAME_POINTER : METHOD_INSTRUCTIONS;
	return true;
}

bool infer_at_return(const struct code_site *site, const struct path *path, struct rule *rule)
{
	struct value cfa = path->registers[TRACKED_SP];

	/*
	 * A function that calls has a frame, if only to align the stack. Without one, a call that
	 * is not sure to return did not, and the path has run into the next function.
	 */
	if (cfa.base == TRACKED_SP && path->highest_call >= cfa.offset - arch_call_size(site->arch))
		return false;
	return set_rule(site, cfa, restored_from(path, TRACKED_LINK, cfa),
			restored_from(path, TRACKED_FP, cfa), rule);
}

/* x86-64's "leave". It proves a frame pointer even if the return that follows is of some odd kind. */
static bool has_left_frame(const struct code_site *site, const struct path *path)
{
	return !site->arch->has_link_register &&
	       value_equal(path->registers[TRACKED_SP], value_plus(value_initial(TRACKED_FP), 8)) &&
	       value_equal(path->registers[TRACKED_FP], path_load(path, value_initial(TRACKED_FP)));
}

/*
 * Whether the x86-64 function at @start returns, and calls none but others of its kind, at most @depth
 * deep. gcc need not align the stack to call such a function.
 */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool surely_returns(const struct code_site *site, uint64_t start, int depth)
{
	struct explorer explorer;
	bool has_return = false;
	enum flow_kind flow;

	if (site->arch->has_link_register || !start || !depth)
		return false;
	explorer_init(&explorer, site, start);
	explorer.instructions_left = MAX_CALLEE_INSTRUCTIONS;
	do {
		uint64_t address = explorer.path.address;

		flow = explorer_step(&explorer);
		/* A PLT's jump counts as a return too, but is longer than a "ret". */
		if ((flow == FLOW_RETURN && explorer.path.address - address > 2) ||
		    (flow == FLOW_CALL && !surely_returns(site, explorer.target, depth - 1)))
			return false;
		has_return |= flow == FLOW_RETURN;
	} while (explorer_carry_on(&explorer, flow));
	return has_return && explorer.instructions_left;
}

bool infer_from_return(const struct code_site *site, struct rule *rule)
{
	struct explorer explorer;
	enum flow_kind flow;
	uint64_t callee;
	int callees_left = MAX_CALLEES;

	explorer_init(&explorer, site, site->address);
	if (site->is_return && !(site->arch->follows_call(&site->text, site->address, &callee) &&
				 surely_returns(site, callee, MAX_CALLEE_DEPTH)))
		explorer.path.highest_call = 0;
	do {
		int64_t highest_call = explorer.path.highest_call;

		flow = explorer_step(&explorer);
		if (explorer.path.highest_call != highest_call && callees_left-- > 0 &&
		    surely_returns(site, explorer.target, MAX_CALLEE_DEPTH))
			explorer.path.highest_call = highest_call;
		if (flow == FLOW_RETURN && infer_at_return(site, &explorer.path, rule))
			return true;
		if (has_left_frame(site, &explorer.path))
			return set_rule(site, value_plus(value_initial(TRACKED_FP), 16), -8, -16,
					rule);
	} while (explorer_carry_on(&explorer, flow));
	return false;
}

/* Where the arm64 instructions that run straight into @site begin. */
static uint64_t block_start(const struct code_site *site, uint64_t earliest)
{
	const uint64_t length = 4;
	uint64_t start = site->address;
	struct instruction insn;

	for (int i = 0; i < MAX_BLOCK_INSTRUCTIONS && start > earliest; i++, start -= length) {
		if (!site->arch->decode(&site->text, start - length, &insn) ||
		    insn.flow != FLOW_NEXT)
			break;
	}
	return start;
}

static enum flow_kind run_block(struct explorer *explorer, const struct code_site *site,
				uint64_t start)
{
	enum flow_kind flow;

	explorer_init(explorer, site, start);
	explorer->instructions_left = 2 * MAX_BLOCK_INSTRUCTIONS;
	while ((flow = explorer_step(explorer)) == FLOW_NEXT)
		continue;
	return explorer->instructions_left ? flow : FLOW_NEXT;
}

/* A jump at the end of a block that reloads the link register and raises the stack pointer. */
static bool precedes_tail_call(const struct code_site *site)
{
	struct explorer explorer;
	enum flow_kind flow = run_block(&explorer, site, block_start(site, 0));
	const struct value *registers = explorer.path.registers;

	return (flow == FLOW_JUMP || flow == FLOW_STOP) && registers[TRACKED_LINK].is_loaded &&
	       registers[TRACKED_SP].base != UNTRACKED && registers[TRACKED_SP].offset > 0;
}

bool infer_in_epilogue(const struct code_site *site, struct rule *rule)
{
	struct explorer explorer;
	enum flow_kind flow;

	explorer_init(&explorer, site, site->address);
	explorer.instructions_left = 2 * MAX_BLOCK_INSTRUCTIONS;
	do {
		flow = explorer_step(&explorer);
		if (flow == FLOW_RETURN)
			return infer_at_return(site, &explorer.path, rule);
	} while (explorer_carry_on(&explorer, flow == FLOW_CALL ? FLOW_STOP : flow));
	if (!precedes_tail_call(site))
		return false;
	run_block(&explorer, site, site->address);
	return infer_at_return(site, &explorer.path, rule);
}

/* Where a path from a function's start has put the caller's @reg, counting from that start's sp. */
static int32_t saved_at(const struct path *path, enum tracked_register reg, int call_size)
{
	for (unsigned int i = 0; i < path->save_count; i++) {
		const struct save *save = &path->saves[i];

		if (value_equal(save->content, value_initial(reg)) &&
		    value_is_offset_from(save->address, TRACKED_SP) &&
		    fits(save->address.offset - 8))
			return (int32_t)(save->address.offset - call_size);
	}
	return value_equal(path->registers[reg], value_initial(reg)) ? IN_REGISTER : NOWHERE;
}

static bool rule_from_start(const struct code_site *site, const struct path *path,
			    struct rule *rule)
{
	int call_size = arch_call_size(site->arch);
	enum tracked_register base = value_is_offset_from(path->registers[TRACKED_SP], TRACKED_SP) ?
					     TRACKED_SP :
					     TRACKED_FP;
	struct value cfa = { .base = base, .offset = call_size - path->registers[base].offset };

	/* Saving a link register that a call has changed is the next function's prologue. */
	for (unsigned int i = 0; i < path->save_count; i++) {
		if (path->saves[i].content.base == UNTRACKED)
			return false;
	}
	return value_is_offset_from(path->registers[base], TRACKED_SP) &&
	       set_rule(site, cfa, call_size ? -call_size : saved_at(path, TRACKED_LINK, 0),
			saved_at(path, TRACKED_FP, call_size), rule);
}

bool infer_from_start(const struct code_site *site, uint64_t start, struct rule *rule)
{
	struct explorer explorer;

	explorer_init(&explorer, site, start);
	while (explorer.path.address != site->address) {
		enum flow_kind flow = explorer_step(&explorer);

		/* Another function starts between here and the site, so this call ends its own. */
		if (flow == FLOW_CALL && explorer.target >= explorer.path.address &&
		    explorer.target <= site->address)
			flow = FLOW_STOP;
		if (!explorer_carry_on(&explorer, flow))
			return false;
	}
	return rule_from_start(site, &explorer.path, rule);
}

/* Go's arm64 code pushes the link register, and then puts the frame pointer below it. */
static bool starts_frame_record(const struct code_site *site)
{
	struct instruction insn;

	return site->arch->decode(&site->text, site->address, &insn) && insn.effect_count > 1 &&
	       insn.effects[0].kind == EFFECT_STORE && insn.effects[0].reg != TRACKED_SP &&
	       insn.effects[0].base == TRACKED_SP;
}

uint64_t infer_from_nearest_prologue(const struct code_site *site, struct rule *rule)
{
	struct code_site save = *site;
	int tries = 0;

	while (site->address - --save.address <= MAX_FUNCTION_BYTES && tries < MAX_PROLOGUES) {
		struct rule found = *rule;
		uint64_t start;

		if (!starts_frame_record(&save))
			continue;
		tries++;
		start = site->arch->has_link_register ? block_start(&save, 0) : save.address;
		if (infer_from_start(site, start, &found) && rule_has_frame_record(&found)) {
			*rule = found;
			return start;
		}
	}
	return 0;
}

bool infer_in_prologue(const struct code_site *site, uint64_t earliest, struct rule *rule)
{
	return infer_from_start(site, block_start(site, earliest), rule);
}

bool is_entry_code(const struct code_site *site, uint64_t entry)
{
	uint64_t address = entry;
	bool has_called = false;
	struct instruction insn;

	/* The function before the entry point may end in a call. */
	if (site->is_return && site->address == entry)
		return false;
	for (int i = 0; i < MAX_ENTRY_INSTRUCTIONS; i++, address += insn.length) {
		if (address == site->address && (site->is_return || !has_called))
			return true;
		if (!site->arch->decode(&site->text, address, &insn))
			return false;
		/* Its last call need not return: padding or a prologue is the next function. */
		if (has_called && (insn.flow == FLOW_PADDING ||
				   (insn.effect_count && insn.effects[0].kind == EFFECT_STORE)))
			return false;
		if (address == site->address)
			return true;
		if (insn.flow == FLOW_JUMP || insn.flow == FLOW_RETURN || insn.flow == FLOW_STOP)
			return false;
		/* musl's calls the function that follows it. */
		if (insn.flow == FLOW_CALL && insn.target == address + insn.length)
			return site->is_return && site->address == insn.target;
		has_called |= insn.flow == FLOW_CALL;
	}
	return false;
}
