// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/profile.h"

#include <math.h>

#include "util/alloc.h"
#include "util/scope.h"

/* Only an input with more than FEW_COUNTERS can reach this: 256 MB of tallies. */
#define MAX_TALLIES ((size_t)16 << 20)

/* Fewer entries, or fewer threads that end, are not worth folding. */
#define FEW_ENDS 64
#define FEW_ENTRIES ((size_t)1 << 15)

static bool is_too_large(size_t entries, size_t stride)
{
	return stride > FEW_COUNTERS && entries * stride > MAX_TALLIES;
}

static void widen(struct profile *profile, size_t counters)
{
	size_t old = profile->stride, stride = MAX(counters, old > FEW_COUNTERS ? old * 3 / 2 : 0);
	struct tally *tallies;

	profile->too_large |= is_too_large(profile->entries.count, stride);
	if (profile->too_large)
		return;
	vec_extend(&profile->tallies, profile->entries.count * stride);
	tallies = profile->tallies.items;
	for (size_t entry = profile->entries.count; entry--;) {
		memmove(&tallies[entry * stride], &tallies[entry * old], old * sizeof(*tallies));
		memset(&tallies[entry * stride + old], 0, (stride - old) * sizeof(*tallies));
	}
	vec_extend(&profile->totals, stride);
	profile->stride = stride;
}

/* The frame that stands for @frame: the first one met of its symbol, if that is all that matters. */
static uint32_t kept_frame(struct profile *profile, uint32_t frame)
{
	uint32_t symbol, *first;

	if (!profile->options.only_symbols)
		return frame;
	functions_of_frame(profile->functions, frame);
	symbol = profile->catalog->code.frames.items[frame].symbol;
	first = vec_slot(&profile->first_frames, symbol);
	if (!*first || !symbol)
		*first = frame;
	return *first;
}

static uint32_t leaf_stack(struct profile *profile, uint32_t stack)
{
	struct code *code = &profile->catalog->code;
	uint32_t *known = vec_slot(&profile->leaf_stacks, stack);

	if (unlikely(!*known))
		*known = code_stack_push(code, 0, kept_frame(profile, code_leaf(code, stack)));
	return *known;
}

static uint64_t owner_key(const struct owner *owner)
{
	return hash_mix(hash_mix(hash_mix(0, pair_key(owner->cpu, owner->run)),
				 pair_key(owner->domain, owner->region)),
			pair_key(owner->stack, owner->thread));
}

static struct tally *entry_tallies(const struct profile *profile, size_t entry)
{
	return &profile->tallies.items[entry * profile->stride];
}

/* The index of @owner's entry, plus one. Else 0, and *@key has moved on to one that is free. */
static in_line uint32_t look_up(const struct profile *profile, const struct owner *owner,
				uint64_t *key)
{
	uint32_t id;

	while ((id = map_get(&profile->entry_ids, *key)) &&
	       memcmp(&profile->entries.items[id - 1].owner, owner, sizeof(*owner)) != 0)
		++*key;
	return id;
}

static size_t find_entry(struct profile *profile, const struct owner *owner, uint64_t key)
{
	uint32_t id = look_up(profile, owner, &key);

	if (likely(id))
		return id - 1;
	vec_push(&profile->entries, (struct profile_entry){ .owner = *owner });
	vec_extend(&profile->tallies, profile->entries.count * profile->stride);
	map_set(&profile->entry_ids, key, profile->entries.count);
	profile->too_large |= is_too_large(profile->entries.count, profile->stride);
	return profile->entries.count - 1;
}

static void merge_entry(struct profile *profile, size_t into, size_t from)
{
	struct profile_entry *sum = &profile->entries.items[into],
			     *part = &profile->entries.items[from];
	struct tally *sums = entry_tallies(profile, into), *parts = entry_tallies(profile, from);

	sum->samples += part->samples;
	sum->repeats += part->repeats;
	sum->region_entries += part->region_entries;
	sum->chance_repeats += part->chance_repeats;
	for (size_t i = 0; i < profile->stride; i++)
		tally_add(&sums[i], parts[i]);
}

