// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/matching.h"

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

static bool knows_wall(const struct catalog *catalog)
{
	vec_for_each(run, &catalog->runs) {
		if (run->finished && run->elapsed_ns != TIME_UNKNOWN)
			return true;
	}
	return false;
}

static bool knows_operations(const struct catalog *catalog)
{
	bool known = false;

	vec_for_each(run, &catalog->runs) {
		if (run->finished && !run->failed && !(run->operations > 0))
			return false;
		known |= run->operations > 0;
	}
	return known;
}

int pairing_init(struct pairing *pairing, struct error *err)
{
	const struct catalog *base = pairing->profiles[SIDE_BASE]->catalog;
	const struct catalog *new = pairing->profiles[SIDE_NEW]->catalog;

	for (size_t i = 0; i < new->counters.count; i++) {
		const char *name = catalog_counter_name(new, i);
		struct paired_counter counter = { name,
						  new->counters.items[i].nanoseconds,
						  { same_event(base, name), (int)i } };

		if (counter.index[SIDE_BASE] >= 0)
			vec_push(&pairing->counters, counter);
	}
	pairing->counter_count = pairing->counters.count;
	if (!base->counters.count || !new->counters.count)
		return fail(
			err, EINVAL,
			"%s has samples but no counter to compare; from Instruments, export time-profile instead",
			pairing->names[base->counters.count ? SIDE_NEW : SIDE_BASE]);
	if (!pairing->counter_count)
		return fail(
			err, EINVAL,
			"%s (%s) and %s (%s) have no counter in common; record both with the same -e",
			pairing->names[SIDE_BASE], catalog_counter_name(base, 0),
			pairing->names[SIDE_NEW], catalog_counter_name(new, 0));
	if (knows_wall(base) && knows_wall(new))
		vec_push(&pairing->counters,
			 (struct paired_counter){ WALL_COUNTER, true, { -1, -1 } });
	pairing->per_operation = knows_operations(base) && knows_operations(new);
	pairing_match_functions(pairing);
	return 0;
}

void pairing_fini(struct pairing *pairing)
{
	vec_fini(&pairing->counters);
	for (int side = 0; side < SIDE_COUNT; side++)
		vec_fini(&pairing->function_ids[side]);
}

int pairing_find_counter(const struct pairing *pairing, const char *typed, struct error *err)
{
	int index = -1;

	if (strcmp(typed, WALL_COUNTER) != 0) {
		index = counter_choose(pairing->profiles[SIDE_NEW]->catalog, typed, err);
		if (index < 0)
			return fail_within(err, "%s", pairing->names[SIDE_NEW]);
	}
	for (size_t i = 0; i < pairing->counters.count; i++) {
		if (pairing->counters.items[i].index[SIDE_NEW] == index)
			return (int)i;
	}
	return fail(err, ENOENT, "'%s' is not in both %s and %s; record them alike", typed,
		    pairing->names[SIDE_BASE], pairing->names[SIDE_NEW]);
}

static bool run_has(const struct catalog *catalog, struct run run, int counter)
{
	if (counter < 0)
		return run.finished && run.elapsed_ns != TIME_UNKNOWN;
	run.failed = false;
	run.finished = true;
	return run_counts_for(catalog, &run, counter);
}

double *pairing_divisors(const struct pairing *pairing, enum side side,
			 const struct paired_counter *counter)
{
	const struct catalog *catalog = pairing->profiles[side]->catalog;
	double *divisors = alloc_zeroed(catalog->runs.count, sizeof(*divisors));
	bool has_sound_run = false;

	vec_for_each(run, &catalog->runs)
		has_sound_run |= run->finished && !run->failed;
	for (size_t i = 0; i < catalog->runs.count; i++) {
		const struct run *run = &catalog->runs.items[i];

		if (run_has(catalog, *run, counter->index[side]) &&
		    (!has_sound_run || (run->finished && !run->failed)))
			divisors[i] = pairing->per_operation ? run->operations : 1;
	}
	return divisors;
}
