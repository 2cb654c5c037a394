// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/purity.h"

#include <math.h>

#include "util/alloc.h"
#include "util/scope.h"

struct tallied {
	uint32_t entry;
	uint32_t function;
	uint64_t samples;
};

static bool has_own_samples(const struct profile_entry *entry)
{
	return entry->samples && entry->owner.thread != THREAD_FOLDED;
}

/*
 * The entries that have samples, by thread: @ends receives where each thread's end. Going through
 * them so needs only one thread's sums at a time, which stay in the cache.
 */
static struct tallied *sort_by_thread(const struct profile *profile, size_t first, uint32_t *ends)
{
	const struct profile_entry *entries = profile->entries.items;
	const struct code *code = &profile->catalog->code;
	struct tallied *sorted;
	uint32_t count = 0;

	for (size_t i = first; i < profile->entries.count; i++) {
		if (has_own_samples(&entries[i]))
			ends[entries[i].owner.thread]++;
	}
	for (size_t thread = 0; thread < profile->catalog->threads.count; thread++) {
		uint32_t own = ends[thread];

		ends[thread] = count;
		count += own;
	}
	sorted = alloc_zeroed(count, sizeof(*sorted));
	for (size_t i = first; i < profile->entries.count; i++) {
		const struct owner *owner = &entries[i].owner;

		if (has_own_samples(&entries[i]))
			sorted[ends[owner->thread]++] =
				(struct tallied){ i - first,
						  functions_of_frame(profile->functions,
								     code_leaf(code, owner->stack)),
						  entries[i].samples };
	}
	return sorted;
}

/* @sums, by function, is all zero before and after. */
static void share_out(const struct tallied *first, const struct tallied *end, uint64_t *sums,
		      double *chances)
{
	uint64_t total = 0;

	for (const struct tallied *one = first; one < end; one++) {
		sums[one->function] += one->samples;
		total += one->samples;
	}
	for (const struct tallied *one = first; one < end; one++)
		chances[one->entry] = (double)sums[one->function] / (double)total;
	for (const struct tallied *one = first; one < end; one++)
		sums[one->function] = 0;
}

double *purity_chances(const struct profile *profile, size_t first)
{
	size_t thread_count = profile->catalog->threads.count;
	auto_free uint32_t *ends = alloc_zeroed(thread_count, sizeof(*ends));
	auto_free struct tallied *sorted = sort_by_thread(profile, first, ends);
	auto_free uint64_t *sums = alloc_zeroed(profile->functions->all.count, sizeof(*sums));
	double *chances = alloc_zeroed(profile->entries.count - first, sizeof(*chances));

	for (size_t thread = 0; thread < thread_count; thread++)
		share_out(sorted + (thread ? ends[thread - 1] : 0), sorted + ends[thread], sums,
			  chances);
	return chances;
}

double purity_of(uint64_t samples, uint64_t repeats, double expected)
{
	double repeated = (double)repeats / (double)samples, chance = expected / (double)samples;

	if (!samples)
		return NAN;
	return chance >= 1 ? 1 : fmax((repeated - chance) / (1 - chance), 0);
}
