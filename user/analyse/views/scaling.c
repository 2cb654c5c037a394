// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/scaling.h"

#include <math.h>

#include "model/counter_name.h"

/* With fewer observations, a rate is borrowed from a larger whole. */
#define OWN_STRETCHES 4

/* If none was seen, the true mean is below this 19 times in 20. */
#define MOST_IF_NONE 3

#define MOST_ADDED 0x1p62
#define ANYONE UINT32_MAX

/* Whose rate it is, from the most particular. */
enum rate_level {
	LEVEL_THREAD,
	LEVEL_PROGRAM,
	LEVEL_RUN,
	LEVEL_COUNT
};

void scaling_fini(struct scaling *scaling)
{
	rate_table_fini(&scaling->totals);
	rate_table_fini(&scaling->samples);
	rate_table_fini(&scaling->strobes);
	rate_table_fini(&scaling->blanks);
	rate_table_fini(&scaling->blank_lengths);
	map_fini(&scaling->entry_places);
	map_fini(&scaling->thread_places);
	vec_fini(&scaling->unknown);
	vec_fini(&scaling->unseen);
	vec_fini(&scaling->recent);
}

static const struct catalog *catalog_of(const struct scaling *scaling)
{
	return scaling->entries->functions->catalog;
}

/* A thread that has been folded has only its program's rate. @function is 0 for all. */
static uint64_t key_of(const struct scaling *scaling, const struct owner *owner, uint32_t function,
		       enum rate_level level)
{
	uint32_t thread = owner->thread;

	if (level == LEVEL_RUN)
		return hash_mix(hash_mix(0, pair_key(ANYONE, ANYONE)),
				pair_key(owner->run, function));
	if (level == LEVEL_PROGRAM && !(thread & THREAD_FOLDED))
		thread = THREAD_FOLDED | catalog_of(scaling)->threads.items[thread].program;
	return hash_mix(hash_mix(hash_mix(0, owner->context), pair_key(thread, owner->region)),
			pair_key(owner->run, function));
}

/* *@level becomes that of the result. */
static const struct rate *best_rate(const struct scaling *scaling, const struct rate_table *table,
				    const struct owner *owner, uint32_t function, size_t slot,
				    enum rate_level *level)
{
	for (*level = LEVEL_THREAD;; ++*level) {
		const struct rate *rate =
			rate_table_find(table, key_of(scaling, owner, function, *level), slot);

		if (rate->stretches >= OWN_STRETCHES || *level == LEVEL_RUN)
			return rate;
	}
}

/* One of each slot. */
struct observation {
	uint64_t stretch;
	double counts[MAX_SLOTS];
	double seen[MAX_SLOTS];
	double unseen[MAX_SLOTS];
};

static void observe(struct scaling *scaling, struct rate_table *table, const struct owner *owner,
		    uint32_t function, const struct observation *observation)
{
	size_t slots = catalog_last_run(catalog_of(scaling))->slot_count;

	table->width = table->width ?: catalog_of(scaling)->counters.count;
	for (enum rate_level level = 0; level < LEVEL_COUNT; level++) {
		struct rate *rates = rate_table_add(table, key_of(scaling, owner, function, level));

		for (size_t slot = 0; slot < MIN(slots, table->width); slot++) {
			rates[slot].unseen += observation->unseen[slot];
			if (observation->seen[slot] > 0)
				rate_add(&rates[slot], observation->stretch,
					 observation->counts[slot], observation->seen[slot]);
		}
	}
}

/* By slot. */
static double *unseen_of(struct scaling *scaling, size_t entry)
{
	size_t slots = catalog_last_run(catalog_of(scaling))->slot_count;
	size_t place = map_number(&scaling->entry_places, entry);

	vec_extend(&scaling->unseen, place * slots);
	return &scaling->unseen.items[(place - 1) * slots];
}

static size_t place_of_thread(struct scaling *scaling, const struct owner *owner)
{
	size_t slots = catalog_last_run(catalog_of(scaling))->slot_count;
	size_t place = map_number(&scaling->thread_places, pair_key(owner->thread, owner->region));

	vec_extend(&scaling->recent, place * slots);
	return place - 1;
}

