// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * On the logarithms of the values: estimate the noise from neighbours, set outliers aside, fit
 * segments, and report the jumps and slopes that the noise cannot explain.
 */
#include "history/steps.h"

#include <math.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

#include "analyse/views/statistics.h"
#include "history/segments.h"
#include "util/alloc.h"
#include "util/scope.h"

#define FALSE_ALARM_CHANCE 0.02
#define OUTLIER_SCORE 3.5
#define SHORTEST_LEVEL 3 /* values that confirm a step, where there is noise */
#define LONGEST_BURST 8 /* of outliers in a row */
#define DIFFERENCE_QUARTILE 1.627 /* 3/4 of neighbours differ by less, in standard deviations */
#define FINEST_NOISE 1e-7
#define NOISE_PER_MIN_CHANGE 0.05
#define FEW_VALUES 8 /* too few to show that an exact count has noise after all */
#define MOST_REFITS 5
#define RANGE_TAIL 0.025

struct step_search {
	const struct step_input *input;
	struct step_fit *fit;
	size_t count;
	double *logs;
	double chance; /* of a false alarm at one position */
	double trend; /* the usual difference between neighbours */
	double least_noise;
	double noise; /* the standard deviation of one value */
	bool is_noiseless; /* known to be: then the noise is not estimated */
	size_t shortest;
	double price; /* the square of the least significant deviation */
	segment_vec segments;
	struct shift small; /* the changes under the minimum since the last above it */
};

static double value_of(const struct step_search *search, double logarithm)
{
	double resolution = search->input->resolution, value = exp(logarithm) - resolution;

	return value > resolution * FINEST_NOISE ? value : 0;
}

/* A quantile of the differences between neighbours, less @centre; of their sizes if @absolute. */
static double difference_quantile(const struct step_search *search, double centre, bool absolute,
				  double share)
{
	auto_free double *differences = alloc_zeroed(search->count, sizeof(*differences));

	for (size_t i = 1; i < search->count; i++) {
		double difference = search->logs[i] - search->logs[i - 1] - centre;

		differences[i - 1] = absolute ? fabs(difference) : difference;
	}
	return sort_for_quantile(differences, search->count - 1, share);
}

/*
 * Mark the values far from the median of their neighbours, which follows any level that lasts for
 * ->shortest values. Returns how many there are away from the ends.
 */
static size_t mark_outliers(struct step_search *search)
{
	size_t reach = search->shortest - 1, width = MIN(2 * reach + 1, search->count), inner = 0;
	double window[2 * LONGEST_BURST];

	for (size_t i = 0; i < search->count; i++) {
		size_t start = MIN(i - MIN(i, reach), search->count - width);
		bool is_outlier;

		for (size_t at = start; at < start + width; at++)
			window[at - start] =
				search->logs[at] - search->trend * ((double)at - (double)i);
		is_outlier = fabs(search->logs[i] - sort_for_quantile(window, width, 0.5)) >
			     OUTLIER_SCORE * search->noise;
		search->fit->is_outlier[i] = is_outlier;
		inner += is_outlier && i >= reach && i + reach < search->count;
	}
	/* Something must be left to fit. */
	if (!memchr(search->fit->is_outlier, false, search->count))
		memset(search->fit->is_outlier, false, search->count);
	return inner;
}

/* Set the first estimate of the noise, the outliers, and how many values confirm a step. */
static void judge_noise(struct step_search *search)
{
	const struct step_input *input = search->input;
	auto_free double *sorted = alloc_copy(input->values, search->count * sizeof(*sorted));
	double usual = sort_for_quantile(sorted, search->count, 0.5) + input->resolution;
	double negligible = fmax(
		FINEST_NOISE, NOISE_PER_MIN_CHANGE / 100 *
				      fmin(input->min_change_percent, DEFAULT_MIN_CHANGE_PERCENT));
	size_t outliers;

	search->least_noise = fmax(negligible, fmax(input->resolution, input->error) / usual);
	search->is_noiseless = input->is_exact && input->error / usual <= negligible &&
			       (search->count < FEW_VALUES ||
				difference_quantile(search, 0, true, 0.5) <= negligible);
	search->noise = search->least_noise;
	search->shortest = 1;
	if (search->is_noiseless)
		return;
	search->trend = search->count < FEW_VALUES ? 0 : difference_quantile(search, 0, false, 0.5);
	search->noise = fmax(search->noise, difference_quantile(search, search->trend, true, 0.75) /
						    DIFFERENCE_QUARTILE);
	search->shortest = SHORTEST_LEVEL;
	outliers = mark_outliers(search);
	if (!outliers && search->count >= SHORTEST_LEVEL && search->noise <= negligible)
		search->shortest = 1;
	/* Where outliers are common, a few in a row come by chance. */
	while (search->shortest < MIN(LONGEST_BURST, search->count / 4) &&
	       pow((double)outliers / (double)search->count, (double)search->shortest) >
		       search->chance)
		search->shortest++;
	mark_outliers(search);
}

