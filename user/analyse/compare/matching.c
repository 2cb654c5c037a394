// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/matching.h"

#include <inttypes.h>

#include "analyse/views/cautions.h"
#include "analyse/views/rows.h"
#include "model/counter_name.h"
#include "util/alloc.h"
#include "util/scope.h"

/* True for a name such as cpu/event=0x3c/, whose terms say what is counted. */
static bool is_defined_by_terms(const char *name)
{
	const char *equals = strchr(name, '=');

	return equals &&
	       (strchr(equals + 1, '=') || !(strstr(name, "period=") || strstr(name, "freq=")));
}

/* "cycles" is "cpu-cycles", with any period, but it is not "cycles:u". */
static int same_event(const struct catalog *catalog, const char *name)
{
	struct counter_name wanted = counter_name_parse(name);
	int exact = catalog_find_counter(catalog, name);

	if (exact >= 0 || is_defined_by_terms(name))
		return exact;
	for (size_t i = 0; i < catalog->counters.count; i++) {
		struct counter_name own = counter_name_parse(catalog_counter_name(catalog, i));

		if (counter_name_is(&own, wanted.event) && own.modes == wanted.modes &&
		    !strcmp(own.pmu, wanted.pmu))
			return (int)i;
	}
	return -1;
}

static enum counter_split split_of(const struct catalog *catalog, size_t counter)
{
	if (!counter_is_tallied(catalog, counter))
		return SPLIT_SAMPLED;
	/* The kernel also runs timer ticks, whose number varies. */
	return counter_modes(catalog, counter) == MODE_USER ? SPLIT_REPEATABLE : SPLIT_COUNTED;
}

static bool knows_wall(const struct catalog *catalog)
{
	return vec_any(run, &catalog->runs, run->finished && run->elapsed_ns != TIME_UNKNOWN);
}

static bool knows_memory(const struct catalog *catalog)
{
	return vec_any(run, &catalog->runs, run->peak_memory.bytes);
}

static bool knows_operations(const struct catalog *catalog)
{
	return vec_any(run, &catalog->runs, run->operations > 0) &&
	       !vec_any(run, &catalog->runs,
			run->finished && !run->failed && !(run->operations > 0));
}

static void match_meters(struct matching *matching, const struct catalog *base,
			 const struct catalog *new)
{
	vec_for_each(meter, &new->meters) {
		int index = meters_find(&base->meters, meter->name);

		if (index >= 0 && !strcmp(base->meters.items[index].unit, meter->unit))
			vec_push(&matching->counters,
				 (struct matched_counter){
					 meter->name, .index = { -1, -1 },
					 .meters = { &base->meters.items[index], meter } });
	}
}

int matching_init(struct matching *matching, struct error *err)
{
	const struct catalog *base = matching->profiles[SIDE_BASE]->catalog;
	const struct catalog *new = matching->profiles[SIDE_NEW]->catalog;

	for (size_t i = 0; i < new->counters.count; i++) {
		const char *name = catalog_counter_name(new, i);
		struct matched_counter counter = { name,
						   new->counters.items[i].nanoseconds,
						   { same_event(base, name), (int)i },
						   .split = split_of(new, i) };

		if (counter.index[SIDE_BASE] >= 0)
			vec_push(&matching->counters, counter);
	}
	matching->counter_count = matching->counters.count;
	if (!base->counters.count || !new->counters.count)
		return fail(
			err, EINVAL,
			"%s has samples but no counter to compare; from Instruments, export time-profile instead",
			matching->names[base->counters.count ? SIDE_NEW : SIDE_BASE]);
	if (!matching->counter_count)
		return fail(
			err, EINVAL,
			"%s (%s) and %s (%s) have no counter in common; record both with the same -e",
			matching->names[SIDE_BASE], catalog_counter_name(base, 0),
			matching->names[SIDE_NEW], catalog_counter_name(new, 0));
	if (knows_wall(base) && knows_wall(new))
		vec_push(&matching->counters,
			 (struct matched_counter){
				 WALL_COUNTER, true, { -1, -1 }, .split = SPLIT_SAMPLED });
	if (knows_memory(base) && knows_memory(new))
		vec_push(&matching->counters,
			 (struct matched_counter){ PEAK_MEMORY_COUNTER, .index = { -1, -1 },
						   .is_memory = true });
	match_meters(matching, base, new);
	matching->per_operation = knows_operations(base) && knows_operations(new);
	return matching_find_functions(matching, err);
}

