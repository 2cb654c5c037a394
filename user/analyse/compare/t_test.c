// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/t_test.h"

#include <math.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

/* A period that varies uniformly by half its mean has this squared coefficient of variation. */
#define PERIOD_VARIANCE (1.0 / 12)
#define WIDEST_SPREAD 10 /* an interval of 20,000 times each way says nothing */
#define MOST_RUNS 1000000

void estimate_add(struct estimate *estimate, double value, double sampling_variance)
{
	double deviation = value - estimate->mean;

	estimate->mean += deviation / (double)++estimate->runs;
	estimate->squares += deviation * (value - estimate->mean);
	estimate->sampling_variances += sampling_variance;
}

double sampling_variance(struct tally part, struct tally whole, bool whole_is_exact)
{
	struct tally sampled = part.hits ? part : whole;
	double value = (double)part.value;
	double weight = fmax((double)sampled.value / fmax((double)sampled.hits, 1), 1);
	double rest = whole_is_exact && whole.value ? 1 - value / (double)whole.value : 1;

	/* No part is known to better than one sample, not even a part that no sample hit. */
	return weight * value * rest * (1 + PERIOD_VARIANCE) + weight * weight;
}

/* A side with one run is taken to vary as the other does. */
static double run_variance(const struct estimate *own, const struct estimate *other)
{
	const struct estimate *known = own->runs > 1 ? own : other;

	return known->runs > 1 ? known->squares / (double)(known->runs - 1) : 0;
}

static double mean_sampling_variance(const struct estimate *estimate)
{
	return estimate->sampling_variances / (double)estimate->runs;
}

/* Keeps whichever is the less confident: the result so far, or a t test with these figures. */
static void apply_test(struct contrast *contrast, double base_variance, double new_variance,
		       double freedom)
{
	double error = sqrt(base_variance + new_variance), p_value = contrast->change ? 0 : 1;
	double quantile = 0;

	if (error > 0) {
		quantile = qt(SIGNIFICANCE_LEVEL / 2, freedom, false, false);
		p_value = 2 * pt(fabs(contrast->change) / error, freedom, false, false);
	}
	contrast->p_value = fmax(contrast->p_value, p_value);
	if (contrast->margin >= quantile * error)
		return;
	contrast->margin = quantile * error;
	contrast->base_margin = quantile * sqrt(base_variance);
	contrast->new_margin = quantile * sqrt(new_variance);
}

static void apply_welch(struct contrast *contrast)
{
	double n = (double)contrast->base.runs, m = (double)contrast->new.runs;
	double a = run_variance(&contrast->base, &contrast->new) / n;
	double b = run_variance(&contrast->new, &contrast->base) / m;

	apply_test(contrast, a, b,
		   n > 1 && m > 1 ? (a + b) * (a + b) / (a * a / (n - 1) + b * b / (m - 1)) :
				    n + m - 2);
}

struct contrast contrast_of(const struct estimate *base, const struct estimate *new)
{
	struct contrast contrast = { *base, *new, .change = NAN, .margin = NAN, .p_value = NAN };
	double a, b;

	if (!base->runs || !new->runs)
		return contrast;
	contrast.change = new->mean - base->mean;
	a = mean_sampling_variance(base) / (double)base->runs;
	b = mean_sampling_variance(new) / (double)new->runs;
	if (contrast_knows_noise(&contrast))
		apply_welch(&contrast);
	if (a + b > 0)
		apply_test(&contrast, a, b, INFINITY);
	contrast.significant = contrast.p_value < SIGNIFICANCE_LEVEL;
	return contrast;
}

static int compare_p_values(const void *left, const void *right)
{
	const struct contrast *a = *(struct contrast *const *)left;
	const struct contrast *b = *(struct contrast *const *)right;

	return (a->p_value > b->p_value) - (a->p_value < b->p_value);
}

void contrasts_correct(struct contrast *contrasts, size_t count)
{
	auto_vec vec_of(struct contrast *) tested = { 0 };

	for (size_t i = 0; i < count; i++) {
		contrasts[i].significant = false;
		if (!isnan(contrasts[i].p_value))
			vec_push(&tested, &contrasts[i]);
	}
	vec_sort(&tested, compare_p_values);
	for (size_t i = 0; i < tested.count; i++) {
		if (tested.items[i]->p_value * (double)(tested.count - i) >= SIGNIFICANCE_LEVEL)
			break;
		tested.items[i]->significant = true;
	}
}

bool contrast_knows_noise(const struct contrast *contrast)
{
	return contrast->base.runs > 1 || contrast->new.runs > 1;
}

double contrast_percent(const struct contrast *contrast, double amount)
{
	return amount ? 100 * amount / contrast->base.mean : 0;
}

/* On a log scale, because the base that a percentage is of is uncertain too. */
bool contrast_interval_percent(const struct contrast *contrast, double out[2])
{
	double base = contrast->base.mean, new = contrast->new.mean;
	double spread = hypot(contrast->base_margin / base, contrast->new_margin / new);

	if (isnan(contrast->margin) || !base)
		return false;
	out[0] = new ? 100 * expm1(log(new / base) - spread) : -100;
	out[1] = new ? 100 * expm1(log(new / base) + spread) :
		       contrast_percent(contrast, contrast->new_margin - base);
	return !new || spread < WIDEST_SPREAD;
}

uint64_t contrast_runs_needed(const struct contrast *contrast, double margin)
{
	const struct estimate *base = &contrast->base, *new = &contrast->new;
	double variance = fmax(run_variance(base, new) + run_variance(new, base),
			       mean_sampling_variance(base) + mean_sampling_variance(new));
	uint64_t too_few = MIN(base->runs, new->runs), enough = MOST_RUNS;

	while (too_few + 1 < enough) {
		uint64_t runs = (too_few + enough) / 2;
		double quantile = qt(SIGNIFICANCE_LEVEL / 2, 2 * (double)runs - 2, false, false);

		if (quantile * sqrt(variance / (double)runs) <= margin)
			enough = runs;
		else
			too_few = runs;
	}
	return enough < MOST_RUNS ? enough : 0;
}
