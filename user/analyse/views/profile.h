/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_PROFILE_H
#define ANALYSE_VIEWS_PROFILE_H

/*
 * The views turn an input's counts into what a command shows. Most start from this profile: the
 * counts that passed the filters, with an entry for each distinct owner (stack, thread and so on).
 * Rows group its entries by the keys of --by; flame, call_tree and annotation arrange them by
 * call or by address. It takes tagged events, and is complete after each RUN_END.
 */

#include "analyse/ledger/accounting.h"
#include "analyse/views/askers.h"
#include "analyse/views/code_filter.h"
#include "analyse/views/scaling.h"
#include "analyse/views/split.h"

struct profile_options {
	bool stacks; /* keep callers; without it an entry's stack is its innermost frame alone */
	bool only_symbols; /* without stacks: one frame may stand for all of its symbol */
	bool children; /* --module and --function look at callers too */
	bool cpus; /* keep CPUs apart */
	bool wakers; /* keep waits apart by who ended them */
	bool no_purity; /* without it, samples need no names until their run ends */
	bool folds_threads; /* a program's threads may become one, and lose their ids */
	struct split_options split;

	/* All optional. */
	struct sink *observer; /* sees each event after the accounting has */
	void (*window)(void *argument, const struct window *window);
	lock_wait_taker *lock_wait;
	void *argument; /* of those two */
};

#define WALL_COUNTER "wall" /* the elapsed time, where it is shown as a counter */
#define MEASURE_SAMPLES (-1) /* in place of a counter's index */

struct profile {
	struct sink sink;
	struct catalog *catalog;
	struct functions *functions;
	const struct filter *filter;
	struct code_filter *code_filter;
	struct profile_options options;
	struct entries entries;
	struct scaling scaling;
	uint64_t samples;
	uint64_t refused_samples; /* by --module and --function */
	uint64_t trusting_stacks; /* those that needed --call-graph fp */

	/* Private. */
	bool filters_code; /* so a run has whole stacks until its end */
	bool is_partial; /* the present run rotates or strobes */
	struct accounting *accounting;
	size_t ends_since_folding;
	size_t left_by_folding; /* of its entries, the last time */
	vec_of(struct tally) totals;
	id_vec leaf_stacks; /* by stack */
	id_vec first_frames; /* by symbol */
	id_vec last_functions; /* by thread */
};

/* @functions and @filter must outlive it. */
struct profile *profile_new(struct functions *functions, const struct filter *filter,
			    const struct profile_options *options);
void profile_free(struct profile *profile);

/* Look up every function, for functions_find(). Returns, by stack, whether it is used; free it. */
bool *profile_look_up_functions(const struct profile *profile);

/* Apply --no-kernel to @owner's stacks. False if --module or --function leaves it out. */
bool profile_filter_owner(const struct profile *profile, struct owner *owner);

static inline void release_profile(struct profile **profile)
{
	profile_free(*profile);
}

#define auto_profile __attribute__((cleanup(release_profile)))

static inline struct tally profile_tally(const struct profile *profile, size_t entry,
					 size_t counter)
{
	return counter < profile->entries.stride ?
		       entries_tallies(&profile->entries, entry)[counter] :
		       (struct tally){ 0 };
}

/* The part of an entry's stack that ends in the function whose own cost it is. */
static inline uint32_t profile_own_stack(const struct profile *profile, const struct owner *owner)
{
	return unlikely(owner->reason) ? asking_stack(profile->functions, owner->stack) :
					 owner->stack;
}

/* Over all entries: attributed plus unsampled, after the filters. */
static inline struct tally profile_total(const struct profile *profile, size_t counter)
{
	return counter < profile->totals.count ? profile->totals.items[counter] :
						 (struct tally){ 0 };
}

static inline struct ledger profile_ledger(const struct profile *profile, size_t counter)
{
	struct ledger ledger = accounting_ledger(profile->accounting, counter);
	const byte_vec *unknown = &profile->scaling.unknown;

	ledger.invalid |= counter < unknown->count && unknown->items[counter];
	return ledger;
}

/* What a view goes by unless told: the first counter, if that is valid and covers every sample. */
static inline int profile_default_measure(const struct profile *profile)
{
	const struct catalog *catalog = profile->catalog;

	return catalog->counters.count && !catalog->counts_states &&
			       !profile_ledger(profile, 0).invalid ?
		       0 :
		       MEASURE_SAMPLES;
}

/* Whether it takes a part of the target's threads, or of the run's time. */
static inline bool profile_selects_threads(const struct profile *profile)
{
	return profile->filter->active & ~(1U << FILTER_CPU);
}

static inline bool profile_tells_threads_apart(const struct profile *profile)
{
	return profile->options.split.threads || profile->options.split.processes ||
	       profile_selects_threads(profile);
}

/* Whether the counts of its threads, which are usually exact, are only what their samples show. */
static inline bool profile_estimates_threads(const struct profile *profile)
{
	return profile->catalog->gaps & GAP_READINGS && profile_tells_threads_apart(profile);
}

/*
 * Purity is how much more often than by chance a thread's sample repeats its last one's function.
 * For each entry from @first on, its function's share of its thread's samples; 0 if the entry
 * has its ->chance_repeats already. The caller frees the array.
 */
double *purity_chances(const struct profile *profile, size_t first);

/* Of @samples, @repeats followed one in the same function; chance would give @expected. */
double purity_of(uint64_t samples, uint64_t repeats, double expected);

#endif
