// SPDX-License-Identifier: GPL-2.0-or-later
/* What history finds in seeded simulated series, whose true changes are known. */
#include <math.h>
#include <stdio.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

#include "history/steps.h"
#include "unit.h"

#define COMMITS 200
#define LEVEL 1e9
#ifndef SERIES
#define SERIES 200
#endif

struct simulation {
	size_t count;
	double noise; /* like the next three, a share of the level */
	double outlier_size;
	double step; /* at each of @steps random places, at least 20 commits apart and from the ends */
	double drift; /* in all, from @drift_start to the end */
	size_t steps;
	size_t drift_start;
	double outlier_chance;
	double memory; /* the correlation of neighbours' noise */
	size_t counters;
};

/* Percentages of the series. */
struct outcome {
	double located; /* each step was found within two commits */
	double named; /* of the steps, those that were found within two commits */
	double covered; /* each step is in the range that was given */
	double drifted; /* a drift was found, within a third of its size */
	double alarms; /* more steps were reported than there are, or a drift where there is none */
};

static struct step_fit fit_of(const double *values, size_t count, bool is_exact, size_t counters)
{
	struct step_input input = { .values = values,
				    .count = count,
				    .resolution = 1,
				    .is_exact = is_exact,
				    .min_change_percent = DEFAULT_MIN_CHANGE_PERCENT,
				    .series_count = counters };
	struct step_fit fit;

	step_fit_init(&fit, &input);
	return fit;
}

static void make_series(const struct simulation *model, double *values, size_t *places)
{
	size_t room = model->steps ? (model->count - 20) / model->steps : 0;
	double noise = rnorm(0, model->noise);

	for (size_t step = 0; step < model->steps; step++)
		places[step] = 20 + step * room + (size_t)runif(0, (double)room - 20);
	for (size_t i = 0; i < model->count; i++) {
		noise = model->memory * noise +
			rnorm(0, model->noise * sqrt(1 - pow(model->memory, 2)));
		values[i] = LEVEL * (1 + noise);
		for (size_t step = 0; step < model->steps; step++)
			values[i] *= i >= places[step] ? 1 + model->step : 1;
		if (i > model->drift_start)
			values[i] *= 1 + model->drift * (double)(i - model->drift_start) /
						 (double)(model->count - 1 - model->drift_start);
		if (unif_rand() < model->outlier_chance)
			values[i] *= 1 + model->outlier_size * runif(0.2, 1.8);
	}
}

static struct outcome simulate(const char *name, struct simulation model)
{
	size_t counters = model.counters ?: 1, places[8];
	struct outcome outcome = { 0 };
	double values[COMMITS];

	set_seed(20, 2025);
	for (int series = 0; series < SERIES; series++) {
		bool located = true, covered = true, drifted = true, alarmed = false;

		for (size_t counter = 0; counter < counters; counter++) {
			struct step_fit fit;
			size_t changes = 0;

			make_series(&model, values, places);
			fit = fit_of(values, model.count, false, counters);
			for (size_t i = 0; i < model.steps; i++) {
				bool named =
					vec_any(shift, &fit.shifts,
						shift->kind == SHIFT_STEP &&
							labs((long)(shift->at - places[i])) <= 2);

				located &= named;
				outcome.named += 100.0 * named / (double)(SERIES * model.steps);
				covered &= vec_any(shift, &fit.shifts,
						   shift->kind == SHIFT_STEP &&
							   shift->first <= places[i] &&
							   places[i] <= shift->last);
			}
			drifted &= vec_any(shift, &fit.shifts,
					   shift->kind == SHIFT_DRIFT &&
						   fabs(shift_percent(shift) - 100 * model.drift) <
							   100 * model.drift / 3);
			vec_for_each(shift, &fit.shifts)
				changes += shift->kind == SHIFT_STEP ||
					   (shift->kind == SHIFT_DRIFT && !model.drift);
			alarmed |= changes > model.steps;
			step_fit_fini(&fit);
		}
		outcome.located += 100.0 * (located && model.steps) / SERIES;
		outcome.covered += 100.0 * (covered && model.steps) / SERIES;
		outcome.drifted += 100.0 * drifted / SERIES;
		outcome.alarms += 100.0 * alarmed / SERIES;
	}
	printf("%s: located %.1f%% (%.1f%% of steps), in range %.1f%%, drift found %.1f%%, false alarms %.1f%%\n",
	       name, outcome.located, outcome.named, outcome.covered, outcome.drifted,
	       outcome.alarms);
	return outcome;
}

