// SPDX-License-Identifier: GPL-2.0-or-later
/* The reasons why two profiles may not be comparable, in words. */
#include <inttypes.h>

#include "analyse/compare/matching.h"
#include "util/alloc.h"
#include "util/scope.h"

static bool is_paired(const struct matching *matching, enum side side, size_t index)
{
	vec_for_each(counter, &matching->counters) {
		if (counter->index[side] == (int)index)
			return true;
	}
	return false;
}

static void caution_side(const struct matching *matching, enum side side, text_vec *out)
{
	const struct catalog *catalog = matching->profiles[side]->catalog;
	const char *name = matching->names[side];
	scoped(cautions_fini) text_vec own = { 0 };

	for (size_t i = 0; i < catalog->counters.count; i++) {
		if (!is_paired(matching, side, i))
			vec_push(out, alloc_printf("the events differ: only %s has %s", name,
						   catalog_counter_name(catalog, i)));
	}
	if (catalog->runs.count == 1 && catalog->runs.items[0].failed)
		vec_push(out, alloc_printf("%s: its only run failed", name));
	if (catalog->runs.count && catalog->runs.items[0].operations > 0 &&
	    !matching->per_operation)
		vec_push(out,
			 alloc_printf("only %s knows its operations, so whole runs are compared",
				      name));
	profile_cautions(matching->profiles[side], &own);
	vec_for_each(text, &own)
		vec_push(out, alloc_printf("%s: %s", name, *text));
}

static char *period_text(const struct matching *matching, enum side side,
			 const struct matched_counter *paired)
{
	const struct counter *counter =
		&matching->profiles[side]->catalog->counters.items[paired->index[side]];

	if (counter->frequency_hz)
		return alloc_printf("%" PRIu64 " Hz", counter->frequency_hz);
	return counter->period ? alloc_printf("%" PRIu64, counter->period) : alloc_string("none");
}

static void caution_unless_equal(const struct matching *matching, const char *what,
				 const char *base, const char *new, text_vec *out)
{
	if (base && new &&strcmp(base, new) != 0)
		vec_push(out,
			 alloc_printf("the %s differs: %s in %s, but %s in %s", what, base,
				      matching->names[SIDE_BASE], new, matching->names[SIDE_NEW]));
}

void matching_cautions(const struct matching *matching, text_vec *out)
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
