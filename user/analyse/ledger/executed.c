// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/ledger/executed.h"

struct block_sum {
	struct owner owner; /* its stack is the block */
	uint64_t executions;
};

static bool is_in_kernel(const struct code *code, uint32_t block)
{
	return code_frame_in_kernel(code, code_leaf(code, block));
}

static void charge_block(struct executed *executed, struct owner owner, uint64_t executions)
{
	struct code *code = executed->code;
	struct sample_value value = { executed->counters[is_in_kernel(code, owner.stack)],
				      executions };

	for (uint32_t block = owner.stack; block; block = code->stacks.items[block].parent) {
		owner.stack =
			code_stack_push(code, executed->unsampled_stack, code_leaf(code, block));
		charges_next(executed->charges, &owner, 1)->values[0] = value;
		charges_commit(executed->charges);
	}
}

/* Most threads run the same blocks, so sum them first. */
static void add_to_sum(struct executed *executed, const struct owner *owner, uint64_t executions)
{
	uint64_t key = hash_mix(hash_mix(0, pair_key(owner->domain, owner->region)), owner->stack);
	uint32_t id;

	while ((id = map_get(&executed->sum_ids, key)) &&
	       memcmp(&executed->sums.items[id - 1].owner, owner, sizeof(*owner)) != 0)
		key++;
	if (!id) {
		vec_push(&executed->sums, (struct block_sum){ .owner = *owner });
		id = executed->sums.count;
		map_set(&executed->sum_ids, key, id);
	}
	executed->sums.items[id - 1].executions += executions;
}

void executed_add(struct executed *executed, const struct event *event, struct owner owner)
{
	const struct code *code = executed->code;

	owner.thread = executed->by_thread ? owner.thread : 0;
	for (uint32_t i = 0; i < event->tally.count; i++) {
		struct block_count count = event->tally.blocks[i];

		/* A block that a damaged chunk defined has no known length. */
		if (code->frames.items[code_leaf(code, count.block)].kind == FRAME_NAME)
			continue;
		executed->totals[is_in_kernel(code, count.block)] +=
			count.executions * code->stacks.items[count.block].depth;
		owner.stack = count.block;
		if (event->tags.selected && executed->by_thread)
			charge_block(executed, owner, count.executions);
		else if (event->tags.selected)
			add_to_sum(executed, &owner, count.executions);
	}
}

void executed_finish(struct executed *executed)
{
	vec_for_each(sum, &executed->sums)
		charge_block(executed, sum->owner, sum->executions);
	executed_fini(executed);
}

void executed_fini(struct executed *executed)
{
	vec_fini(&executed->sums);
	map_fini(&executed->sum_ids);
}