void matching_fini(struct matching *matching)
{
	vec_fini(&matching->counters);
	for (int side = 0; side < SIDE_COUNT; side++)
		vec_fini(&matching->function_ids[side]);
}

int matching_find_counter(const struct matching *matching, const char *typed, struct error *err)
{
	const meter_vec *meters = &matching->profiles[SIDE_NEW]->catalog->meters;
	int index = -1, place = meters_find(meters, typed);
	const struct meter *meter = place < 0 ? NULL : &meters->items[place];
	bool is_memory = !strcmp(typed, PEAK_MEMORY_COUNTER);

	if (!meter && !is_memory && strcmp(typed, WALL_COUNTER) != 0) {
		index = counter_choose(matching->profiles[SIDE_NEW]->catalog, typed, err);
		if (index < 0)
			return fail_within(err, "%s", matching->names[SIDE_NEW]);
	}
	for (size_t i = 0; i < matching->counters.count; i++) {
		if (matching->counters.items[i].index[SIDE_NEW] == index &&
		    matching->counters.items[i].is_memory == is_memory &&
		    matching->counters.items[i].meters[SIDE_NEW] == meter)
			return (int)i;
	}
	if (is_memory)
		return fail(err, ENOENT,
			    "only 'pmccollect compare' records it; make both sides with that");
	return fail(err, ENOENT, "'%s' is not in both %s and %s; record them alike", typed,
		    matching->names[SIDE_BASE], matching->names[SIDE_NEW]);
}

static bool run_has(const struct catalog *catalog, struct run run, int counter)
{
	if (counter < 0)
		return run.finished && run.elapsed_ns != TIME_UNKNOWN;
	run.failed = false;
	run.finished = true;
	return run_counts_for(catalog, &run, counter);
}

double *matching_divisors(const struct matching *matching, enum side side,
			  const struct matched_counter *counter)
{
	const struct catalog *catalog = matching->profiles[side]->catalog;
	double *divisors = alloc_zeroed(catalog->runs.count, sizeof(*divisors));
	bool has_sound_run = vec_any(run, &catalog->runs, run->finished && !run->failed);

	for (size_t i = 0; i < catalog->runs.count; i++) {
		const struct run *run = &catalog->runs.items[i];

		if (run_has(catalog, *run, counter->index[side]) &&
		    (!has_sound_run || (run->finished && !run->failed)))
			divisors[i] = counter->is_memory      ? !!run->peak_memory.bytes :
				      matching->per_operation ? run->operations :
								1;
	}
	return divisors;
}

double *matching_run_weights(const struct matching *matching, enum side side,
			     const struct matched_counter *counter)
{
	size_t count = matching->profiles[side]->catalog->runs.count, used = 0;
	double *weights = matching_divisors(matching, side, counter);

	for (size_t i = 0; i < count; i++)
		used += weights[i] > 0;
	for (size_t i = 0; i < count; i++)
		weights[i] = weights[i] > 0 ? 1 / (weights[i] * (double)used) : 0;
	return weights;
}

bool matching_bounds_memory(const struct matching *matching, enum side side)
{
	return vec_any(run, &matching->profiles[side]->catalog->runs,
		       run->peak_memory.is_upper_bound);
}

bool matching_has_samples(const struct matching *matching)
{
	return matching->profiles[SIDE_BASE]->catalog->census.events[EVENT_SAMPLE] &&
	       matching->profiles[SIDE_NEW]->catalog->census.events[EVENT_SAMPLE];
}

static bool is_matched(const struct matching *matching, enum side side, size_t index)
{
	return vec_any(counter, &matching->counters, counter->index[side] == (int)index);
}