static uint32_t function_of(const struct scaling *scaling, uint32_t stack)
{
	return functions_of_frame(scaling->entries->functions,
				  code_leaf(&catalog_of(scaling)->code, stack));
}

/* A blank window's rate is its counts for each window. */
static void add_strobe(struct scaling *scaling, const struct owner *owner,
		       const struct window *window)
{
	const struct run *run = catalog_last_run(catalog_of(scaling));
	uint32_t function = function_of(scaling, window->closing_stack);
	struct observation observation = { .stretch = ++scaling->window_count };

	if (function != function_of(scaling, window->opening_stack) || !window->values[0])
		return;
	for (uint32_t slot = 0; slot < run->slot_count; slot++) {
		observation.counts[slot] = (double)window->values[slot];
		if (run_counts_in(run, slot, window->set))
			observation.seen[slot] = window->is_blank ? 1 : (double)window->values[0];
	}
	if (!window->is_blank) {
		observe(scaling, &scaling->strobes, owner, function, &observation);
		rate_add(rate_table_add(&scaling->strobes, function), observation.stretch, 1, 1);
		return;
	}
	observe(scaling, &scaling->blanks, owner, function, &observation);
	observe(scaling, &scaling->blanks, owner, 0, &observation);
	for (uint32_t slot = 0; slot < run->slot_count; slot++)
		observation.counts[slot] = (double)window->values[0];
	observe(scaling, &scaling->blank_lengths, owner, function, &observation);
	observe(scaling, &scaling->blank_lengths, owner, 0, &observation);
}

/* Time runs on while an interrupt has stopped the PMU, for longer with a larger set. Cycles do not. */
static uint64_t slots_by_cycles(const struct catalog *catalog, const struct run *run)
{
	struct counter_name first =
		counter_name_parse(catalog_counter_name(catalog, run->slot_counters[0]));
	unsigned int modes = counter_modes(catalog, run->slot_counters[0]);
	uint64_t slots = 0;

	if (run->slot_sets[0] || *first.pmu || !counter_name_is(&first, "cycles"))
		return 0;
	for (uint32_t slot = 0; slot < run->slot_count; slot++)
		slots |= (uint64_t) !(counter_modes(catalog, run->slot_counters[slot]) & ~modes)
			 << slot;
	return slots;
}

void scaling_add_window(struct scaling *scaling, const struct owner *owner,
			const struct window *window)
{
	const struct run *run = catalog_last_run(catalog_of(scaling));
	double length_ns = (double)(window->end_ns - window->start_ns), *unseen;
	struct observation observation = { .stretch = window->turn };
	size_t place;

	if (window->closing_stack)
		add_strobe(scaling, owner, window);
	if (!run_rotates(run))
		return;
	if (!scaling->knows_run)
		scaling->by_cycles = slots_by_cycles(catalog_of(scaling), run);
	scaling->knows_run = true;
	unseen = unseen_of(scaling, entries_find(scaling->entries, owner, owner_key(owner)));
	place = place_of_thread(scaling, owner);
	for (uint32_t slot = 0; slot < run->slot_count; slot++) {
		bool counts = run_counts_in(run, slot, window->set);
		double length =
			scaling->by_cycles >> slot & 1 ? (double)window->values[0] : length_ns;

		observation.counts[slot] = (double)window->values[slot];
		observation.seen[slot] = counts ? length : 0;
		unseen[slot] += observation.unseen[slot] = counts ? 0 : length;
		scaling->recent.items[place * run->slot_count + slot] +=
			counts ? (double)window->values[0] : 0;
	}
	observe(scaling, &scaling->totals, owner, 0, &observation);
}

