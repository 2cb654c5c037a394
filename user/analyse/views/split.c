// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/split.h"

#include <xxhash.h>

#include "util/radix_sort.h"
#include "util/scope.h"

/* An entry that has counts to give, or weights. */
struct pool_member {
	uint64_t pool;
	uint64_t order; /* of its function; 0 for "[unsampled]" */
	uint32_t entry;
};

struct splitter {
	struct entries *entries;
	struct catalog *catalog;
	struct split_options options;
	uint32_t unsampled;
	u64_vec orders; /* by function */
	vec_of(struct pool_member) members;

	/* The pool in hand: its sources, which are the unsampled entries, and then the rest. */
	const struct pool_member *sources, *sampled, *end;
};

struct pool_sums {
	unsigned __int128 weight;
	uint64_t count;
	uint64_t hits;
};

static void splitter_fini(struct splitter *splitter)
{
	vec_fini(&splitter->orders);
	vec_fini(&splitter->members);
}

/*
 * Shares are rounded as they accumulate. Taking the functions in an order that follows from their
 * names gives each the same total, whether or not the profile keeps its lines and callers apart.
 */
static uint64_t function_order(struct splitter *splitter, struct profile_entry *entry)
{
	uint32_t function = entries_function(splitter->entries, entry);
	const char *name = function_name(splitter->entries->functions, function);
	const char *module = function_module(splitter->entries->functions, function) ?: "";
	uint64_t *order = vec_slot(&splitter->orders, function);

	if (!*order)
		*order = hash_mix(XXH3_64bits(name, strlen(name)),
				  XXH3_64bits(module, strlen(module))) |
			 1;
	return *order;
}

static uint64_t pool_of(const struct splitter *splitter, struct owner owner, bool by_thread)
{
	if (!by_thread && !(owner.thread & THREAD_FOLDED)) {
		const struct thread *thread = &splitter->catalog->threads.items[owner.thread];

		owner.thread = splitter->options.processes ? thread->leader :
							     THREAD_FOLDED | thread->program;
	}
	if (!splitter->options.cpus)
		owner.cpu = CPU_UNKNOWN;
	owner.stack = 0;
	return owner_key(&owner);
}

static bool has_weight(const struct entries *entries, size_t entry)
{
	for (size_t i = 0; i < entries->stride; i++) {
		if (entries_weights(entries, entry)[i])
			return true;
	}
	return false;
}

static void add_member(struct splitter *splitter, size_t index, bool by_thread)
{
	struct profile_entry *entry = &splitter->entries->items[index];
	struct pool_member member = { pool_of(splitter, entry->owner, by_thread), .entry = index };

	if (has_weight(splitter->entries, index))
		member.order = function_order(splitter, entry);
	if (member.order || entry->owner.stack == splitter->unsampled)
		vec_push(&splitter->members, member);
}

static struct pool_sums sum_pool(const struct splitter *splitter, size_t counter)
{
	struct pool_sums sums = { 0 };

	for (const struct pool_member *at = splitter->sources; at < splitter->sampled; at++)
		sums.count += entries_tallies(splitter->entries, at->entry)[counter].value;
	for (const struct pool_member *at = splitter->sampled; at < splitter->end; at++) {
		sums.weight += entries_weights(splitter->entries, at->entry)[counter];
		sums.hits += entries_tallies(splitter->entries, at->entry)[counter].hits;
	}
	return sums;
}

/* Each stack is paid from its own thread and CPU first, and then from whichever have counts left. */
static void share_out(struct splitter *splitter, size_t counter, struct pool_sums sums)
{
	struct entries *entries = splitter->entries;
	const struct pool_member *source = splitter->sources;
	unsigned int shift = sums.weight >> 64 ? 32 : 0; /* so that the product below fits */
	unsigned __int128 weight = 0;
	uint64_t given = 0;

	for (const struct pool_member *at = splitter->sampled; at < splitter->end; at++) {
		struct owner own = entries->items[at->entry].owner;
		uint64_t due;

		weight += entries_weights(entries, at->entry)[counter];
		due = sums.count * (weight >> shift) / (sums.weight >> shift) - given;
		given += due;
		own.stack = splitter->unsampled;
		due -= entries_transfer(entries, entries_find(entries, &own, owner_key(&own)),
					at->entry, counter, due);
		entries_weights(entries, at->entry)[counter] = due;
	}
	for (const struct pool_member *at = splitter->sampled; at < splitter->end; at++) {
		uint32_t stack = entries->items[at->entry].owner.stack;
		uint64_t due = entries_weights(entries, at->entry)[counter];

		while (due && source < splitter->sampled) {
			due -= entries_move_count(entries, source->entry, counter, stack, due);
			source += due != 0;
		}
		entries_weights(entries, at->entry)[counter] = 0;
	}
}

static bool is_strobed(const struct splitter *splitter, const struct pool_member *member,
		       uint32_t slot)
{
	return slot < MAX_STROBED_SLOTS &&
	       splitter->entries->items[member->entry].strobed_slots >> slot & 1;
}

