// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/t_test.h"

#include <math.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

/* A period that varies uniformly by half its mean has this squared coefficient of variation. */
#define PERIOD_VARIANCE (1.0 / 12)
#define WIDEST_SPREAD 10 /* an interval of 20,000 times each way says nothing */
#define MOST_RUNS 1000000
#define ROUNDING_ERROR 1e-12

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
static void apply_test(struct t_test *test, double base_variance, double new_variance,
		       double freedom)
{
	double error = sqrt(base_variance + new_variance), p_value = test->change ? 0 : 1;
	double quantile = 0;

	if (error > 0) {
		quantile = qt(SIGNIFICANCE_LEVEL / 2, freedom, false, false);
		p_value = 2 * pt(fabs(test->change) / error, freedom, false, false);
	}
	test->p_value = fmax(test->p_value, p_value);
	if (test->margin >= quantile * error)
		return;
	test->margin = quantile * error;
	test->base_margin = quantile * sqrt(base_variance);
	test->new_margin = quantile * sqrt(new_variance);
}

static void apply_welch(struct t_test *test)
{
	double n = (double)test->base.runs, m = (double)test->new.runs;
	double a = run_variance(&test->base, &test->new) / n;
	double b = run_variance(&test->new, &test->base) / m;

	apply_test(test, a, b,
		   n > 1 && m > 1 ? (a + b) * (a + b) / (a * a / (n - 1) + b * b / (m - 1)) :
				    n + m - 2);
}

struct t_test t_test_of(const struct estimate *base, const struct estimate *new)
{
	struct t_test test = { *base, *new, .change = NAN, .margin = NAN, .p_value = NAN };
	double a, b;

	if (!base->runs || !new->runs)
		return test;
	test.change = new->mean - base->mean;
	a = mean_sampling_variance(base) / (double)base->runs;
	b = mean_sampling_variance(new) / (double)new->runs;
	if (t_test_knows_noise(&test))
		apply_welch(&test);
	if (a + b > 0 || (base->is_repeatable && new->is_repeatable))
		apply_test(&test, a, b, INFINITY);
	test.significant = t_test_significant_alone(&test);
	return test;
}

/* The @amount that @estimate lacks is taken to be as uncertain as that much of @other. */
static void estimate_borrow(struct estimate *estimate, const struct estimate *other, double amount)
{
	double share = fmin(amount / other->mean, 1), runs = (double)estimate->runs;

	estimate->mean += amount;
	if (fabs(estimate->mean - other->mean) < ROUNDING_ERROR * other->mean)
		estimate->mean = other->mean;
	estimate->sampling_variances += share * mean_sampling_variance(other) * runs;
	estimate->squares += share * run_variance(other, estimate) * (runs - 1);
}

struct t_test t_test_after_move(const struct t_test *test, double moved)
{
	struct estimate base = test->base, new = test->new;
	struct t_test after;

	if (moved > 0)
		estimate_borrow(&base, &new, moved);
	else
		estimate_borrow(&new, &base, -moved);
	after = t_test_of(&base, &new);
	after.base = test->base;
	after.new = test->new;
	after.moved = moved;
	return after;
}

static int compare_p_values(const void *left, const void *right)
{
	const struct t_test *a = *(struct t_test *const *)left;
	const struct t_test *b = *(struct t_test *const *)right;

	return ORDER(a->p_value, b->p_value);
}

void t_tests_correct(struct t_test *tests, size_t count)
{
	auto_vec vec_of(struct t_test *) tested = { 0 };

	for (size_t i = 0; i < count; i++) {
		tests[i].significant = false;
		/* Counted rows that never change come in thousands, and risk no false alarm. */
		if (tests[i].p_value < 1)
			vec_push(&tested, &tests[i]);
	}
	vec_sort(&tested, compare_p_values);
	for (size_t i = 0; i < tested.count; i++) {
		if (tested.items[i]->p_value * (double)(tested.count - i) >= SIGNIFICANCE_LEVEL)
			break;
		tested.items[i]->significant = true;
	}
}

bool t_test_knows_noise(const struct t_test *test)
{
	return test->base.runs > 1 || test->new.runs > 1;
}

double t_test_percent(const struct t_test *test, double amount)
{
	return amount ? 100 * amount / (test->base.mean + fmax(test->moved, 0)) : 0;
}

/* On a log scale, because the base that a percentage is of is uncertain too. */
bool t_test_interval_percent(const struct t_test *test, double out[2])
{
	double base = test->base.mean + fmax(test->moved, 0);
	double new = test->moved ? base + test->change : test->new.mean;
	double spread = hypot(test->base_margin / base, test->new_margin / new);

	if (isnan(test->margin) || !base)
		return false;
	out[0] = new ? 100 * expm1(log(new / base) - spread) : -100;
	out[1] = new ? 100 * expm1(log(new / base) + spread) :
		       t_test_percent(test, test->new_margin - base);
	return !new || spread < WIDEST_SPREAD;
}

uint64_t t_test_runs_needed(const struct t_test *test, double margin)
{
	const struct estimate *base = &test->base, *new = &test->new;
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
