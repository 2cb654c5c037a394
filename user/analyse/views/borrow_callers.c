// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/borrow_callers.h"

#include "model/counter_name.h"
#include "util/scope.h"

/* An entry that is an instruction's count, or that has samples. */
struct borrower {
	uint64_t function; /* with the tags that rows may tell apart */
	uint64_t samples;
	uint64_t order;
	uint32_t entry;
};

typedef vec_of(struct borrower) borrower_vec;

/* A function's instructions come first. */
static int compare_members(const void *left, const void *right)
{
	const struct borrower *a = left, *b = right;

	return ORDER(a->function, b->function)		 ?:
		       ORDER(!!a->samples, !!b->samples) ?:
		       ORDER(a->order, b->order)	 ?:
							   ORDER(a->entry, b->entry);
}

static void list_members(struct entries *entries, struct split_options options, borrower_vec *out)
{
	struct catalog *catalog = entries->functions->catalog;
	uint32_t unsampled = code_named_stack(&catalog->code, NAME_UNSAMPLED);

	for (size_t i = entries->first_of_run; i < entries->count; i++) {
		struct profile_entry *entry = &entries->items[i];
		struct owner tags = entry->owner;

		if (!entry->samples && catalog->code.stacks.items[tags.stack].parent != unsampled)
			continue;
		if (!options.threads)
			tags.thread =
				options.processes ? catalog->threads.items[tags.thread].leader : 0;
		tags.stack = entries_function(entries, entry);
		/* A scrambled order, so that no caller gets one end of the function. */
		vec_push(out, (struct borrower){ owner_key(&tags), entry->samples,
						 hash_mix(0, entry->owner.stack), i });
	}
	vec_sort(out, compare_members);
}

/* The stack of @instruction's own frame, under the callers of @sampled. */
static uint32_t borrowed_stack(const struct entries *entries, size_t instruction, size_t sampled)
{
	struct code *code = &entries->functions->catalog->code;

	return code_stack_push(code, code->stacks.items[entries->items[sampled].owner.stack].parent,
			       code_leaf(code, entries->items[instruction].owner.stack));
}

/* Each caller takes whole instructions in turn, so the entries at most double. */
static void share_out(struct entries *entries, const struct borrower *instruction,
		      const struct borrower *end, size_t counter)
{
	const struct borrower *sampled = instruction;
	uint64_t left = 0, samples = 0;

	for (; sampled < end && !sampled->samples; sampled++)
		left += entries_tallies(entries, sampled->entry)[counter].value;
	for (const struct borrower *at = sampled; left && at < end; at++) {
		samples += at->samples;
		entries_tallies(entries, at->entry)[counter].hits = at->samples;
	}
	for (const struct borrower *at = sampled; left && at < end; samples -= at++->samples) {
		uint64_t due = (unsigned __int128)left * at->samples / samples;

		for (left -= due; due && instruction < sampled; instruction += due != 0) {
			uint32_t stack = borrowed_stack(entries, instruction->entry, at->entry);

			due -= entries_move_count(entries, instruction->entry, counter, stack, due);
		}
	}
}

void borrow_callers(struct entries *entries, struct split_options options)
{
	const struct catalog *catalog = entries->functions->catalog;
	auto_vec borrower_vec members = { 0 };

	for (size_t counter = 0; counter < MIN(catalog->counters.count, entries->stride);
	     counter++) {
		if (!counter_is_tallied(catalog, counter))
			continue;
		if (!members.count)
			list_members(entries, options, &members);
		for (size_t first = 0, end = 0; first < members.count; first = end) {
			while (end < members.count &&
			       members.items[end].function == members.items[first].function)
				end++;
			share_out(entries, members.items + first, members.items + end, counter);
		}
	}
}
