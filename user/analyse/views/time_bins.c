// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/time_bins.h"

#define FIRST_BIN_NS 1000
#define LATEST_NS (1ULL << 60) /* so that no width overflows */
#define MOST_BINS 500

/* Past the first number of entries there are few bins, and past the second only one. */
#define MANY_ENTRIES ((size_t)1 << 19)
#define MOST_ENTRIES ((size_t)1 << 21)
#define FEW_BINS 100

/* Widths go 1, 5, 10, 50, so that each bin lies within one of the next width. */
static uint64_t next_width(uint64_t bin_ns)
{
	uint64_t digit = bin_ns;

	while (digit % 10 == 0)
		digit /= 10;
	return bin_ns * (digit == 1 ? 5 : 2);
}

static uint64_t bin_of(const struct time_bins *bins, uint64_t since_start_ns)
{
	return since_start_ns / bins->bin_ns - bins->from_ns / bins->bin_ns;
}

void time_bins_widen(struct time_bins *bins)
{
	uint64_t old_ns = bins->bin_ns, first = bins->from_ns / old_ns;

	bins->bin_ns = next_width(old_ns);
	bins->bin_count = bin_of(bins, (first + bins->bin_count - 1) * old_ns) + 1;
	vec_for_each(entry, &bins->entries)
		entry->owner.cpu = (int32_t)bin_of(bins, (first + entry->owner.cpu) * old_ns);
	entries_merge(&bins->entries);
}

static size_t most_bins(const struct time_bins *bins)
{
	size_t count = bins->entries.count;

	return count > MOST_ENTRIES ? 1 : count > MANY_ENTRIES ? FEW_BINS : MOST_BINS;
}

/* Make the bins reach @since_start_ns. */
static void reach(struct time_bins *bins, uint64_t since_start_ns)
{
	while (MAX(bin_of(bins, since_start_ns) + 1, bins->bin_count) > most_bins(bins))
		time_bins_widen(bins);
	bins->bin_count = MAX(bins->bin_count, bin_of(bins, since_start_ns) + 1);
}

/* @time_ns since its run's start, within --time. */
static uint64_t since_start(struct time_bins *bins, uint64_t time_ns)
{
	const struct run *run = catalog_last_run(bins->entries.functions->catalog);

	if (time_ns == TIME_UNKNOWN || (run->has_contexts && !run->trigger_slots)) {
		bins->lacks_times = true;
		return bins->from_ns;
	}
	time_ns -= MIN(run->start_ns, time_ns);
	return MIN(MAX(time_ns, bins->from_ns), bins->to_ns);
}

static uint64_t present_ns(struct time_bins *bins)
{
	const struct run *run = catalog_last_run(bins->entries.functions->catalog);

	return since_start(bins,
			   bins->event->type == EVENT_RUN_END ? run->end_ns : bins->event->time_ns);
}

/* A rename has taken effect by now, but the filters saw its window under the old name. */
static uint32_t named_thread(struct time_bins *bins, uint32_t id)
{
	const struct thread *thread = &bins->entries.functions->catalog->threads.items[id];
	bool is_renamed = bins->event->type == EVENT_RENAME && id && bins->event->tags.thread == id;
	struct named_thread named = { id, is_renamed ? thread->former_comm : thread->comm };
	uint32_t number = map_number(&bins->thread_ids, pair_key(id, named.comm));

	if (number > bins->threads.count)
		vec_push(&bins->threads, named);
	return number - 1;
}

/* False once the entries are past their limit. */
static bool find_entry(struct time_bins *bins, struct owner owner, uint64_t since_start_ns,
		       size_t *out)
{
	struct entries *entries = &bins->entries;
	size_t stride = BINNED_COUNTER(entries->functions->catalog->counters.count);

	if (stride > entries->stride)
		entries_widen(entries, stride);
	if (entries->too_large)
		return false;
	owner.thread = named_thread(bins, owner.thread);
	owner.cpu = (int32_t)bin_of(bins, since_start_ns);
	*out = entries_find(entries, &owner, owner_key(&owner));
	return true;
}

