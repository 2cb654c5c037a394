// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/infer.h"

#define MAX_INSTRUCTIONS 2048
#define MAX_ENTRY_INSTRUCTIONS 64
#define MAX_BLOCK_INSTRUCTIONS 20
#define MAX_PENDING_PATHS 32
#define MAX_TARGETS 256
#define MAX_SAVES 4

/* A tracked register as it was when the search began, plus an offset; or the word at that sum. */
struct value {
	enum tracked_register base; /* UNTRACKED when the value is unknown */
	bool is_loaded;
	int64_t offset;
};

#define UNKNOWN_VALUE ((struct value){ .base = UNTRACKED })

struct save {
	struct value address;
	struct value content;
};

struct path {
	uint64_t address;
	struct value registers[UNTRACKED + 1];
	struct save saves[MAX_SAVES];
	unsigned int save_count;
	int64_t highest_call; /* the stack pointer's offset at its shallowest call */
};

/* A depth-first search that takes each branch target once. */
struct search {
	const struct code_site *site;
	struct path path;
	struct path pending[MAX_PENDING_PATHS];
	unsigned int pending_count;
	uint64_t targets[MAX_TARGETS];
	unsigned int target_count;
	unsigned int instructions_left;
};

static bool value_equal(struct value a, struct value b)
{
	return a.base != UNTRACKED && a.base == b.base && a.is_loaded == b.is_loaded &&
	       a.offset == b.offset;
}

static struct value initial(enum tracked_register reg)
{
	return (struct value){ .base = reg };
}

static bool is_offset_from(struct value value, enum tracked_register base)
{
	return value.base == base && !value.is_loaded;
}

static struct value plus(struct value value, int64_t offset)
{
	if (value.is_loaded && offset)
		return UNKNOWN_VALUE;
	value.offset += offset;
	return value;
}

static unsigned int find_save(const struct path *path, struct value address)
{
	unsigned int i = 0;

	while (i < path->save_count && !value_equal(path->saves[i].address, address))
		i++;
	return i;
}

static struct value load(const struct path *path, struct value address)
{
	unsigned int i = find_save(path, address);

	if (i < path->save_count)
		return path->saves[i].content;
	if (address.is_loaded)
		return UNKNOWN_VALUE;
	address.is_loaded = true;
	return address;
}

static void store(struct path *path, struct value address, struct value content)
{
	unsigned int i = find_save(path, address);

	if (i == MAX_SAVES || address.base == UNTRACKED)
		return;
	path->saves[i] = (struct save){ address, content };
	path->save_count += i == path->save_count;
}

static void apply(struct path *path, const struct effect *effect)
{
	struct value operand = plus(path->registers[effect->base], effect->offset);

	if (effect->kind == EFFECT_STORE)
		store(path, operand, path->registers[effect->reg]);
	else if (effect->kind == EFFECT_LOAD)
		path->registers[effect->reg] = load(path, operand);
	else
		path->registers[effect->reg] = operand;
}

static void search_init(struct search *search, const struct code_site *site, uint64_t address)
{
	search->site = site;
	search->path = (struct path){ .address = address, .highest_call = INT64_MIN };
	for (int reg = 0; reg <= UNTRACKED; reg++)
		search->path.registers[reg] = initial(reg);
	search->pending_count = search->target_count = 0;
	search->instructions_left = MAX_INSTRUCTIONS;
}

static void defer_target(struct search *search, uint64_t target)
{
	for (unsigned int i = 0; i < search->target_count; i++) {
		if (search->targets[i] == target)
			return;
	}
	if (search->target_count == MAX_TARGETS || search->pending_count == MAX_PENDING_PATHS)
		return;
	search->targets[search->target_count++] = target;
	search->pending[search->pending_count] = search->path;
	search->pending[search->pending_count++].address = target;
}

/* Run one instruction of the current path, and say how it went on. */
static enum flow_kind step(struct search *search)
{
	const struct code_site *site = search->site;
	struct path *path = &search->path;
	struct instruction insn;

	if (!search->instructions_left || !site->arch->decode(&site->text, path->address, &insn))
		return FLOW_STOP;
	search->instructions_left--;
	for (unsigned int i = 0; i < insn.effect_count; i++)
		apply(path, &insn.effects[i]);
	if (insn.flow == FLOW_CALL && is_offset_from(path->registers[TRACKED_SP], TRACKED_SP))
		path->highest_call = MAX(path->highest_call, path->registers[TRACKED_SP].offset);
	if (insn.flow == FLOW_JUMP || insn.flow == FLOW_BRANCH)
		defer_target(search, insn.target);
	path->address += insn.length;
	return insn.flow;
}

/* After a step: take up another path if this one has ended. False when none is left. */
static bool carry_on(struct search *search, enum flow_kind flow)
{
	if (flow != FLOW_JUMP && flow != FLOW_RETURN && flow != FLOW_STOP)
		return true;
	if (!search->pending_count)
		return false;
	search->path = search->pending[--search->pending_count];
	return true;
}

