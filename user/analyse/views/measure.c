// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/measure.h"

#include "analyse/views/cautions.h"
#include "model/counter_name.h"

void run_times_add_window(void *u64_vec_by_thread, const struct window *window)
{
	u64_vec *times = u64_vec_by_thread;

	if (window->selected && !window->lost && window->role == ROLE_TARGET)
		*vec_slot(times, window->thread) += window->end_ns - window->start_ns;
}

struct measure measure_of(const struct profile *profile, int counter)
{
	const struct catalog *catalog = profile->catalog;
	struct measure measure = { .profile = profile,
				   .counter = counter,
				   .name = "samples",
				   .scale = 1,
				   .off_cpu_counter = -1 };

	if (counter == MEASURE_SAMPLES)
		return measure;
	measure.name = catalog_counter_name(catalog, counter);
	measure.nanoseconds = catalog->counters.items[counter].nanoseconds;
	if (!strcmp(measure.name, OFF_CPU_COUNTER))
		measure.off_cpu_counter = counter;
	return measure;
}

void measure_average(struct measure *measure, double *divisors)
{
	double sum = 0;

	for (size_t run = 0; run < measure->profile->catalog->runs.count; run++)
		sum += divisors[run];
	measure->scale = sum > 0 ? 1 / sum : 0;
	measure->run_divisors = divisors;
}

int measure_find(const struct profile *profile, const char *name, struct measure *out,
		 struct error *err)
{
	int counter = MEASURE_SAMPLES;

	if (strcmp(name, "samples") != 0) {
		counter = counter_choose(profile->catalog, name, err);
		if (counter < 0)
			return counter;
	}
	if (counter >= 0 && profile_ledger(profile, counter).invalid)
		return fail(err, EINVAL, "%s %s, or choose another --event", name,
			    counter_flaw(profile, counter));
	*out = measure_of(profile, counter);
	return 0;
}

static bool is_left_out(const struct measure *measure, size_t entry)
{
	return measure->run_divisors &&
	       !measure->run_divisors[measure->profile->entries.items[entry].owner.run];
}

uint64_t measure_on_cpu(const struct measure *measure, size_t entry)
{
	if (is_left_out(measure, entry))
		return 0;
	if (measure->on_cpu_ns)
		return measure->on_cpu_ns[entry];
	if (measure->counter == MEASURE_SAMPLES)
		return measure->profile->entries.items[entry].samples;
	if (measure->counter == measure->off_cpu_counter)
		return 0;
	return profile_tally(measure->profile, entry, measure->counter).value;
}

uint64_t measure_off_cpu(const struct measure *measure, size_t entry)
{
	if (measure->off_cpu_counter < 0 || is_left_out(measure, entry))
		return 0;
	return profile_tally(measure->profile, entry, measure->off_cpu_counter).value;
}

uint64_t measure_stateless(const struct measure *measure, size_t entry)
{
	if (!measure->profile->catalog->counts_states || measure->off_cpu_counter < 0)
		return 0;
	return measure->profile->entries.items[entry].samples - measure_on_cpu(measure, entry) -
	       measure_off_cpu(measure, entry);
}

/* Each entry takes its share of what is left, so that a thread's parts add up exactly. */
static void share_run_times(const struct measure *by, const u64_vec *run_times, uint64_t *out)
{
	const struct profile *profile = by->profile;
	auto_vec u64_vec weights = { 0 };
	auto_vec u64_vec times = { 0 };

	vec_append(&times, run_times->items, run_times->count);
	for (size_t i = 0; i < profile->entries.count; i++)
		*vec_slot(&weights, profile->entries.items[i].owner.thread) +=
			measure_on_cpu(by, i);
	for (size_t i = 0; i < profile->entries.count; i++) {
		uint32_t thread = profile->entries.items[i].owner.thread;
		uint64_t *time = vec_slot(&times, thread), *weight = vec_slot(&weights, thread);

		out[i] = *weight ? (unsigned __int128)*time * measure_on_cpu(by, i) / *weight : 0;
		*time -= out[i];
		*weight -= measure_on_cpu(by, i);
	}
}

/* What to share out time by. Samples miss short threads, so prefer a clock, then any counter. */
static struct measure on_cpu_guide(const struct measure *by)
{
	/* A tally may not say whose it is. */
	if (by->counter != MEASURE_SAMPLES && by->off_cpu_counter < 0 &&
	    !counter_is_tallied(by->profile->catalog, by->counter))
		return *by;
	for (size_t i = 0; i < by->profile->catalog->counters.count; i++) {
		struct measure clock = measure_of(by->profile, (int)i);

		if (clock.nanoseconds && clock.off_cpu_counter < 0)
			return clock;
	}
	return measure_of(by->profile, 0);
}

/* Such an input has no clock, so its states stay in samples. */
static struct measure measure_of_states(const struct profile *profile)
{
	struct measure measure =
		measure_of(profile, catalog_find_counter(profile->catalog, RUNNING_COUNTER));

	measure.name = "running and suspended samples";
	measure.off_cpu_counter = catalog_find_counter(profile->catalog, SUSPENDED_COUNTER);
	return measure;
}

int measure_time(const struct measure *by, const u64_vec *run_times, u64_vec *storage,
		 struct measure *out, struct error *err)
{
	int off_cpu = catalog_find_counter(by->profile->catalog, OFF_CPU_COUNTER);
	struct measure guide;

	if (by->profile->catalog->counts_states) {
		*out = measure_of_states(by->profile);
		return 0;
	}
	if (off_cpu < 0)
		return fail(err, ENODATA,
			    "--states needs the stacks of blocked threads; record with --off-cpu");
	guide = on_cpu_guide(by);
	*out = guide;
	out->name = "time on and off CPU";
	out->nanoseconds = true;
	out->off_cpu_counter = off_cpu;
	if (!guide.nanoseconds) {
		vec_extend(storage, by->profile->entries.count);
		share_run_times(&guide, run_times, storage->items);
		out->on_cpu_ns = storage->items;
	}
	return 0;
}
