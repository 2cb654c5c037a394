// SPDX-License-Identifier: GPL-2.0-or-later
/* The statistics of diff, against worked examples and on seeded simulated recordings. */
#include <math.h>
#include <stdio.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

#include "analyse/compare/t_test.h"
#include "unit.h"

#define FUNCTIONS 500
#define SAMPLES 100000
#define PERIOD 1e6
#define RUN_NOISE 0.02
#define CHANGED_FUNCTION 0
#define CHANGED_SHARE 0.05

static struct estimate estimate_of(const double *values, size_t count, double sampling)
{
	struct estimate estimate = { 0 };

	for (size_t i = 0; i < count; i++)
		estimate_add(&estimate, values[i], sampling);
	return estimate;
}

/* The expected figures are SciPy's: ttest_ind(equal_var=False), and t.ppf. */
static void welch_matches_a_worked_example(void)
{
	struct estimate base = estimate_of((double[]){ 100, 102, 98, 101, 99 }, 5, 0);
	struct estimate new = estimate_of((double[]){ 104, 110, 101 }, 3, 0);
	struct t_test test = t_test_of(&base, &new);

	CU_ASSERT_DOUBLE_EQUAL(test.change, 5, 1e-9);
	CU_ASSERT_DOUBLE_EQUAL(test.p_value, 0.1931486, 1e-6);
	CU_ASSERT_DOUBLE_EQUAL(test.margin, 10.462469, 1e-5);
	CU_ASSERT_FALSE(test.significant);
}

static void runs_that_agree_by_luck_keep_their_sampling_variance(void)
{
	struct estimate base = estimate_of((double[]){ 100, 100 }, 2, 100);
	struct estimate new = estimate_of((double[]){ 105, 105 }, 2, 100);
	struct t_test test = t_test_of(&base, &new);

	CU_ASSERT_DOUBLE_EQUAL(test.margin, 1.959964 * 10, 1e-4);
	CU_ASSERT_FALSE(test.significant);
}

static void one_exact_run_a_side_has_no_interval(void)
{
	struct estimate base = estimate_of((double[]){ 100 }, 1, 0);
	struct estimate new = estimate_of((double[]){ 105 }, 1, 0);
	struct t_test test = t_test_of(&base, &new);
	double interval[2];

	CU_ASSERT_TRUE(isnan(test.p_value));
	CU_ASSERT_FALSE(t_test_interval_percent(&test, interval));
}

static void holm_steps_down_and_stops_at_the_first_miss(void)
{
	/* The limits are 0.0125, 0.0167, 0.025 and 0.05; Bonferroni would take only the first. */
	struct t_test family[] = { { .p_value = 0.04 },
				   { .p_value = 0.015 },
				   { .p_value = NAN },
				   { .p_value = 0.001 },
				   { .p_value = 0.03 } };
	const bool expected[] = { false, true, false, true, false };

	t_tests_correct(family, ARRAY_SIZE(family));
	for (size_t i = 0; i < ARRAY_SIZE(family); i++)
		CU_ASSERT_EQUAL(family[i].significant, expected[i]);
}

/* One function has 5%; the others follow Zipf's law, from 14% down to 28 samples a run. */
static void make_shares(double shares[FUNCTIONS])
{
	double sum = 0;

	for (int i = 1; i < FUNCTIONS; i++)
		sum += 1.0 / i;
	for (int i = 1; i < FUNCTIONS; i++)
		shares[i] = (1 - CHANGED_SHARE) / sum / i;
	shares[CHANGED_FUNCTION] = CHANGED_SHARE;
}