static void set_price(struct step_search *search, double noise, double freedom)
{
	double score = qt(search->chance / 2, search->is_noiseless ? INFINITY : fmax(freedom, 1),
			  false, false);

	search->price = pow(score * noise, 2);
}

/* Estimate the noise again, from the residuals, and set the price by it. */
static void reprice(struct step_search *search)
{
	double squares = 0, products = 0, freedom = 1, previous = 0, likeness;

	vec_for_each(segment, &search->segments) {
		freedom += segment->count - 2 - segment->slopes;
		for (size_t i = segment->first; i <= segment->last; i++) {
			double residual = search->logs[i] - segment_at(segment, (double)i);

			if (search->fit->is_outlier[i])
				continue;
			squares += residual * residual;
			products += residual * previous;
			previous = residual;
		}
	}
	freedom = fmax(freedom, 1);
	search->noise = fmax(sqrt(squares / freedom), search->least_noise);
	/* Noise that lingers from one value to the next averages out more slowly. */
	likeness = products / (freedom * search->noise * search->noise);
	likeness = likeness > 2 / sqrt(freedom) ? fmin(likeness, 0.9) : 0;
	set_price(search, search->noise * sqrt((1 + likeness) / (1 - likeness)), freedom);
}

static void fit_segments(struct step_search *search)
{
	set_price(search, search->noise, (double)search->count - 2);
	for (size_t fits = 0, last_count = 0; fits < MOST_REFITS; fits++) {
		double price = search->price;

		segments_fit(search->logs, search->fit->is_outlier, search->count, search->shortest,
			     price, &search->segments);
		if (search->is_noiseless)
			break;
		reprice(search);
		if (search->segments.count == last_count || fabs(search->price / price - 1) < 0.02)
			break;
		last_count = search->segments.count;
	}
	vec_for_each(segment, &search->segments)
		segment->slopes &= segment->xy * segment->xy > search->price * segment->xx;
	if (search->shortest > 1)
		segments_join(search->logs, search->fit->is_outlier, search->price,
			      &search->segments);
}

/* The negative log-likelihood of value @i in @segment. An outlier says little about its side. */
static double misfit(const struct step_search *search, const struct fitted_segment *segment,
		     size_t i)
{
	double score = (search->logs[i] - segment_at(segment, (double)i)) / search->noise;

	return fmin(score * score, pow(OUTLIER_SCORE + 1, 2)) / 2;
}

/* The median and the range of where @right starts, with each place weighed by its likelihood. */
static struct shift locate_step(const struct step_search *search, const struct fitted_segment *left,
				const struct fitted_segment *right)
{
	size_t low = left->first + 1, count = right->last + 1 - low;
	auto_free double *weights = alloc_zeroed(count, sizeof(*weights));
	struct shift step = { .kind = SHIFT_STEP };
	double largest = 0, total = 0, sum = 0;

	if (search->shortest == 1)
		return (struct shift){ SHIFT_STEP, right->first, right->first, right->first, 0, 0 };
	for (size_t i = 1; i < count; i++) {
		weights[i] = weights[i - 1] + misfit(search, right, low + i - 1) -
			     misfit(search, left, low + i - 1);
		largest = fmax(largest, weights[i]);
	}
	for (size_t i = 0; i < count; i++)
		total += weights[i] = exp(weights[i] - largest);
	for (size_t i = 0; !step.last; i++) {
		sum += weights[i] / total;
		step.first = step.first ?: sum >= RANGE_TAIL ? low + i : 0;
		step.at = step.at ?: sum >= 0.5 ? low + i : 0;
		step.last = sum >= 1 - RANGE_TAIL ? low + i : 0;
	}
	return step;
}

static bool is_large(const struct step_search *search, const struct shift *shift)
{
	return shift->after != shift->before &&
	       fabs(shift_percent(shift)) >= search->input->min_change_percent;
}