uint64_t scaling_add_sample(struct scaling *scaling, size_t entry, const struct charge *charge)
{
	const struct run *run = catalog_last_run(catalog_of(scaling));
	size_t place = place_of_thread(scaling, &charge->owner);
	double *recent = &scaling->recent.items[place * run->slot_count];
	struct observation observation = { .stretch = ++scaling->window_count };
	double *unseen = unseen_of(scaling, entry), period = 0;
	uint64_t missed = 0;

	if (charge->value_count && charge->values[0].counter == run->slot_counters[0])
		period = (double)charge->values[0].value;
	for (uint32_t i = 1; i < charge->value_count; i++) {
		int slot = run_slot(run, charge->values[i].counter);
		double share = !run->slot_sets[slot] ? 1 :
			       recent[0] > 0	     ? recent[slot] / recent[0] :
						       0;

		observation.counts[slot] = (double)charge->values[i].value;
		observation.seen[slot] = period * share;
		observation.unseen[slot] = period * (1 - share);
		/* In a run that strobes, all of it may be replaced. */
		unseen[slot] += run->strobes ? period : observation.unseen[slot];
		missed |= (uint64_t)(share < 0.5) << i;
	}
	observe(scaling, &scaling->samples, &charge->owner,
		entries_function(scaling->entries, &scaling->entries->items[entry]), &observation);
	memset(recent, 0, run->slot_count * sizeof(*recent));
	return missed;
}

/* A function's own blank windows hold its skid as well as the interrupt's counts. */
static double blank_mean(const struct scaling *scaling, const struct rate_table *table,
			 const struct owner *owner, uint32_t function, size_t slot)
{
	enum rate_level level;
	const struct rate *rate = best_rate(scaling, table, owner, function, slot, &level);

	if (rate->stretches < OWN_STRETCHES)
		rate = best_rate(scaling, table, owner, 0, slot, &level);
	return rate_value(rate);
}

/* NAN if the function has too few windows. */
static double strobed_rate(const struct scaling *scaling, const struct owner *owner,
			   uint32_t function, size_t slot)
{
	enum rate_level level;
	const struct rate *rate =
		best_rate(scaling, &scaling->strobes, owner, function, slot, &level);
	double windows = (double)rate->stretches;
	double length = rate->length - windows * blank_mean(scaling, &scaling->blank_lengths, owner,
							    function, slot);

	if (windows < OWN_STRETCHES || length <= 0)
		return NAN;
	return fmax(rate->count -
			    windows * blank_mean(scaling, &scaling->blanks, owner, function, slot),
		    0) /
	       length;
}

/* A function that was never watched has the rate of all. */
static double sampled_rate(const struct scaling *scaling, const struct owner *owner,
			   uint32_t function, size_t slot)
{
	enum rate_level level;
	const struct rate *rate =
		best_rate(scaling, &scaling->samples, owner, function, slot, &level);
	double trigger = rate_value(best_rate(scaling, &scaling->totals, owner, 0, 0, &level));

	if (rate->stretches || trigger <= 0)
		return rate_value(rate);
	return rate_value(best_rate(scaling, &scaling->totals, owner, 0, slot, &level)) /
	       (scaling->by_cycles >> slot & 1 ? 1 : trigger);
}

static uint64_t rounded(double amount)
{
	return (uint64_t)(fmin(fmax(amount, 0), MOST_ADDED) + 0.5);
}

static void fill_weight(struct scaling *scaling, size_t index, size_t slot, double length)
{
	const struct run *run = catalog_last_run(catalog_of(scaling));
	struct profile_entry *entry = &scaling->entries->items[index];
	uint32_t function = entries_function(scaling->entries, entry);
	uint64_t *weight = &entries_weights(scaling->entries, index)[run->slot_counters[slot]];
	double strobed = run->strobes ? strobed_rate(scaling, &entry->owner, function, slot) : NAN;

	if (!isnan(strobed) && slot < MAX_STROBED_SLOTS)
		entry->strobed_slots |= 1U << slot;
	if (!isnan(strobed))
		*weight = rounded(length * strobed);
	else if (run->slot_sets[slot])
		*weight = (run->strobes ? 0 : *weight) +
			  rounded(length * sampled_rate(scaling, &entry->owner, function, slot));
}