#define SIMULATE(name, ...) simulate(name, (struct simulation){ COMMITS, 0.01, __VA_ARGS__ })

static void a_step_of_twice_the_noise_is_within_two_commits_nine_times_in_ten(void)
{
	for (int sign = -1; sign <= 1; sign += 2) {
		struct outcome outcome = SIMULATE("2% step", .step = sign * 0.02, .steps = 1);

		CU_ASSERT(outcome.located >= 90);
		CU_ASSERT(outcome.covered >= 90);
		CU_ASSERT(outcome.alarms <= 5);
	}
}

static void unchanged_series_alarm_at_most_once_in_twenty(void)
{
	CU_ASSERT(SIMULATE("unchanged", .counters = 1).alarms <= 5);
	CU_ASSERT(SIMULATE("4 counters", .counters = 4).alarms <= 5);
}

static void short_series_alarm_no_more_often(void)
{
	for (size_t count = 1; count <= 32; count += count < 8 ? 1 : count) {
		char name[32];

		snprintf(name, sizeof(name), "%zu commits", count);
		CU_ASSERT(simulate(name, (struct simulation){ .count = count, .noise = 0.01 })
				  .alarms <= 5);
	}
}

static void a_step_in_a_short_series_is_not_taken_for_a_drift(void)
{
	struct simulation model = { .count = 40, .noise = 0.01, .step = 0.02, .steps = 1 };

	CU_ASSERT(simulate("2% step in 40 commits", model).located >= 85);
}

static void outliers_neither_alarm_nor_hide_a_step(void)
{
	CU_ASSERT(SIMULATE("5% outliers", .outlier_size = 0.2, .outlier_chance = 0.05).alarms <= 5);
	CU_ASSERT(SIMULATE("2% step, 5% outliers", .outlier_size = 0.2, .outlier_chance = 0.05,
			   .step = 0.02, .steps = 1)
			  .located >= 85);
}

static void noise_that_lingers_seldom_alarms(void)
{
	CU_ASSERT(SIMULATE("correlation 0.5", .memory = 0.5).alarms <= 10);
}

static void each_of_several_steps_is_found(void)
{
	struct outcome outcome = SIMULATE("three 3% steps", .step = 0.03, .steps = 3);

	CU_ASSERT(outcome.located >= 90);
	CU_ASSERT(outcome.alarms <= 5);
}

static void a_staircase_of_small_steps_is_seldom_taken_for_a_drift(void)
{
	struct outcome three = SIMULATE("three 2% steps", .step = 0.02, .steps = 3);
	struct outcome five = SIMULATE("five 2% steps", .step = 0.02, .steps = 5);

	CU_ASSERT(three.named >= 90 && three.alarms <= 5);
	CU_ASSERT(five.named >= 80 && five.alarms <= 5);
}

static void a_slow_rise_is_a_drift_and_no_commit_is_blamed(void)
{
	struct outcome whole = SIMULATE("3% drift", .drift = 0.03);
	struct outcome late =
		SIMULATE("4% drift from the middle", .drift = 0.04, .drift_start = 100);

	CU_ASSERT(whole.drifted >= 90 && whole.alarms <= 5);
	CU_ASSERT(late.drifted >= 85 && late.alarms <= 10);
	CU_ASSERT(SIMULATE("3% step in a 5% drift", .step = 0.03, .steps = 1, .drift = 0.05)
			  .located >= 90);
}

static void check_shift(const struct step_fit *fit, size_t index, enum shift_kind kind, size_t at,
			double percent)
{
	CU_ASSERT_FATAL(index < fit->shifts.count);
	ASSERT_U64(fit->shifts.items[index].kind, kind);
	ASSERT_U64(fit->shifts.items[index].at, at);
	CU_ASSERT_DOUBLE_EQUAL(shift_percent(&fit->shifts.items[index]), percent, 0.01);
}

static void exact_counts_need_no_confirmation_even_if_the_next_commit_reverts(void)
{
	struct step_fit fit = fit_of((double[]){ 1e6, 1.005e6, 1e6, 1.0001e6 }, 4, true, 1);

	ASSERT_U64(fit.shifts.count, 2);
	check_shift(&fit, 0, SHIFT_STEP, 1, 0.5);
	check_shift(&fit, 1, SHIFT_STEP, 2, -0.4925);
	step_fit_fini(&fit);
}

