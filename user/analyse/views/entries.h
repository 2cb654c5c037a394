/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_ENTRIES_H
#define ANALYSE_VIEWS_ENTRIES_H

/* A profile's table: an entry for each distinct owner, with a tally for each counter. */

#include "analyse/ledger/charge.h"
#include "analyse/views/functions.h"

#define FEW_COUNTERS 16 /* with more, a profile and its views may have fewer rows */

/* Only an input with more than FEW_COUNTERS can reach this: 256 MB of tallies. */
#define MAX_TALLIES ((size_t)16 << 20)

/* In an owner's thread: it stands for the folded threads of the program in the other bits. */
#define THREAD_FOLDED (1U << 31)

#define MAX_STROBED_SLOTS 32 /* the module has no more */

struct tally {
	uint64_t value;
	uint64_t hits; /* the samples that observed this counter */
};

static inline void tally_add(struct tally *sum, struct tally part)
{
	sum->value += part.value;
	sum->hits += part.hits;
}

struct profile_entry {
	struct owner owner;
	uint32_t function; /* private: see entries_function() */
	uint32_t strobed_slots; /* those whose weights come from its function's short windows */
	uint64_t samples;
	uint64_t repeats; /* samples whose thread's previous one was in the same function */
	uint64_t region_entries;
	uint64_t context_entries;
	uint64_t borders;
	double chance_repeats; /* those that chance would give, once purity_chances() cannot tell */
};

/* Zero it, and set ->functions. */
struct entries {
	struct profile_entry *items; /* in order of run; these three make it a vector */
	size_t count;
	size_t capacity;
	struct functions *functions;
	size_t first_of_run;
	size_t stride; /* the counters that an entry has */
	bool too_large; /* past MAX_TALLIES, so it takes no more counters */

	/* Private. */
	vec_of(struct tally) tallies;
	u64_vec weights; /* the rest is for the present run only */
	struct map ids;
};

void entries_fini(struct entries *entries);

/* Make room for @counters in each entry. */
void entries_widen(struct entries *entries, size_t counters);

static inline uint64_t owner_key(const struct owner *owner)
{
	uint64_t key = hash_mix(0, pair_key(owner->cpu, owner->run));

	if (unlikely(owner->context | owner->reason))
		key = hash_mix(hash_mix(key, pair_key(owner->context, owner->reason)),
			       owner->waker);
	return hash_mix(hash_mix(key, pair_key(owner->domain, owner->region)),
			pair_key(owner->stack, owner->thread));
}

/* Start to load the memory that entries_find() will need for these owners' keys. */
void entries_prefetch(const struct entries *entries, const uint64_t *keys, size_t count);

/* The index of @owner's entry, which is added if need be. @key is its owner_key(). */
size_t entries_find(struct entries *entries, const struct owner *owner, uint64_t key);

/* Move up to @most of @entry's @counter to the same owner with @stack. Returns how much that was. */
uint64_t entries_move_count(struct entries *entries, size_t entry, size_t counter, uint32_t stack,
			    uint64_t most);

/* The same, where the entry that gets the count is known already. */
uint64_t entries_transfer(struct entries *entries, size_t from, size_t to, size_t counter,
			  uint64_t most);

#define STACK_DROPPED UINT32_MAX

/*
 * After owners have changed: make one of the present run's entries that have the same. Those whose
 * stack is now STACK_DROPPED go.
 */
void entries_merge(struct entries *entries);

void entries_end_run(struct entries *entries);

static inline struct tally *entries_tallies(const struct entries *entries, size_t entry)
{
	return &entries->tallies.items[entry * entries->stride];
}

/* By counter: the weights of its samples that have not been given their counts yet. */
static inline uint64_t *entries_weights(const struct entries *entries, size_t entry)
{
	return &entries->weights.items[(entry - entries->first_of_run) * entries->stride];
}

/* The function of its innermost frame. */
static inline uint32_t entries_function(const struct entries *entries, struct profile_entry *entry)
{
	if (unlikely(!entry->function))
		entry->function = functions_of_frame(
			entries->functions,
			code_leaf(&entries->functions->catalog->code, entry->owner.stack));
	return entry->function;
}

#endif
