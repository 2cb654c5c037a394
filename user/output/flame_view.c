// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/flame_view.h"

#define MOST_COLUMNS 17

static bool is_valid(const struct profile *profile, int counter)
{
	return counter == MEASURE_SAMPLES || !profile_ledger(profile, counter).invalid;
}

static void choose_columns(struct flame_view *view, const struct measure *measure, bool states,
			   bool all)
{
	int count = all ? (int)measure->profile->catalog->counters.count : MEASURE_SAMPLES;

	for (int counter = MEASURE_SAMPLES; counter < count; counter++) {
		bool is_shown = !states && counter == measure->counter;

		if (is_shown)
			view->shown = view->measures.count;
		if (is_shown ||
		    (is_valid(measure->profile, counter) && view->measures.count < MOST_COLUMNS))
			vec_push(&view->measures, measure_of(measure->profile, counter));
	}
	if (!all || states) {
		view->shown = view->measures.count;
		vec_push(&view->measures, *measure);
	}
	view->count = view->measures.count;
}

/* Two inputs may be sampled at different periods, so compare counters and never samples. */
static int choose_matched_columns(struct flame_view *view, const struct measure *measure, bool all,
				  struct error *err)
{
	const struct matching *matching = view->matching;
	auto_vec vec_of(const struct matched_counter *) chosen = { 0 };
	int shown = 0;

	if (measure->counter != MEASURE_SAMPLES)
		shown = matching_find_counter(matching, measure->name, err);
	if (shown < 0)
		return shown;
	for (int i = 0; i < (int)matching->counter_count; i++) {
		const struct matched_counter *counter = &matching->counters.items[i];
		bool valid = is_valid(matching->profiles[SIDE_BASE], counter->index[SIDE_BASE]) &&
			     is_valid(matching->profiles[SIDE_NEW], counter->index[SIDE_NEW]);

		if (i == shown && !valid)
			return fail(err, EINVAL,
				    "%s is invalid on one side; choose another --event",
				    counter->name);
		if (i == shown)
			view->shown = chosen.count;
		if (i == shown || (all && valid && chosen.count < MOST_COLUMNS))
			vec_push(&chosen, counter);
	}
	for (int side = SIDE_NEW; side >= SIDE_BASE; side--) {
		vec_for_each(counter, &chosen) {
			vec_push(&view->measures,
				 measure_of(matching->profiles[side], (*counter)->index[side]));
			measure_average(vec_last(&view->measures),
					matching_divisors(matching, side, *counter));
		}
	}
	view->count = chosen.count;
	return 0;
}

int flame_view_build(struct flame_view *view, const struct measure *measure,
		     struct flame_options options, bool all, struct error *err)
{
	if (!view->matching)
		choose_columns(view, measure, options.states, all);
	else if (choose_matched_columns(view, measure, all, err) < 0)
		return error_result(err);
	options.differential = view->matching;
	options.by_name |= options.differential;
	options.by_function = all;
	flame_init(&view->flame, &options, all ? 0 : view->measures.count);
	if (all)
		return 0;
	for (size_t first = 0; first < view->measures.count; first += view->count) {
		if (flame_add(&view->flame, &view->measures.items[first], view->count, first, err) <
		    0)
			return error_result(err);
	}
	flame_finish(&view->flame);
	return 0;
}

size_t flame_view_matched(const struct flame_view *view, size_t column)
{
	size_t index = 0;

	while (view->matching->counters.items[index].index[SIDE_NEW] !=
	       view->measures.items[column].counter)
		index++;
	return index;
}

void flame_view_fini(struct flame_view *view)
{
	flame_fini(&view->flame);
	free(view->selection);
	vec_for_each(measure, &view->measures)
		free(measure->run_divisors);
	vec_fini(&view->measures);
}