static void exact_changes_too_small_to_report_add_up_to_a_drift(void)
{
	double values[50];
	struct step_fit fit;

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		values[i] = LEVEL * (1 + 0.0005 * floor((double)i / 10));
	fit = fit_of(values, ARRAY_SIZE(values), true, 1);
	ASSERT_U64(fit.shifts.count, 1);
	check_shift(&fit, 0, SHIFT_DRIFT, 10, 0.2);
	ASSERT_U64(fit.shifts.items[0].last, 40);
	step_fit_fini(&fit);
}

static void a_noisy_step_is_unconfirmed_until_its_third_result(void)
{
	const double values[] = { 1010e3, 990e3,  1000e3, 1005e3, 995e3,
				  1000e3, 1200e3, 1210e3, 1190e3 };

	for (size_t count = 7; count <= 9; count++) {
		struct step_fit fit = fit_of(values, count, false, 1);

		ASSERT_U64(fit.shifts.count, 1);
		check_shift(&fit, 0, count < 9 ? SHIFT_UNCONFIRMED : SHIFT_STEP, 6,
			    count == 8 ? 20.5 : 20);
		step_fit_fini(&fit);
	}
}

/* Thirty values that rise by a fifth at two places. Each level's noise cancels out. */
static struct step_fit fit_of_two_steps(size_t first, size_t second)
{
	double values[30];

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		double noise = i % 14 < 2 || i == 16 || i == 17 ? 0 : i % 2 ? 0.001 : -0.001;

		values[i] = LEVEL * (1 + noise) * pow(1.2, (i >= first) + (i >= second));
	}
	return fit_of(values, ARRAY_SIZE(values), false, 1);
}

static void steps_in_neighbouring_commits_each_have_their_own_size(void)
{
	for (size_t second = 16; second <= 17; second++) {
		struct step_fit fit = fit_of_two_steps(15, second);

		check_shift(&fit, 0, SHIFT_STEP, 15, 20);
		check_shift(&fit, 1, SHIFT_STEP, second, 20);
		CU_ASSERT(fit.noise_percent < 0.2);
		step_fit_fini(&fit);
	}
}

static void an_unconfirmed_change_ends_at_the_latest_level(void)
{
	struct step_fit fit = fit_of_two_steps(28, 29);

	check_shift(&fit, 0, SHIFT_UNCONFIRMED, 28, 44);
	ASSERT_U64(fit.shifts.items[0].last, 29);
	step_fit_fini(&fit);
}

static void small_counts_do_not_alarm_by_one_but_do_from_nothing(void)
{
	struct step_fit fit = fit_of((double[]){ 3, 3, 3, 3, 3, 3, 4, 4, 4, 4 }, 10, false, 1);

	ASSERT_U64(fit.shifts.count, 0);
	step_fit_fini(&fit);
	fit = fit_of((double[]){ 0, 0, 0, 0, 0, 0, 900, 910, 905, 900 }, 10, false, 1);
	CU_ASSERT(fit.shifts.count == 1 && fit.shifts.items[0].at == 6 &&
		  isinf(shift_percent(fit.shifts.items)));
	step_fit_fini(&fit);
}

UNIT_MAIN(TEST(a_step_of_twice_the_noise_is_within_two_commits_nine_times_in_ten),
	  TEST(unchanged_series_alarm_at_most_once_in_twenty),
	  TEST(short_series_alarm_no_more_often),
	  TEST(a_step_in_a_short_series_is_not_taken_for_a_drift),
	  TEST(outliers_neither_alarm_nor_hide_a_step), TEST(noise_that_lingers_seldom_alarms),
	  TEST(each_of_several_steps_is_found),
	  TEST(a_staircase_of_small_steps_is_seldom_taken_for_a_drift),
	  TEST(a_slow_rise_is_a_drift_and_no_commit_is_blamed),
	  TEST(exact_counts_need_no_confirmation_even_if_the_next_commit_reverts),
	  TEST(exact_changes_too_small_to_report_add_up_to_a_drift),
	  TEST(a_noisy_step_is_unconfirmed_until_its_third_result),
	  TEST(steps_in_neighbouring_commits_each_have_their_own_size),
	  TEST(an_unconfirmed_change_ends_at_the_latest_level),
	  TEST(small_counts_do_not_alarm_by_one_but_do_from_nothing))