double *purity_chances(const struct profile *profile, size_t first)
{
	const struct profile_entry *entries = profile->entries.items;
	size_t count = profile->entries.count - first;
	double *chances = alloc_zeroed(count, sizeof(*chances));
	auto_free uint32_t *pair_of = alloc_zeroed(count, sizeof(*pair_of));
	auto_vec u64_vec by_pair = { 0 }, by_thread = { 0 }; /* samples */
	scoped(map_fini) struct map pairs = { 0 }; /* of a thread and a function */

	for (size_t i = 0; i < count; i++) {
		const struct owner *owner = &entries[first + i].owner;
		uint32_t function;

		if (!entries[first + i].samples || owner->thread == THREAD_FOLDED)
			continue;
		function = functions_of_frame(profile->functions,
					      code_leaf(&profile->catalog->code, owner->stack));
		pair_of[i] = map_number(&pairs, pair_key(owner->thread, function));
		*vec_slot(&by_pair, pair_of[i]) += entries[first + i].samples;
		*vec_slot(&by_thread, owner->thread) += entries[first + i].samples;
	}
	for (size_t i = 0; i < count; i++) {
		if (pair_of[i])
			chances[i] = (double)*vec_slot(&by_pair, pair_of[i]) /
				     (double)*vec_slot(&by_thread, entries[first + i].owner.thread);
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

/* Merge the entries of ended threads, so that memory grows only with the live ones. */
static void fold_ended_threads(struct profile *profile)
{
	const struct thread *threads = profile->catalog->threads.items;
	size_t first = profile->first_of_run, kept = first;
	auto_free double *chances = purity_chances(profile, first);

	map_clear(&profile->entry_ids);
	for (size_t i = first; i < profile->entries.count; i++) {
		struct profile_entry *entry = &profile->entries.items[i];
		uint64_t key;
		uint32_t id;

		if (entry->owner.thread != THREAD_FOLDED && threads[entry->owner.thread].ended) {
			entry->owner.thread = THREAD_FOLDED;
			entry->chance_repeats = (double)entry->samples * chances[i - first];
		}
		key = owner_key(&entry->owner);
		id = look_up(profile, &entry->owner, &key);
		if (id) {
			merge_entry(profile, id - 1, i);
			continue;
		}
		profile->entries.items[kept] = *entry;
		if (profile->stride)
			memmove(entry_tallies(profile, kept), entry_tallies(profile, i),
				profile->stride * sizeof(struct tally));
		map_set(&profile->entry_ids, key, ++kept);
	}
	profile->entries.count = kept;
	profile->tallies.count = kept * profile->stride;
	profile->left_by_folding = kept - first;
	profile->ends_since_folding = 0;
}

/* Let the tagger reuse the ids of gone threads: after folding, no entry refers to them. */
static void give_up_gone_threads(struct profile *profile)
{
	struct catalog *catalog = profile->catalog;

	for (uint32_t id = 1; id < catalog->threads.count; id++) {
		struct thread *thread = &catalog->threads.items[id];

		if (!thread->gone || thread->run != catalog->runs.count - 1)
			continue;
		thread->gone = false;
		*vec_slot(&profile->last_functions, id) = 0;
		vec_push(&catalog->threads.spare, id);
	}
}

/* Folding visits every entry and thread, so it waits until enough of them are new. */
static bool is_folding_due(const struct profile *profile)
{
	size_t entries = profile->entries.count - profile->first_of_run;

	return profile->options.folds_threads && profile->ends_since_folding >= FEW_ENDS &&
	       entries + profile->ends_since_folding >=
		       FEW_ENTRIES + 2 * profile->left_by_folding +
			       profile->catalog->threads.count / 16;
}

static void count_sample(struct profile *profile, struct profile_entry *entry)
{
	uint32_t *last = vec_slot(&profile->last_functions, entry->owner.thread);

	if (unlikely(!entry->function))
		entry->function = functions_of_frame(
			profile->functions, code_leaf(&profile->catalog->code, entry->owner.stack));
	profile->samples++;
	entry->samples++;
	entry->repeats += *last == entry->function;
	*last = entry->function;
}

static void add_charge(struct profile *profile, const struct charge *charge, uint64_t key)
{
	const struct sample_value *values = charge->values;
	size_t entry = find_entry(profile, &charge->owner, key);

	for (uint32_t i = 0; i < charge->value_count; i++) {
		struct tally part = { values[i].value, charge->is_hit };

		tally_add(&entry_tallies(profile, entry)[values[i].counter], part);
		tally_add(&profile->totals.items[values[i].counter], part);
	}
	profile->entries.items[entry].region_entries += charge->is_entry;
	if (charge->is_sample)
		count_sample(profile, &profile->entries.items[entry]);
}

/* The loops are apart so that each can prefetch the memory that the next one reads. */
static void take_charges(void *argument, struct charge *charges, size_t count)
{
	struct profile *profile = argument;
	const struct map *ids = &profile->entry_ids;
	uint64_t keys[BATCH_CHARGES];

	if (unlikely(profile->catalog->counters.count > profile->stride))
		widen(profile, profile->catalog->counters.count);
	for (size_t i = 0; i < count && !profile->options.stacks; i++)
		charges[i].owner.stack = leaf_stack(profile, charges[i].owner.stack);
	for (size_t i = 0; i < count; i++) {
		keys[i] = owner_key(&charges[i].owner);
		if (ids->slots)
			__builtin_prefetch(&ids->slots[map_home(ids, keys[i])]);
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t id = map_get(ids, keys[i]);

		if (id) {
			__builtin_prefetch(&profile->entries.items[id - 1]);
			__builtin_prefetch(&profile->entries.items[id - 1].region_entries);
			__builtin_prefetch(entry_tallies(profile, id - 1));
		}
	}
	for (size_t i = 0; i < count && !profile->too_large; i++)
		add_charge(profile, &charges[i], keys[i]);
}

static void take_window(void *argument, const struct window *window)
{
	const struct profile *profile = argument;

	profile->options.window(profile->options.window_argument, window);
}

static int take(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct profile *profile = container_of(sink, struct profile, sink);
	int status = sink_take(accounting_sink(profile->accounting), events, count, err);

	if (events->type == EVENT_RUN_END) {
		/* No later charge has the same owner, which includes the run. */
		map_fini(&profile->entry_ids);
		profile->first_of_run = profile->entries.count;
		profile->left_by_folding = 0;
	} else if (events->type == EVENT_EXIT || events->type == EVENT_EXEC) {
		profile->ends_since_folding++;
	} else if (events->type == EVENT_FORK && is_folding_due(profile)) {
		accounting_flush(profile->accounting);
		fold_ended_threads(profile);
		give_up_gone_threads(profile);
	}
	if (unlikely(profile->too_large))
		return fail(
			err, E2BIG,
			"%zu counters times %zu stacks is past the limit of %zu values; select less with --pid, --cpu or --time",
			profile->catalog->counters.count, profile->entries.count, MAX_TALLIES);
	if (status >= 0 && profile->options.observer)
		return sink_take(profile->options.observer, events, count, err);
	return status;
}

struct profile *profile_new(struct functions *functions, const struct filter *filter,
			    const struct profile_options *options)
{
	struct profile *profile = alloc_one(struct profile);
	struct accounting_client client = { .window = options->window ? take_window : NULL,
					    .charge = take_charges,
					    .argument = profile,
					    .by_cpu = options->cpus };

	profile->sink.take = take;
	profile->catalog = functions->catalog;
	profile->functions = functions;
	profile->options = *options;
	profile->accounting = accounting_new(profile->catalog, filter, &client);
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	accounting_free(profile->accounting);
	vec_fini(&profile->entries);
	map_fini(&profile->entry_ids);
	vec_fini(&profile->tallies);
	vec_fini(&profile->totals);
	vec_fini(&profile->leaf_stacks);
	vec_fini(&profile->first_frames);
	vec_fini(&profile->last_functions);
	free(profile);
}

bool *profile_look_up_functions(const struct profile *profile)
{
	const struct code *code = &profile->catalog->code;
	bool *used = alloc_zeroed(code->stacks.count, sizeof(*used));
	const uint32_t *chain;

	vec_for_each(entry, &profile->entries) {
		for (uint32_t stack = entry->owner.stack; stack && !used[stack];
		     stack = code->stacks.items[stack].parent) {
			used[stack] = true;
			if (profile->options.stacks)
				functions_at(profile->functions, code_leaf(code, stack), &chain);
			else
				functions_of_frame(profile->functions, code_leaf(code, stack));
		}
	}
	return used;
}