/* Each function's true cost has its own noise. The total is exact, and samples split it. */
static void simulate_run(const double shares[FUNCTIONS], struct estimate out[FUNCTIONS])
{
	struct tally parts[FUNCTIONS], whole = { 0 };
	double sampled[FUNCTIONS], total = 0, sampled_total = 0;

	for (int i = 0; i < FUNCTIONS; i++) {
		double periods = SAMPLES * shares[i] * rnorm(1, RUN_NOISE), hits = rpois(periods);

		parts[i].hits = (uint64_t)hits;
		sampled[i] = fmax(rnorm(hits, sqrt(hits / 12)), 0);
		total += periods * PERIOD;
		sampled_total += sampled[i];
	}
	for (int i = 0; i < FUNCTIONS; i++) {
		parts[i].value = (uint64_t)(total * sampled[i] / sampled_total);
		whole.value += parts[i].value;
		whole.hits += parts[i].hits;
	}
	for (int i = 0; i < FUNCTIONS; i++)
		estimate_add(&out[i], (double)parts[i].value,
			     sampling_variance(parts[i], whole, true));
}

/* Each is a percentage. */
struct findings {
	double false_alarms; /* of pairs */
	double covered; /* of all rows' intervals */
	double found; /* of pairs, for the changed function */
	double change_covered;
};

static struct findings simulate(int pairs, int runs, double change_percent)
{
	double shares[2][FUNCTIONS], interval[2];
	struct findings findings = { 0 };

	set_seed(20240 + runs, 7 + pairs);
	make_shares(shares[0]);
	make_shares(shares[1]);
	shares[1][CHANGED_FUNCTION] *= 1 + change_percent / 100;
	for (int pair = 0; pair < pairs; pair++) {
		struct estimate sides[2][FUNCTIONS] = { 0 };
		struct t_test rows[FUNCTIONS];
		bool alarm = false;

		for (int run = 0; run < 2 * runs; run++)
			simulate_run(shares[run % 2], sides[run % 2]);
		for (int i = 0; i < FUNCTIONS; i++)
			rows[i] = t_test_of(&sides[0][i], &sides[1][i]);
		t_tests_correct(rows, FUNCTIONS);
		for (int i = 0; i < FUNCTIONS; i++) {
			double truth = i == CHANGED_FUNCTION ? change_percent : 0;
			bool covers = t_test_interval_percent(&rows[i], interval) &&
				      interval[0] <= truth && truth <= interval[1];

			alarm |= !truth && rows[i].significant;
			findings.covered += covers * 100.0 / FUNCTIONS / pairs;
			findings.change_covered += (truth && covers) * 100.0 / pairs;
		}
		findings.false_alarms += alarm * 100.0 / pairs;
		findings.found += rows[CHANGED_FUNCTION].significant * 100.0 / pairs;
	}
	fprintf(stderr,
		"%d pairs of %d runs, %+g%%: false alarms %.2f%%, coverage %.1f%%, found %.1f%%\n",
		pairs, runs, change_percent, findings.false_alarms, findings.covered,
		findings.found);
	return findings;
}

static void unchanged_pairs_seldom_alarm_and_intervals_cover_the_truth(void)
{
	const int runs[] = { 3, 10 };

	for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
		struct findings findings = simulate(2000, runs[i], 0);

		CU_ASSERT(findings.false_alarms <= 6);
		CU_ASSERT(findings.covered >= 94);
		/* Three runs tell little about a variance, so the floor on it widens more. */
		CU_ASSERT(findings.covered <= (runs[i] == 10 ? 97 : 98.5));
	}
}

static void a_tenth_more_in_a_twentieth_is_found_with_ten_runs(void)
{
	struct findings findings = simulate(300, 10, 10);

	CU_ASSERT(findings.found >= 90);
	CU_ASSERT(findings.change_covered >= 92);
	CU_ASSERT(findings.false_alarms <= 6);
}

UNIT_MAIN(TEST(welch_matches_a_worked_example),
	  TEST(runs_that_agree_by_luck_keep_their_sampling_variance),
	  TEST(one_exact_run_a_side_has_no_interval),
	  TEST(holm_steps_down_and_stops_at_the_first_miss),
	  TEST(unchanged_pairs_seldom_alarm_and_intervals_cover_the_truth),
	  TEST(a_tenth_more_in_a_twentieth_is_found_with_ten_runs))
