// SPDX-License-Identifier: GPL-2.0-or-later
#include "history/culprits.h"

#include <math.h>

#include "util/alloc.h"
#include "util/scope.h"

#define MOST_WITNESSES 20 /* results a side; older ones are of other code */
#define DRIFT_ENDS 4 /* a drift's first and last quarters are compared */

struct suspected_function {
	const char *function;
	struct estimate sides[SIDE_COUNT];
	double value; /* in the result that is being added; NAN if that leaves it out */
	double change; /* in the direction of the shift; 0 unless significant */
};

struct lineup {
	id_vec sides[SIDE_COUNT]; /* the points that are compared */
	bool rose;
	struct map numbers; /* of the suspects, by name */
	vec_of(struct suspected_function) suspects;
	struct estimate totals[SIDE_COUNT];
};

/* A result from stat has none, which is not to say that they cost nothing. */
static bool has_functions(const struct trend_point *point)
{
	return vec_any(share, &point->result->shares,
		       share->counter == point->counter &&
			       strcmp(share->function, NAME_UNSAMPLED) != 0);
}

/* The nearest results on each side that surely belong there, as far as the next step. */
static void choose_sides(struct lineup *lineup, const struct trend_point *points, size_t count,
			 const struct step_fit *fit, const struct shift *shift)
{
	size_t starts[] = { shift->first - MIN(shift->first, MOST_WITNESSES), shift->last };
	size_t ends[] = { shift->first, MIN(count, shift->last + MOST_WITNESSES) };

	if (shift->kind == SHIFT_DRIFT) {
		size_t width = MIN(1 + (shift->last - shift->first) / DRIFT_ENDS, MOST_WITNESSES);

		starts[SIDE_BASE] = shift->first - 1;
		ends[SIDE_BASE] = starts[SIDE_BASE] + width;
		ends[SIDE_NEW] = shift->last + 1;
		starts[SIDE_NEW] = ends[SIDE_NEW] - width;
	}
	vec_for_each(other, &fit->shifts) {
		if (other < shift && other->kind == SHIFT_STEP)
			starts[SIDE_BASE] = MAX(starts[SIDE_BASE], other->at);
		if (other > shift && other->kind == SHIFT_STEP)
			ends[SIDE_NEW] = MIN(ends[SIDE_NEW], other->at);
	}
	for (int side = 0; side < SIDE_COUNT; side++) {
		/* Where no run differs from another, the neighbours say it all. */
		if (!fit->noise_percent && starts[side] < ends[side]) {
			bool takes_first = (side == SIDE_NEW) != (shift->kind == SHIFT_DRIFT);

			starts[side] = takes_first ? starts[side] : ends[side] - 1;
			ends[side] = starts[side] + 1;
		}
		for (size_t i = starts[side]; i < ends[side]; i++) {
			if (has_functions(&points[i]) &&
			    (!fit->is_outlier[i] || (shift->kind == SHIFT_UNCONFIRMED && side)))
				vec_push(&lineup->sides[side], i);
		}
	}
}

/* Set the value of each function that the result of @point lists. A new one becomes a suspect. */
static void read_values(struct lineup *lineup, const struct trend_point *point)
{
	vec_for_each(suspect, &lineup->suspects)
		suspect->value = NAN;
	vec_for_each(share, &point->result->shares) {
		struct suspected_function *suspect;
		uint32_t number;

		if (share->counter != point->counter)
			continue;
		number = map_number(&lineup->numbers, (uintptr_t)share->function);
		suspect = vec_slot(&lineup->suspects, number - 1);
		suspect->function = share->function;
		suspect->value = share->value;
	}
}

static void add_point(struct lineup *lineup, enum side side, const struct trend_point *point)
{
	const struct result_counter *counter = point_counter(point);
	/* A function that is left out gets whichever value speaks least against it. */
	double unlisted = (side == SIDE_BASE) == lineup->rose ? counter->rest : 0;

	estimate_add(&lineup->totals[side], counter->mean, 0);
	read_values(lineup, point);
	vec_for_each(suspect, &lineup->suspects) {
		double value = isnan(suspect->value) ? unlisted : suspect->value;

		suspect->sides[side].is_repeatable = !counter->sample;
		estimate_add(&suspect->sides[side], value,
			     counter->sample * (value + counter->sample));
	}
}

static int compare_suspects(const void *left, const void *right)
{
	const struct suspected_function *a = left, *b = right;

	return ORDER(b->change, a->change) ?: strcmp(a->function, b->function);
}

static void rank_suspects(struct lineup *lineup)
{
	size_t count = lineup->suspects.count;
	auto_free struct t_test *tests = alloc_zeroed(count, sizeof(*tests));
	struct suspected_function *suspects = lineup->suspects.items;

	for (size_t i = 0; i < count; i++)
		tests[i] = t_test_of(&suspects[i].sides[SIDE_BASE], &suspects[i].sides[SIDE_NEW]);
	t_tests_correct(tests, count);
	for (size_t i = 0; i < count; i++) {
		if (tests[i].significant && strcmp(suspects[i].function, NAME_UNSAMPLED) != 0)
			suspects[i].change = lineup->rose ? tests[i].change : -tests[i].change;
	}
	vec_sort(&lineup->suspects, compare_suspects);
}

static void lineup_fini(struct lineup *lineup)
{
	for (int side = 0; side < SIDE_COUNT; side++)
		vec_fini(&lineup->sides[side]);
	map_fini(&lineup->numbers);
	vec_fini(&lineup->suspects);
}

struct shift_blame shift_blame_of(const struct trend_point *points, size_t count,
				  const struct step_fit *fit, const struct shift *shift)
{
	scoped(lineup_fini) struct lineup lineup = { .rose = shift->after > shift->before };
	double size = fabs(shift->after - shift->before), total;
	struct shift_blame blame = { 0 };

	choose_sides(&lineup, points, count, fit, shift);
	for (int side = 0; side < SIDE_COUNT; side++) {
		if (!lineup.sides[side].count)
			return blame;
		vec_for_each(index, &lineup.sides[side])
			read_values(&lineup, &points[*index]);
	}
	for (int side = 0; side < SIDE_COUNT; side++) {
		vec_for_each(index, &lineup.sides[side])
			add_point(&lineup, side, &points[*index]);
	}
	rank_suspects(&lineup);
	/* A drift's ends are nearer to each other than its limits, so scale them to the whole. */
	total = lineup.totals[SIDE_NEW].mean - lineup.totals[SIDE_BASE].mean;
	if (total == 0 || (total > 0) != lineup.rose)
		return blame;
	blame.rest_percent = shift_percent(shift);
	vec_for_each(suspect, &lineup.suspects) {
		double change =
			suspect->change * (shift->kind == SHIFT_DRIFT ? size / fabs(total) : 1);
		double percent = 100 * (lineup.rose ? change : -change) / shift->before;

		if (blame.count == MAX_CULPRITS || change < SMALLEST_CULPRIT * size)
			break;
		blame.culprits[blame.count].function = suspect->function;
		blame.culprits[blame.count++].percent = percent;
		blame.rest_percent -= percent;
	}
	return blame;
}