static void flush_small(struct step_search *search)
{
	if (is_large(search, &search->small))
		vec_push(&search->fit->shifts, search->small);
	search->small = (struct shift){ 0 };
}

/* Changes that are each too small to report may add up to a drift. */
static void add_shift(struct step_search *search, struct shift shift, double before, double after)
{
	shift.before = value_of(search, before);
	shift.after = value_of(search, after);
	if (is_large(search, &shift)) {
		flush_small(search);
		vec_push(&search->fit->shifts, shift);
	} else if (shift.kind != SHIFT_UNCONFIRMED) {
		if (!search->small.at)
			search->small = shift;
		search->small.kind = SHIFT_DRIFT;
		search->small.first = search->small.at;
		search->small.last = MAX(search->small.last, shift.last);
		search->small.after = shift.after;
	}
}

/* Add the step into @right, if there is one, and return where @right starts. */
static size_t add_step(struct step_search *search, const struct fitted_segment *left,
		       const struct fitted_segment *right)
{
	double x = (double)right->first - 0.5;
	double before = segment_at(left, x), after = segment_at(right, x);
	/* Lines that meet at a corner are this far apart between the points beside it. */
	double corner = fabs(segment_slope(right) - segment_slope(left)) * (x - (double)left->last);
	struct shift step;

	if (fabs(after - before) - corner <=
	    sqrt(search->price * (segment_variance_at(left, x) + segment_variance_at(right, x))))
		return right->first;
	step = locate_step(search, left, right);
	add_shift(search, step, before, after);
	return step.at;
}

static void add_unconfirmed(struct step_search *search)
{
	const struct fitted_segment *segment = vec_last(&search->segments);
	size_t last = search->count - 1, at = search->count;
	double level = segment_at(segment, (double)last), sum = 0;
	size_t latest = search->count; /* where the level of the last value begins */

	while (at > segment->last + 1 && search->fit->is_outlier[at - 1] &&
	       (search->logs[at - 1] > level) == (search->logs[last] > level))
		at--;
	while (latest > at &&
	       fabs(search->logs[latest - 1] - search->logs[last]) <= OUTLIER_SCORE * search->noise)
		sum += search->logs[--latest];
	if (at <= last)
		add_shift(search, (struct shift){ SHIFT_UNCONFIRMED, at, at, latest, 0, 0 }, level,
			  sum / (double)(search->count - latest));
}

static void add_shifts(struct step_search *search)
{
	struct step_fit *fit = search->fit;

	vec_for_each(segment, &search->segments) {
		size_t start = segment == search->segments.items ?
				       0 :
				       add_step(search, segment - 1, segment);
		size_t first = segment->first + 1;

		if (segment->slopes)
			add_shift(search,
				  (struct shift){ SHIFT_DRIFT, first, first, segment->last, 0, 0 },
				  segment_at(segment, (double)segment->first),
				  segment_at(segment, (double)segment->last));
		for (size_t i = start; i < search->count; i++)
			fit->levels[i] = segment_at(segment, (double)i);
	}
	for (size_t i = 0; i < search->count; i++) {
		fit->is_outlier[i] &=
			fabs(search->logs[i] - fit->levels[i]) > OUTLIER_SCORE * search->noise;
		fit->levels[i] = value_of(search, fit->levels[i]);
	}
	add_unconfirmed(search);
	flush_small(search);
}

void step_fit_init(struct step_fit *fit, const struct step_input *input)
{
	size_t count = input->count;
	auto_free double *logs = alloc_zeroed(count, sizeof(*logs));
	struct step_search search = {
		.input = input,
		.fit = fit,
		.count = count,
		.logs = logs,
		.chance = FALSE_ALARM_CHANCE / (double)(count * input->series_count),
	};

	*fit = (struct step_fit){ .levels = alloc_zeroed(count, sizeof(*fit->levels)),
				  .is_outlier = alloc_zeroed(count, sizeof(*fit->is_outlier)) };
	for (size_t i = 0; i < count; i++)
		logs[i] = log(input->values[i] + input->resolution);
	judge_noise(&search);
	fit_segments(&search);
	add_shifts(&search);
	fit->is_judged = count >= 2 * search.shortest;
	fit->noise_percent = search.shortest == 1 ? 0 : 100 * search.noise;
	vec_fini(&search.segments);
}

void step_fit_fini(struct step_fit *fit)
{
	vec_fini(&fit->shifts);
	free(fit->levels);
	free(fit->is_outlier);
}
