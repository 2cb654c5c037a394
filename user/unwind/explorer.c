// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/explorer.h"

#define MAX_INSTRUCTIONS 8192

static unsigned int find_save(const struct path *path, struct value address)
{
	unsigned int i = 0;

	while (i < path->save_count && !value_equal(path->saves[i].address, address))
		i++;
	return i;
}

struct value path_load(const struct path *path, struct value address)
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
	struct value operand = value_plus(path->registers[effect->base], effect->offset);

	if (effect->kind == EFFECT_STORE)
		store(path, operand, path->registers[effect->reg]);
	else if (effect->kind == EFFECT_LOAD)
		path->registers[effect->reg] = path_load(path, operand);
	else
		path->registers[effect->reg] = operand;
}

void explorer_init(struct explorer *explorer, const struct code_site *site, uint64_t address)
{
	explorer->site = site;
	explorer->path = (struct path){ .address = address, .highest_call = INT64_MIN };
	for (int reg = 0; reg <= UNTRACKED; reg++)
		explorer->path.registers[reg] = value_initial(reg);
	explorer->pending_count = explorer->target_count = 0;
	explorer->instructions_left = MAX_INSTRUCTIONS;
}

static void defer_target(struct explorer *explorer, uint64_t target)
{
	for (unsigned int i = 0; i < explorer->target_count; i++) {
		if (explorer->targets[i] == target)
			return;
	}
	if (explorer->target_count == MAX_TARGETS || explorer->pending_count == MAX_PENDING_PATHS)
		return;
	explorer->targets[explorer->target_count++] = target;
	explorer->pending[explorer->pending_count] = explorer->path;
	explorer->pending[explorer->pending_count++].address = target;
}

enum flow_kind explorer_step(struct explorer *explorer)
{
	const struct code_site *site = explorer->site;
	struct path *path = &explorer->path;
	struct instruction insn;

	if (!explorer->instructions_left || !site->arch->decode(&site->text, path->address, &insn))
		return FLOW_STOP;
	explorer->instructions_left--;
	for (unsigned int i = 0; i < insn.effect_count; i++)
		apply(path, &insn.effects[i]);
	if (insn.flow == FLOW_CALL && value_is_offset_from(path->registers[TRACKED_SP], TRACKED_SP))
		path->highest_call = MAX(path->highest_call, path->registers[TRACKED_SP].offset);
	if (insn.flow == FLOW_JUMP || insn.flow == FLOW_BRANCH)
		defer_target(explorer, insn.target);
	path->address += insn.length;
	explorer->target = insn.target;
	return insn.flow;
}

bool explorer_carry_on(struct explorer *explorer, enum flow_kind flow)
{
	if (flow != FLOW_JUMP && flow != FLOW_RETURN && flow != FLOW_STOP)
		return true;
	if (!explorer->pending_count)
		return false;
	explorer->path = explorer->pending[--explorer->pending_count];
	return true;
}