static bool fits(int64_t offset)
{
	return offset == (int32_t)offset && offset % 8 == 0;
}

/* Where a return finds the caller's @reg: an offset from @cfa, IN_REGISTER or NOWHERE. */
static int32_t restored_from(const struct path *path, enum tracked_register reg, struct value cfa)
{
	struct value value = path->registers[reg];
	int64_t offset = value.offset - cfa.offset;

	if (value_equal(value, initial(reg)))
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
	if (!is_offset_from(cfa, TRACKED_FP) &&
	    !(is_offset_from(cfa, TRACKED_SP) && cfa.offset >= 0))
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

static bool rule_from_return(const struct code_site *site, const struct path *path,
			     struct rule *rule)
{
	struct value cfa = path->registers[TRACKED_SP];

	/*
	 * A function that calls has a frame, if only to align the stack. Without one, the call did
	 * not return, and the path has run into the next function.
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
	       value_equal(path->registers[TRACKED_SP], plus(initial(TRACKED_FP), 8)) &&
	       value_equal(path->registers[TRACKED_FP], load(path, initial(TRACKED_FP)));
}

bool infer_from_return(const struct code_site *site, struct rule *rule)
{
	struct search search;
	enum flow_kind flow;

	search_init(&search, site, site->address);
	if (site->is_return)
		search.path.highest_call = 0;
	do {
		flow = step(&search);
		if (flow == FLOW_RETURN && rule_from_return(site, &search.path, rule))
			return true;
		if (has_left_frame(site, &search.path))
			return set_rule(site, plus(initial(TRACKED_FP), 16), -8, -16, rule);
	} while (carry_on(&search, flow));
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

static enum flow_kind run_block(struct search *search, const struct code_site *site, uint64_t start)
{
	enum flow_kind flow;

	search_init(search, site, start);
	search->instructions_left = 2 * MAX_BLOCK_INSTRUCTIONS;
	while ((flow = step(search)) == FLOW_NEXT)
		continue;
	return search->instructions_left ? flow : FLOW_NEXT;
}

/* A jump at the end of a block that reloads the link register and raises the stack pointer. */
static bool precedes_tail_call(const struct code_site *site)
{
	struct search search;
	enum flow_kind flow = run_block(&search, site, block_start(site, 0));
	const struct value *registers = search.path.registers;

	return (flow == FLOW_JUMP || flow == FLOW_STOP) && registers[TRACKED_LINK].is_loaded &&
	       registers[TRACKED_SP].base != UNTRACKED && registers[TRACKED_SP].offset > 0;
}

bool infer_in_epilogue(const struct code_site *site, struct rule *rule)
{
	struct search search;
	enum flow_kind flow;

	search_init(&search, site, site->address);
	search.instructions_left = 2 * MAX_BLOCK_INSTRUCTIONS;
	do {
		flow = step(&search);
		if (flow == FLOW_RETURN)
			return rule_from_return(site, &search.path, rule);
	} while (carry_on(&search, flow == FLOW_CALL ? FLOW_STOP : flow));
	if (!precedes_tail_call(site))
		return false;
	run_block(&search, site, site->address);
	return rule_from_return(site, &search.path, rule);
}

/* Where a path from a function's start has put the caller's @reg, counting from that start's sp. */
static int32_t saved_at(const struct path *path, enum tracked_register reg, int call_size)
{
	for (unsigned int i = 0; i < path->save_count; i++) {
		const struct save *save = &path->saves[i];

		if (value_equal(save->content, initial(reg)) &&
		    is_offset_from(save->address, TRACKED_SP) && fits(save->address.offset - 8))
			return (int32_t)(save->address.offset - call_size);
	}
	return value_equal(path->registers[reg], initial(reg)) ? IN_REGISTER : NOWHERE;
}

static bool rule_from_start(const struct code_site *site, const struct path *path,
			    struct rule *rule)
{
	int call_size = arch_call_size(site->arch);
	enum tracked_register base =
		is_offset_from(path->registers[TRACKED_SP], TRACKED_SP) ? TRACKED_SP : TRACKED_FP;
	struct value cfa = { .base = base, .offset = call_size - path->registers[base].offset };

	/* Saving a link register that a call has changed is the next function's prologue. */
	for (unsigned int i = 0; i < path->save_count; i++) {
		if (path->saves[i].content.base == UNTRACKED)
			return false;
	}
	return is_offset_from(path->registers[base], TRACKED_SP) &&
	       set_rule(site, cfa, call_size ? -call_size : saved_at(path, TRACKED_LINK, 0),
			saved_at(path, TRACKED_FP, call_size), rule);
}

bool infer_from_start(const struct code_site *site, uint64_t start, struct rule *rule)
{
	struct search search;

	search_init(&search, site, start);
	while (search.path.address != site->address) {
		if (!carry_on(&search, step(&search)))
			return false;
	}
	return rule_from_start(site, &search.path, rule);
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
		has_called |= insn.flow == FLOW_CALL;
	}
	return false;
}
