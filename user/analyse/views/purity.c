// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/purity.h"

#include <math.h>

#include "util/alloc.h"
#include "util/scope.h"

double *purity_chances(const struct profile *profile, size_t first)
{
	const struct profile_entry *entries = profile->entries.items + first;
	size_t count = profile->entries.count - first;
	double *chances = alloc_zeroed(count, sizeof(*chances));
	auto_free uint32_t *pair_of = alloc_zeroed(count, sizeof(*pair_of));
	auto_vec u64_vec by_pair = { 0 }, by_thread = { 0 }; /* samples */
	scoped(map_fini) struct map pairs = { 0 }; /* of a thread and a function */

	for (size_t i = 0; i < count; i++) {
		const struct owner *owner = &entries[i].owner;
		uint32_t function;

		if (!entries[i].samples || owner->thread == THREAD_FOLDED)
			continue;
		function = functions_of_frame(profile->functions,
					      code_leaf(&profile->catalog->code, owner->stack));
		pair_of[i] = map_number(&pairs, pair_key(owner->thread, function));
		*vec_slot(&by_pair, pair_of[i]) += entries[i].samples;
		*vec_slot(&by_thread, owner->thread) += entries[i].samples;
	}
	for (size_t i = 0; i < count; i++) {
		if (pair_of[i])
			chances[i] = (double)by_pair.items[pair_of[i]] /
				     (double)by_thread.items[entries[i].owner.thread];
	}
	return chances;
}

double purity_of(uint64_t samples, uint64_t repeats, double expected)
{
	double repeated = (double)repeats / (double)samples, chance = expected / (double)samples;

	if (!samples)
		return NAN;
	return chance >= 1 ? 1 : fmax((repeated - chance) / (1 - chance), 0);
}