/*
 * A rate from short windows is a measurement, and the other functions' rates are blends. So those
 * others take up the difference from the pool's count, as far as is credible, and what is still over
 * is given to none. @scale is the trigger's count over its weights.
 */
static struct pool_sums keep_strobed_rates(struct splitter *splitter, uint32_t slot, size_t counter,
					   struct pool_sums sums, double scale)
{
	double wanted = (double)sums.count * WEIGHT_UNIT / scale, strobed = 0, blended = 0, factor;
	uint64_t count = sums.count;

	for (const struct pool_member *at = splitter->sampled; at < splitter->end; at++)
		*(is_strobed(splitter, at, slot) ? &strobed : &blended) +=
			(double)entries_weights(splitter->entries, at->entry)[counter];
	if (!strobed)
		return sums;
	factor = blended ? (wanted - strobed) / blended : 1;
	factor = MIN(MAX(factor, 1.0 / MOST_RIDER_GROWTH), MOST_RIDER_GROWTH);
	for (const struct pool_member *at = splitter->sampled; at < splitter->end; at++) {
		uint64_t *weight = &entries_weights(splitter->entries, at->entry)[counter];

		if (!is_strobed(splitter, at, slot))
			*weight = (uint64_t)MIN((double)*weight * factor + 0.5, 0x1p62);
	}
	sums = sum_pool(splitter, counter);
	if (strobed + factor * blended + WEIGHT_UNIT < wanted)
		sums.count = (uint64_t)((double)count * (strobed + factor * blended) / wanted);
	return sums;
}

static void split_pool(struct splitter *splitter, uint64_t least_hits)
{
	const struct run *run = catalog_last_run(splitter->catalog);
	double growth = 1, scale = 1;

	for (uint32_t slot = 0; slot < run->slot_count; slot++) {
		struct pool_sums sums = sum_pool(splitter, run->slot_counters[slot]);
		double estimate = (double)sums.weight / WEIGHT_UNIT;

		if (!sums.weight)
			continue;
		if (!slot) {
			scale = (double)sums.count / estimate;
			growth = MAX(scale, 1);
		}
		if (!(run->trigger_slots >> slot & 1) &&
		    (double)sums.count > estimate * growth * MOST_RIDER_GROWTH)
			sums.count = (uint64_t)(estimate * growth * MOST_RIDER_GROWTH);
		if (sums.hits < least_hits)
			continue;
		if (run->strobes && slot && scale > 0)
			sums = keep_strobed_rates(splitter, slot, run->slot_counters[slot], sums,
						  scale);
		share_out(splitter, run->slot_counters[slot], sums);
	}
}

static void split_pools(struct splitter *splitter, uint64_t least_hits)
{
	/* They were added in order of entry, which stable sorts keep. */
	vec_sort_by(&splitter->members, order);
	vec_sort_by(&splitter->members, pool);
	for (size_t next = 0; next < splitter->members.count;) {
		splitter->sources = splitter->sampled = &splitter->members.items[next];
		while (next < splitter->members.count &&
		       splitter->members.items[next].pool == splitter->sources->pool)
			splitter->sampled += !splitter->members.items[next++].order;
		splitter->end = splitter->members.items + next;
		split_pool(splitter, least_hits);
	}
	splitter->members.count = 0;
}

static bool splitter_init(struct splitter *splitter, struct entries *entries,
			  struct split_options options)
{
	struct catalog *catalog = entries->functions->catalog;

	*splitter = (struct splitter){ entries, catalog, .options = options };
	if (!entries->stride || entries->too_large || !catalog_last_run(catalog)->trigger_slots)
		return false;
	splitter->unsampled = code_named_stack(&catalog->code, NAME_UNSAMPLED);
	return true;
}

void split_own_pools(struct entries *entries, struct split_options options, bool only_gone)
{
	scoped(splitter_fini) struct splitter splitter = { 0 };
	auto_vec u64_vec hits = { 0 }; /* by thread, of all counters: most have too few to sort */
	uint64_t least_hits = options.threads ? 0 : OWN_POOL_HITS;

	if (!splitter_init(&splitter, entries, options))
		return;
	for (size_t i = entries->first_of_run; i < entries->count; i++) {
		uint32_t thread = entries->items[i].owner.thread;

		for (size_t counter = 0; !(thread & THREAD_FOLDED) && counter < entries->stride;
		     counter++)
			*vec_slot(&hits, thread) += entries_tallies(entries, i)[counter].hits;
	}
	for (size_t i = entries->first_of_run; i < entries->count; i++) {
		uint32_t thread = entries->items[i].owner.thread;

		if (!(thread & THREAD_FOLDED) && *vec_slot(&hits, thread) >= least_hits &&
		    (!only_gone || splitter.catalog->threads.items[thread].gone))
			add_member(&splitter, i, true);
	}
	split_pools(&splitter, least_hits);
}

void split_shared_pools(struct entries *entries, struct split_options options)
{
	scoped(splitter_fini) struct splitter splitter = { 0 };

	if (options.threads || !splitter_init(&splitter, entries, options))
		return;
	for (size_t i = entries->first_of_run; i < entries->count; i++)
		add_member(&splitter, i, false);
	split_pools(&splitter, 0);
}
