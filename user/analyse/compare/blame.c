// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/blame.h"

#include <math.h>

#include "model/counter_name.h"
#include "util/scope.h"

/* Executed instructions speak for another counter if they rose by this share of its percentage. */
#define RISE_IN_STEP 0.5

struct suspect {
	const struct diff_row *row;
	const struct t_test *test;
};

typedef vec_of(struct suspect) suspect_vec;

static bool is_code(const struct diff_row *row)
{
	return row->function && strcmp(row->function, NAME_UNSAMPLED) != 0 &&
	       strcmp(row->function, NAME_DAMAGED) != 0 &&
	       strcmp(row->function, NAME_TRUNCATED) != 0;
}

static int compare_suspects(const void *left, const void *right)
{
	const struct suspect *a = left, *b = right;

	return ORDER(b->test->change, a->test->change) ?: ORDER(a->row, b->row);
}

/* The significant rises, largest first. No function has counts in two witnesses. */
static void find_suspects(const struct blame *blame, const struct diff_table *changes,
			  suspect_vec *out)
{
	vec_for_each(row, &changes->rows) {
		for (size_t i = 0; i < blame->witness_count; i++) {
			const struct t_test *test = &row->tests[blame->witnesses[i]];

			if (test->change > 0 &&
			    (row->context ? test->significant || !t_test_knows_noise(test) :
					    test->significant && is_code(row))) {
				vec_push(out, (struct suspect){ row, test });
				break;
			}
		}
	}
	vec_sort(out, compare_suspects);
}

/* The witnesses' totals as one; only its base and its change are set. */
static struct t_test witnessed_total(const struct blame *blame, const struct diff_table *changes)
{
	struct t_test sum = { 0 };

	for (size_t i = 0; i < blame->witness_count; i++) {
		sum.base.mean += changes->totals.items[blame->witnesses[i]].base.mean;
		sum.change += changes->totals.items[blame->witnesses[i]].change;
	}
	return sum;
}

static enum blame_gap find_gap(const struct blame *blame, const struct diff_table *changes,
			       const suspect_vec *suspects, double rise)
{
	const struct matched_counter *witness =
		&changes->matching->counters.items[blame->witnesses[0]];
	double shown = 0;

	vec_for_each(suspect, suspects)
		shown += suspect->test->change;
	if (witness->split == SPLIT_SAMPLED && !matching_has_samples(changes->matching))
		return GAP_NO_SAMPLES;
	if (!(rise > 0))
		return GAP_NO_RISE;
	if (shown > rise / 2)
		return GAP_SPREAD;
	return witness->split == SPLIT_SAMPLED ? GAP_SAMPLING : GAP_RUNS;
}

static void name_culprits(struct blame *blame, const struct diff_table *changes)
{
	struct t_test total = witnessed_total(blame, changes);
	auto_vec suspect_vec suspects = { 0 };
	double explained = 0, margin = 0;

	find_suspects(blame, changes, &suspects);
	vec_for_each(suspect, &suspects) {
		struct culprit *culprit = &blame->culprits[blame->culprit_count];

		if (blame->culprit_count == MAX_CULPRITS || !(total.change > 0) ||
		    (explained >= EXPLAINED_ENOUGH * total.change && suspect->test->margin) ||
		    suspect->test->change < SMALLEST_CULPRIT * total.change)
			break;
		culprit->row = *suspect->row;
		culprit->row.tests = NULL;
		culprit->rise_percent = t_test_percent(&total, suspect->test->change);
		blame->culprit_count++;
		explained += suspect->test->change;
		margin = hypot(margin, suspect->test->margin);
	}
	blame->gap = find_gap(blame, changes, &suspects, total.change);
	blame->rise_percent = t_test_percent(&total, total.change);
	blame->rest_percent = t_test_percent(&total, total.change - explained);
	blame->rest_is_noise = fabs(total.change - explained) <= margin;
}

/* True for what an emulator derives from the instructions that it runs; not for faults, say. */
static bool follows_instructions(const struct matched_counter *counter,
				 const struct counter_name *name)
{
	return counter_name_is(name, "instructions") || counter_name_is(name, "cycles") ||
	       (counter->nanoseconds && strcmp(counter->name, OFF_CPU_COUNTER) != 0);
}

/* Choose the counters that were counted by function, if they cover @counter and rose with it. */
static bool choose_counted_witnesses(struct blame *blame, const struct diff_table *changes,
				     size_t counter)
{
	const struct matched_counter *counters = changes->matching->counters.items;
	const struct t_test *gated = &changes->totals.items[counter];
	struct counter_name name = counter_name_parse(counters[counter].name);
	unsigned int missing = name.modes;
	struct t_test total;

	if (counters[counter].split != SPLIT_SAMPLED ||
	    !follows_instructions(&counters[counter], &name))
		return false;
	for (size_t i = 0; i < changes->matching->counter_count; i++) {
		unsigned int modes = counter_name_parse(counters[i].name).modes;

		if (counters[i].split != SPLIT_SAMPLED && !(modes & ~missing)) {
			blame->witnesses[blame->witness_count++] = i;
			missing &= ~modes;
		}
	}
	total = witnessed_total(blame, changes);
	return !missing && t_test_percent(&total, total.change) >=
				   RISE_IN_STEP * t_test_percent(gated, gated->change);
}

int blame_find(struct blame *blame, const struct matching *matching, size_t counter,
	       struct error *err)
{
	/* Always by the functions' own counts, whatever the table shows. */
	struct grouping by_function = { .keys = { KEY_FUNCTION }, .key_count = 1 };
	scoped(diff_table_fini) struct diff_table changes = { 0 };
	/* No function has an elapsed time, so the first counter stands in for it. */
	struct blame own = { { counter < matching->counter_count ? counter : 0 },
			     .witness_count = 1 };

	*blame = (struct blame){ 0 };
	if (diff_table_init(&changes, matching, &by_function, err) < 0)
		return error_result(err);
	name_culprits(&own, &changes);
	if (!choose_counted_witnesses(blame, &changes, counter)) {
		*blame = own;
		return 0;
	}
	name_culprits(blame, &changes);
	/* One run cannot judge counts that vary, but its samples may show a large rise. */
	if (!blame->culprit_count && own.culprit_count &&
	    !t_test_knows_noise(&changes.totals.items[counter]) && blame->gap == GAP_RUNS)
		*blame = own;
	return 0;
}

int blame_find_contexts(struct blame *blame, const struct matching *matching, size_t counter,
			struct error *err)
{
	struct grouping by_context = { .keys = { KEY_CONTEXT }, .key_count = 1 };
	scoped(diff_table_fini) struct diff_table changes = { 0 };

	*blame = (struct blame){ { counter }, .witness_count = 1 };
	if (counter >= matching->counter_count ||
	    !catalog_has_contexts(matching->profiles[SIDE_BASE]->catalog) ||
	    !catalog_has_contexts(matching->profiles[SIDE_NEW]->catalog))
		return 0;
	if (diff_table_init(&changes, matching, &by_context, err) < 0)
		return error_result(err);
	name_culprits(blame, &changes);
	return 0;
}