static void fill_count(struct scaling *scaling, size_t index, size_t slot, double length,
		       struct tally *totals)
{
	uint32_t counter = catalog_last_run(catalog_of(scaling))->slot_counters[slot];
	const struct owner *owner = &scaling->entries->items[index].owner;
	enum rate_level level;
	const struct rate *rate = best_rate(scaling, &scaling->totals, owner, 0, slot, &level);
	uint64_t added = rounded(length * rate_value(rate));

	*vec_slot(&scaling->unknown, counter) |= !rate->stretches;
	entries_tallies(scaling->entries, index)[counter].value += added;
	totals[counter].value += added;
}

void scaling_finish_run(struct scaling *scaling, struct tally *totals)
{
	const struct entries *entries = scaling->entries;
	size_t slots = catalog_last_run(catalog_of(scaling))->slot_count;

	for (size_t index = entries->first_of_run; index < entries->count && !entries->too_large;
	     index++) {
		size_t place = map_get(&scaling->entry_places, index);

		for (size_t slot = 0; place && slot < slots; slot++) {
			double length = scaling->unseen.items[(place - 1) * slots + slot];

			if (length > 0 && entries->items[index].samples)
				fill_weight(scaling, index, slot, length);
			else if (length > 0)
				fill_count(scaling, index, slot, length, totals);
		}
	}
	map_fini(&scaling->entry_places);
	map_fini(&scaling->thread_places);
	scaling->unseen.count = scaling->recent.count = 0;
	scaling->knows_run = false;
}

/* A borrowed rate is as uncertain as any one stretch of the whole, but differently for each borrower. */
static void add_margin(const struct scaling *scaling, const struct rate_table *table,
		       const struct owner *owner, uint32_t function, size_t slot, double value,
		       struct margin *margin)
{
	enum rate_level level;
	const struct rate *rate = best_rate(scaling, table, owner, function, slot, &level);

	margin->shared += value * (rate->stretches ? rate_margin(rate) : INFINITY);
	if (level != LEVEL_THREAD)
		margin->own_squared += pow(value * rate_spread(rate), 2);
}

/* As a share. The windows' noise stays when the interrupt's counts are taken off. */
static double strobed_margin(const struct scaling *scaling, const struct owner *owner,
			     uint32_t function, size_t slot)
{
	enum rate_level level;
	const struct rate *rate =
		best_rate(scaling, &scaling->strobes, owner, function, slot, &level);
	double windows = (double)rate->stretches;
	double net = rate->count -
		     windows * blank_mean(scaling, &scaling->blanks, owner, function, slot);

	return net > 0 ? rate_spread(rate) / sqrt(windows) * rate->count / net : INFINITY;
}

struct margin scaling_margin(const struct scaling *scaling, const struct profile_entry *entry,
			     size_t counter, double value, bool by_function)
{
	const struct run *run = &catalog_of(scaling)->runs.items[entry->owner.run];
	int slot = run_slot(run, counter);
	struct margin margin = { 0 };
	enum rate_level level;
	uint32_t function;
	double strobed;

	if (slot < 0 || !run->slot_sets[slot])
		return margin;
	if (!value) {
		const struct rate *rate =
			best_rate(scaling, &scaling->totals, &entry->owner, 0, slot, &level);

		margin.own_squared =
			rate->stretches ? pow(MOST_IF_NONE * rate->unseen / rate->length, 2) : 0;
		return margin;
	}
	add_margin(scaling, &scaling->totals, &entry->owner, 0, slot, value, &margin);
	if (!by_function || !entry->samples)
		return margin;
	function = function_of(scaling, entry->owner.stack);
	strobed = run->strobes ? strobed_rate(scaling, &entry->owner, function, slot) : NAN;
	if (isnan(strobed))
		add_margin(scaling, &scaling->samples, &entry->owner, function, slot, value,
			   &margin);
	else
		margin.shared += value * strobed_margin(scaling, &entry->owner, function, slot);
	return margin;
}

uint64_t scaling_strobe_windows(const struct scaling *scaling, uint32_t function)
{
	uint64_t windows = rate_table_find(&scaling->strobes, function, 0)->stretches;

	return windows < OWN_STRETCHES ? 0 : windows;
}
