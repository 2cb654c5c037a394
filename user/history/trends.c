// SPDX-License-Identifier: GPL-2.0-or-later
#include "history/trends.h"

#include "analyse/views/statistics.h"
#include "util/alloc.h"
#include "util/scope.h"

struct commit {
	const char *label;
	uint64_t first_added_ns;
	uint64_t date_ns; /* the last that was given, or 0 */
};

typedef vec_of(struct commit) commit_vec;

static int compare_additions(const void *left, const void *right)
{
	const struct result *a = left, *b = right;

	return ORDER(a->added_ns, b->added_ns) ?: strcmp(a->label, b->label);
}

static int compare_commits(const void *left, const void *right)
{
	const struct commit *a = left, *b = right;

	return ORDER(a->date_ns ?: a->first_added_ns, b->date_ns ?: b->first_added_ns) ?:
		       ORDER(a->first_added_ns, b->first_added_ns) ?:
								     strcmp(a->label, b->label);
}

/*
 * Number the labels from 1 in @places. All benchmarks share one order, so a result that comes late
 * still goes where its commit is.
 */
static void order_commits(struct history *history, struct map *places)
{
	auto_vec commit_vec commits = { 0 };
	size_t dated = 0;

	vec_sort(&history->results, compare_additions);
	vec_for_each(result, &history->results) {
		uint32_t number = map_number(places, (uintptr_t)result->label);
		struct commit *commit = vec_slot(&commits, number - 1);

		if (!commit->label)
			*commit = (struct commit){ result->label, result->added_ns, 0 };
		commit->date_ns = result->date_ns ?: commit->date_ns;
	}
	vec_sort(&commits, compare_commits);
	map_clear(places);
	vec_for_each(commit, &commits) {
		map_number(places, (uintptr_t)commit->label);
		dated += commit->date_ns != 0;
	}
	if (dated && dated < commits.count)
		warnings_add(
			&history->warnings,
			"%zu of %zu commits have no --date, so they are placed by when they were added",
			commits.count - dated, commits.count);
}

/* By benchmark, then by commit; the last to be added comes last. */
static int compare_points(const void *left, const void *right)
{
	const struct trend_point *a = left, *b = right;

	return strcmp(a->result->benchmark, b->result->benchmark) ?:
		       ORDER(a->commit, b->commit)		  ?:
								    ORDER(a->result, b->result);
}

/* Counts for an operation and for a whole run are not one trend. Search from @first. */
static struct trend *trend_for(struct trends *trends, size_t first, const struct trend_point *point)
{
	const struct result_counter *counter = point_counter(point);

	for (size_t i = first; i < trends->all.count; i++) {
		struct trend *trend = &trends->all.items[i];

		if (trend->counter->name == counter->name &&
		    trend->per_operation == point->result->per_operation)
			return trend;
	}
	vec_push(&trends->all, (struct trend){ .benchmark = point->result->benchmark,
					       .counter = counter,
					       .per_operation = point->result->per_operation });
	return vec_last(&trends->all);
}

static void add_points(struct trends *trends, const trend_point_vec *points, const char *counter)
{
	size_t first = 0;

	for (size_t i = 0; i < points->count; i++) {
		struct trend_point point = points->items[i];
		const struct trend_point *next = &points->items[i + 1];

		if (i && points->items[i - 1].result->benchmark != point.result->benchmark)
			first = trends->all.count;
		if (i + 1 < points->count && next->commit == point.commit &&
		    next->result->benchmark == point.result->benchmark)
			continue;
		for (; point.counter < point.result->counters.count; point.counter++) {
			struct trend *trend;

			if (counter && strcmp(counter, point_counter(&point)->name) != 0)
				continue;
			trend = trend_for(trends, first, &point);
			trend->is_estimated |= point_counter(&point)->is_estimated;
			vec_push(&trend->points, point);
		}
	}
}

static void fit_trend(struct trend *trend, double min_change_percent, size_t trend_count)
{
	size_t count = trend->points.count;
	auto_free double *values = alloc_zeroed(count, sizeof(*values));
	auto_free double *errors = alloc_zeroed(count, sizeof(*errors));
	auto_free double *resolutions = alloc_zeroed(count, sizeof(*resolutions));
	struct step_input input = { .values = values,
				    .count = count,
				    .is_exact = true,
				    .min_change_percent = min_change_percent,
				    .series_count = trend_count };

	for (size_t i = 0; i < count; i++) {
		const struct result_counter *counter = point_counter(&trend->points.items[i]);

		values[i] = counter->mean;
		errors[i] = counter->error;
		resolutions[i] = counter->resolution;
		input.is_exact &= counter->is_exact;
	}
	input.error = sort_for_quantile(errors, count, 0.5);
	input.resolution = sort_for_quantile(resolutions, count, 0.5);
	step_fit_init(&trend->fit, &input);
}

static struct trend_change describe_shift(const struct trend *trend, const struct shift *shift)
{
	const struct trend_point *points = trend->points.items;

	return (struct trend_change){
		.shift = shift,
		.blame = shift_blame_of(points, trend->points.count, &trend->fit, shift),
		.unmeasured = points[shift->at].commit - points[shift->at - 1].commit - 1,
	};
}

static void judge_trends(struct trends *trends, double min_change_percent)
{
	const char *warned = NULL;

	vec_for_each(trend, &trends->all) {
		size_t last = trend->points.count - 1;

		fit_trend(trend, min_change_percent, trends->all.count);
		vec_for_each(shift, &trend->fit.shifts)
			vec_push(&trend->changes, describe_shift(trend, shift));
		if (trend->benchmark == warned ||
		    trend->points.items[last].commit + 1 == trends->commit_count)
			continue;
		warned = trend->benchmark;
		warnings_add(trends->warnings, "%s has no result for %s after %s", trend->benchmark,
			     trend->counter->name, trend_label(trend, last));
	}
}

int trends_init(struct trends *trends, struct history *history, const struct trend_options *options,
		struct error *err)
{
	scoped(map_fini) struct map places = { 0 };
	auto_vec trend_point_vec points = { 0 };
	size_t skipped;

	*trends = (struct trends){ .warnings = &history->warnings };
	order_commits(history, &places);
	trends->commit_count = MIN(places.count, options->last_commits ?: SIZE_MAX);
	skipped = places.count - trends->commit_count;
	if (skipped && options->last_commits == DEFAULT_COMMITS)
		warnings_add(trends->warnings,
			     "only the last %zu of %u commits are used; --last 0 takes all",
			     trends->commit_count, places.count);
	vec_for_each(result, &history->results) {
		size_t commit = map_get(&places, (uintptr_t)result->label) - 1;

		if (commit >= skipped &&
		    (!options->benchmark || !strcmp(options->benchmark, result->benchmark)))
			vec_push(&points, (struct trend_point){ result, 0, commit - skipped });
	}
	vec_sort(&points, compare_points);
	add_points(trends, &points, options->counter);
	if (!trends->all.count)
		return fail(err, ENOENT,
			    "no result has the %s '%s'; leave the option out to see them all",
			    points.count ? "counter" : "benchmark",
			    points.count ? options->counter : options->benchmark);
	judge_trends(trends, options->min_change_percent);
	return 0;
}

void trends_fini(struct trends *trends)
{
	vec_for_each(trend, &trends->all) {
		vec_fini(&trend->points);
		vec_fini(&trend->changes);
		step_fit_fini(&trend->fit);
	}
	vec_fini(&trends->all);
}
