// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/profile.h"

#include <math.h>

#include "analyse/views/borrow_callers.h"
#include "util/alloc.h"
#include "util/scope.h"

/* Fewer entries, or fewer threads that end, are not worth folding. */
#define FEW_ENDS 64
#define FEW_ENTRIES ((size_t)1 << 15)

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

/* The function that a sample in @stack is shown in. */
static uint32_t shown_function(const struct profile *profile, uint32_t stack)
{
	if (unlikely(profile->filters_code))
		stack = code_filter_stack(profile->code_filter, stack);
	return functions_of_frame(profile->functions, code_leaf(&profile->catalog->code, stack));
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

		if (!entries[first + i].samples || owner->thread & THREAD_FOLDED ||
		    entries[first + i].chance_repeats)
			continue;
		pair_of[i] = map_number(
			&pairs, pair_key(owner->thread, shown_function(profile, owner->stack)));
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

/* Merge the entries of each program's threads, so that memory grows only with the live ones. */
static void fold_threads(struct profile *profile, bool only_gone)
{
	const struct thread *threads = profile->catalog->threads.items;
	struct entries *entries = &profile->entries;
	size_t first = entries->first_of_run;
	auto_free double *chances = purity_chances(profile, first);

	for (size_t i = first; i < entries->count; i++) {
		struct profile_entry *entry = &entries->items[i];

		if (!(entry->owner.thread & THREAD_FOLDED) &&
		    (!only_gone || threads[entry->owner.thread].gone)) {
			entry->owner.thread = THREAD_FOLDED | threads[entry->owner.thread].program;
			entry->chance_repeats = (double)entry->samples * chances[i - first];
		}
	}
	entries_merge(entries);
	profile->left_by_folding = entries->count - first;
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
	size_t entries = profile->entries.count - profile->entries.first_of_run;

	return profile->options.folds_threads && !profile->is_partial &&
	       profile->ends_since_folding >= FEW_ENDS &&
	       entries + profile->ends_since_folding >=
		       FEW_ENTRIES + 2 * profile->left_by_folding +
			       profile->catalog->threads.count / 16;
}

static void count_sample(struct profile *profile, struct profile_entry *entry)
{
	uint32_t *last, function;

	profile->samples++;
	entry->samples++;
	if (profile->options.no_purity)
		return;
	last = vec_slot(&profile->last_functions, entry->owner.thread);
	function = unlikely(profile->filters_code) ? shown_function(profile, entry->owner.stack) :
						     entries_function(&profile->entries, entry);
	entry->repeats += *last == function;
	*last = function;
}

/* A sample is no hit for a counter that waited for its turn, so take that back in advance. */
static out_of_line void add_partial_sample(struct profile *profile, size_t entry,
					   const struct charge *charge)
{
	for (uint64_t missed = scaling_add_sample(&profile->scaling, entry, charge); missed;
	     missed &= missed - 1) {
		uint32_t counter = charge->values[__builtin_ctzll(missed)].counter;

		entries_tallies(&profile->entries, entry)[counter].hits--;
		profile->totals.items[counter].hits--;
	}
}

static void add_charge(struct profile *profile, const struct charge *charge, uint64_t key)
{
	const struct sample_value *values = charge->values;
	struct entries *entries = &profile->entries;
	size_t entry = entries_find(entries, &charge->owner, key);

	if (unlikely(profile->is_partial) && charge->is_weight && charge->is_sample)
		add_partial_sample(profile, entry, charge);
	for (uint32_t i = 0; i < charge->value_count; i++) {
		struct tally part = { charge->is_weight ? 0 : values[i].value, charge->is_hit };

		if (charge->is_weight)
			entries_weights(entries, entry)[values[i].counter] += values[i].value;
		tally_add(&entries_tallies(entries, entry)[values[i].counter], part);
		tally_add(&profile->totals.items[values[i].counter], part);
	}
	entries->items[entry].region_entries += charge->is_entry;
	entries->items[entry].context_entries += charge->context_entries;
	entries->items[entry].borders += charge->borders;
	if (charge->is_sample)
		count_sample(profile, &entries->items[entry]);
}

static void follow_counters(struct profile *profile)
{
	if (unlikely(profile->catalog->counters.count > profile->entries.stride)) {
		entries_widen(&profile->entries, profile->catalog->counters.count);
		vec_extend(&profile->totals, profile->entries.stride);
	}
}

static void take_charges(void *argument, struct charge *charges, size_t count)
{
	struct profile *profile = argument;
	uint64_t keys[BATCH_CHARGES];

	follow_counters(profile);
	for (size_t i = 0; i < count; i++) {
		if (!profile->options.stacks && !profile->filters_code)
			charges[i].owner.stack =
				leaf_stack(profile, profile_own_stack(profile, &charges[i].owner));
		keys[i] = owner_key(&charges[i].owner);
	}
	entries_prefetch(&profile->entries, keys, count);
	for (size_t i = 0; i < count && !profile->entries.too_large; i++)
		add_charge(profile, &charges[i], keys[i]);
}

static void take_window(void *argument, const struct window *window)
{
	const struct profile *profile = argument;

	profile->options.window(profile->options.argument, window);
}

static void take_lock_wait(void *argument, const struct lock_wait *wait)
{
	const struct profile *profile = argument;

	profile->options.lock_wait(profile->options.argument, wait);
}

static void take_partial_window(void *argument, const struct window *window)
{
	struct profile *profile = argument;
	struct owner owner = { code_named_stack(&profile->catalog->code, NAME_UNSAMPLED),
			       window->thread,
			       profile->options.cpus ? window->cpu : CPU_UNKNOWN,
			       window->domain,
			       window->region,
			       profile->catalog->runs.count - 1,
			       .context = window->context };

	follow_counters(profile);
	if (!profile->entries.too_large)
		scaling_add_window(&profile->scaling, &owner, window);
}

static void take_off_totals(struct profile *profile, size_t index)
{
	struct profile_entry *entry = &profile->entries.items[index];
	struct tally *tallies = entries_tallies(&profile->entries, index);

	for (size_t i = 0; i < profile->entries.stride; i++) {
		profile->totals.items[i].value -= tallies[i].value;
		profile->totals.items[i].hits -=
			MIN(tallies[i].hits, profile->totals.items[i].hits);
		tallies[i] = (struct tally){ 0 };
	}
	profile->samples -= entry->samples;
	profile->refused_samples += entry->samples;
	entry->samples = 0;
}

bool profile_filter_owner(const struct profile *profile, struct owner *owner)
{
	struct code_filter *filter = profile->code_filter;

	if (!profile->filters_code)
		return true;
	owner->waker = code_filter_stack(filter, owner->waker);
	owner->stack = code_filter_stack(filter, owner->stack);
	return profile->options.children ?
		       code_filter_selects_within(filter, owner->stack) :
		       code_filter_selects(filter, profile_own_stack(profile, owner));
}

/* This follows the split, so that a function has the same counts with these filters as without. */
static void filter_code(struct profile *profile)
{
	struct entries *entries = &profile->entries;
	size_t first = entries->first_of_run;
	auto_free double *chances = purity_chances(profile, first);

	for (size_t i = first; i < entries->count; i++) {
		struct profile_entry *entry = &entries->items[i];

		entry->chance_repeats += (double)entry->samples * chances[i - first];
		entry->function = 0;
		if (!profile_filter_owner(profile, &entry->owner))
			entry->owner.stack = STACK_DROPPED;
		else if (!profile->options.stacks)
			entry->owner.stack =
				leaf_stack(profile, profile_own_stack(profile, &entry->owner));
	}
	for (size_t i = first; i < entries->count; i++) {
		struct profile_entry *entry = &entries->items[i];

		if (entry->owner.stack != STACK_DROPPED)
			continue;
		take_off_totals(profile, i);
		/* How often a region or a context was entered holds for any function in it. */
		if (profile->code_filter->has_selected &&
		    (entry->region_entries || entry->context_entries || entry->borders))
			entry->owner.stack =
				code_named_stack(&profile->catalog->code, NAME_UNSAMPLED);
	}
	entries_merge(entries);
}

/* What count_sample() has put off. Reading the input is when missing files are warned of. */
static void name_samples(const struct profile *profile)
{
	const struct entries *entries = &profile->entries;

	for (size_t i = entries->first_of_run; i < entries->count; i++) {
		if (entries->items[i].samples)
			shown_function(profile, entries->items[i].owner.stack);
	}
}

static void finish_run(struct profile *profile)
{
	struct entries *entries = &profile->entries;

	if (profile->options.no_purity)
		name_samples(profile);
	if (profile->is_partial)
		scaling_finish_run(&profile->scaling, profile->totals.items);
	split_own_pools(entries, profile->options.split, false);
	if (profile->options.folds_threads)
		fold_threads(profile, false);
	split_shared_pools(entries, profile->options.split);
	if (profile->options.stacks || profile->code_filter->drops_kernel)
		borrow_callers(entries, profile->options.split);
	if (profile->filters_code)
		filter_code(profile);
	entries_end_run(entries);
	profile->left_by_folding = 0;
}

static int take(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct profile *profile = container_of(sink, struct profile, sink);
	int status = sink_take(accounting_sink(profile->accounting), events, count, err);

	for_each_event(event, events, count) {
		if (unlikely(event->stack.worst_method == METHOD_TRUSTED_FP))
			profile->trusting_stacks += event->tags.selected;
	}
	if (events->type == EVENT_RUN_END) {
		finish_run(profile);
	} else if (events->type == EVENT_RUN_BEGIN) {
		profile->is_partial = run_is_partial(catalog_last_run(profile->catalog));
	} else if (events->type == EVENT_EXIT || events->type == EVENT_EXEC) {
		profile->ends_since_folding++;
	} else if (events->type == EVENT_FORK && is_folding_due(profile)) {
		accounting_flush(profile->accounting);
		split_own_pools(&profile->entries, profile->options.split, true);
		fold_threads(profile, true);
		give_up_gone_threads(profile);
	}
	if (unlikely(profile->entries.too_large))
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
					    .partial_window = take_partial_window,
					    .charge = take_charges,
					    .lock_wait = options->lock_wait ? take_lock_wait : NULL,
					    .argument = profile,
					    .by_cpu = options->cpus,
					    .by_waker = options->wakers,
					    .by_thread = options->split.threads ||
							 options->split.processes };

	profile->sink.take = take;
	profile->catalog = functions->catalog;
	profile->functions = profile->entries.functions = functions;
	profile->filter = filter;
	profile->code_filter = alloc_one(struct code_filter);
	code_filter_init(profile->code_filter, filter, functions);
	profile->filters_code = profile->code_filter->selects || profile->code_filter->drops_kernel;
	profile->scaling.entries = &profile->entries;
	profile->options = *options;
	profile->accounting = accounting_new(profile->catalog, filter, &client);
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	accounting_free(profile->accounting);
	code_filter_fini(profile->code_filter);
	free(profile->code_filter);
	scaling_fini(&profile->scaling);
	entries_fini(&profile->entries);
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
