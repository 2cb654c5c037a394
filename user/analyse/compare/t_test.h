/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_T_TEST_H
#define ANALYSE_COMPARE_T_TEST_H

/*
 * Whether two means differ by more than noise. It sees only numbers: matching.h says which belong
 * together, and diff_table.h holds a test for each pair. What cannot be known is NAN.
 */

#include "analyse/views/profile.h"

#define SIGNIFICANCE_LEVEL 0.05

/* One side's value over its runs. A zeroed one has no runs. */
struct estimate {
	size_t runs;
	double mean;
	double squares; /* of the deviations from the mean, summed */
	double sampling_variances; /* summed over the runs */
	bool is_repeatable; /* one run tells what any other would give */
};

/* @sampling_variance is 0 for a value that was counted exactly. */
void estimate_add(struct estimate *estimate, double value, double sampling_variance);

/*
 * The variance that sampling gives @part of one run's @whole. With @whole_is_exact the counter
 * itself measured the whole, so that only its split is uncertain.
 */
double sampling_variance(struct tally part, struct tally whole, bool whole_is_exact);

struct t_test {
	struct estimate base;
	struct estimate new;
	double moved; /* see t_test_after_move() */
	double change;
	double margin; /* the change's 95% interval is change - margin to change + margin */
	double base_margin, new_margin; /* its two parts, which add in squares */
	double p_value;
	bool significant;
};

/* Welch's test, never more confident than the sampling variances alone allow. */
struct t_test t_test_of(const struct estimate *base, const struct estimate *new);

/*
 * @test again, when @moved of its change came from another row, or went to one if negative. That
 * amount counts for both sides in the change, its percentage and its interval, but not in the means.
 */
struct t_test t_test_after_move(const struct t_test *test, double moved);

/* Judge @count tests as one family, by Holm's method. */
void t_tests_correct(struct t_test *tests, size_t count);

/* Whether it would be significant if it were the only test. */
static inline bool t_test_significant_alone(const struct t_test *test)
{
	return test->p_value < SIGNIFICANCE_LEVEL;
}

/* Whether only the correction for many tests keeps it from being significant. */
static inline bool t_test_is_lost_among_many(const struct t_test *test)
{
	return !test->significant && t_test_significant_alone(test);
}

/* Whether run-to-run noise could be measured: false with one run a side. */
bool t_test_knows_noise(const struct t_test *test);

/* @amount as a percentage of the base; infinite when it grew from nothing. */
double t_test_percent(const struct t_test *test, double amount);

/* The 95% interval of the change in percent. False when there is none. */
bool t_test_interval_percent(const struct t_test *test, double out[2]);

/* The runs a side that would bring the margin down to @margin; 0 when no sane number would. */
uint64_t t_test_runs_needed(const struct t_test *test, double margin);

#endif