static void take_window(void *argument, const struct window *window)
{
	struct time_bins *bins = argument;
	struct catalog *catalog = bins->entries.functions->catalog;
	struct owner owner = { .stack = bins->unsampled,
			       .thread = window->thread,
			       .domain = window->domain,
			       .region = window->region,
			       .run = catalog->runs.count - 1,
			       .context = window->context };
	struct tally *tallies;
	size_t entry;

	if (!window->selected || window->lost || window->role != ROLE_TARGET)
		return;
	reach(bins, present_ns(bins));
	if (!find_entry(bins, owner, present_ns(bins), &entry))
		return;
	tallies = entries_tallies(&bins->entries, entry);
	tallies[BINNED_RUN_TIME].value += window->end_ns - window->start_ns;
	for (uint32_t slot = 0; slot < window->slot_count; slot++)
		tallies[BINNED_COUNTER(catalog_last_run(catalog)->slot_counters[slot])].value +=
			window->values[slot];
}

static void add_sample(struct time_bins *bins, const struct charge *charge)
{
	size_t entry;

	reach(bins, present_ns(bins));
	if (!find_entry(bins, charge->owner, present_ns(bins), &entry))
		return;
	bins->entries.items[entry].samples += charge->is_sample;
	for (uint32_t i = 0; i < charge->value_count; i++) {
		size_t at = BINNED_COUNTER(charge->values[i].counter);
		uint64_t value = charge->values[i].value;

		entries_weights(&bins->entries, entry)[at] += charge->is_weight ? value : 0;
		tally_add(&entries_tallies(&bins->entries, entry)[at],
			  (struct tally){ charge->is_weight ? 0 : value, 1 });
	}
}

/* A wait is charged when it ends, and --time cuts it, so each bin gets its own part. */
static void add_wait(struct time_bins *bins, const struct charge *charge)
{
	uint64_t end_ns = since_start(bins, charge->end_ns), left_ns = charge->values[0].value;
	size_t entry;

	reach(bins, MAX(end_ns, bins->from_ns + 1) - 1);
	while (left_ns) {
		uint64_t last_ns = MAX(end_ns, bins->from_ns + 1) - 1;
		uint64_t part_ns =
			bin_of(bins, last_ns) ? MIN(left_ns, last_ns % bins->bin_ns + 1) : left_ns;

		if (!find_entry(bins, charge->owner, last_ns, &entry))
			return;
		tally_add(&entries_tallies(&bins->entries,
					   entry)[BINNED_COUNTER(charge->values[0].counter)],
			  (struct tally){ part_ns, 1 });
		left_ns -= part_ns;
		end_ns -= part_ns;
	}
}

/* Other charges have no time: they are sums of the windows, or an emulator's tally. */
static void take_charges(void *argument, struct charge *charges, size_t count)
{
	for (const struct charge *charge = charges; charge < charges + count; charge++) {
		if (charge->is_hit)
			(charge->owner.reason ? add_wait : add_sample)(argument, charge);
	}
}

/* One event at a time, since a sample's charge does not say when it was made. */
static int take(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct time_bins *bins = container_of(sink, struct time_bins, sink);

	for_each_event(event, events, count) {
		bins->event = event;
		if (event->type == EVENT_RUN_BEGIN)
			bins->unsampled = code_named_stack(&bins->entries.functions->catalog->code,
							   NAME_UNSAMPLED);
		if (event->type != EVENT_TALLY &&
		    sink_take(accounting_sink(bins->accounting), event, 1, err) < 0)
			return error_result(err);
		accounting_flush(bins->accounting);
	}
	return sink_take(bins->next, events, count, err);
}

void time_bins_init(struct time_bins *bins, struct functions *functions,
		    const struct filter *filter, bool by_waker, struct sink *next)
{
	const struct accounting_client client = { .window = take_window,
						  .charge = take_charges,
						  .argument = bins,
						  .by_waker = by_waker };
	bool is_cut = filter->active & 1U << FILTER_TIME;

	*bins = (struct time_bins){
		.sink.take = take,
		.entries.functions = functions,
		.from_ns = is_cut ? MIN(filter->options->from_ns, LATEST_NS) : 0,
		.to_ns = is_cut ? MIN(filter->options->to_ns, LATEST_NS) : LATEST_NS,
		.bin_ns = FIRST_BIN_NS,
		.bin_count = 1,
		.next = next,
		.accounting = accounting_new(functions->catalog, filter, &client),
	};
}

void time_bins_fini(struct time_bins *bins)
{
	accounting_free(bins->accounting);
	entries_fini(&bins->entries);
	vec_fini(&bins->threads);
	map_fini(&bins->thread_ids);
}