static void caution_side(const struct matching *matching, enum side side, warning_vec *out)
{
	const struct catalog *catalog = matching->profiles[side]->catalog;
	const char *name = matching->names[side];
	scoped(warnings_fini) warning_vec own = { 0 };

	for (size_t i = 0; i < catalog->counters.count; i++) {
		if (!is_matched(matching, side, i))
			vec_push(out, alloc_printf("the events differ: only %s has %s", name,
						   catalog_counter_name(catalog, i)));
	}
	vec_for_each(meter, &catalog->meters) {
		if (!vec_any(counter, &matching->counters, counter->meters[side] == meter))
			vec_push(out, alloc_printf("the events differ: only %s has %s%s%s", name,
						   meter->name, *meter->unit ? " in " : "",
						   meter->unit));
	}
	if (catalog->runs.count == 1 && catalog->runs.items[0].failed)
		vec_push(out, alloc_printf("%s: its only run failed", name));
	if (catalog->runs.count && catalog->runs.items[0].operations > 0 &&
	    !matching->per_operation)
		vec_push(out,
			 alloc_printf("only %s knows its operations, so whole runs are compared",
				      name));
	if (vec_any(counter, &matching->counters, counter->is_memory) &&
	    matching_bounds_memory(matching, side))
		warnings_add(
			&own, PEAK_MEMORY_COUNTER
			" is an upper bound, as it is too small to tell from pmccollect's own");
	profile_cautions(matching->profiles[side], &own);
	vec_for_each(text, &own)
		vec_push(out, alloc_printf("%s: %s", name, *text));
}

static char *period_text(const struct matching *matching, enum side side,
			 const struct matched_counter *matched)
{
	const struct counter *counter =
		&matching->profiles[side]->catalog->counters.items[matched->index[side]];

	if (counter->frequency_hz)
		return alloc_printf("%" PRIu64 " Hz", counter->frequency_hz);
	return counter->period ? alloc_printf("%" PRIu64, counter->period) : alloc_string("none");
}

static void caution_unless_equal(const struct matching *matching, const char *what,
				 const char *base, const char *new, warning_vec *out)
{
	if (base && new &&strcmp(base, new) != 0)
		vec_push(out,
			 alloc_printf("the %s differs: %s in %s, but %s in %s", what, base,
				      matching->names[SIDE_BASE], new, matching->names[SIDE_NEW]));
}

void matching_cautions(const struct matching *matching, warning_vec *out)
{
	const struct catalog *base = matching->profiles[SIDE_BASE]->catalog;
	const struct catalog *new = matching->profiles[SIDE_NEW]->catalog;

	for (int side = 0; side < SIDE_COUNT; side++)
		caution_side(matching, side, out);
	for (size_t i = 0; i < matching->counter_count; i++) {
		const struct matched_counter *counter = &matching->counters.items[i];
		auto_free char *what = alloc_printf("period of %s", counter->name);
		auto_free char *before = period_text(matching, SIDE_BASE, counter);
		auto_free char *after = period_text(matching, SIDE_NEW, counter);

		caution_unless_equal(matching, what, before, after, out);
	}
	if (catalog_has_readings(base) && catalog_has_readings(new))
		caution_unless_equal(matching, "backend", gaps_method(base->gaps),
				     gaps_method(new->gaps), out);
	caution_unless_equal(matching, "overhead",
			     catalog_has_contexts(base) ? "--contexts" : "no --contexts",
			     catalog_has_contexts(new) ? "--contexts" : "no --contexts", out);
	caution_unless_equal(matching, "kernel", facts_get(&base->facts, FACT_KERNEL),
			     facts_get(&new->facts, FACT_KERNEL), out);
	caution_unless_equal(matching, "CPU model", facts_get(&base->facts, FACT_CPU_MODEL),
			     facts_get(&new->facts, FACT_CPU_MODEL), out);
	vec_for_each(fact, &base->facts.all) {
		const char *key = fact->key;

		if (!strncmp(key, FACT_SETTING, strlen(FACT_SETTING))) {
			auto_free char *what =
				alloc_printf("machine setting %s", key + strlen(FACT_SETTING));

			caution_unless_equal(matching, what, fact->value,
					     facts_get(&new->facts, key), out);
		}
	}
}
