// SPDX-License-Identifier: GPL-2.0-or-later
/* compare's order, stopping rule and gate, on a seeded simulated machine that drifts. */
#include <math.h>
#include <stdio.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

#include "analyse/compare/gate.h"
#include "analyse/compare/rounds.h"
#include "unit.h"

#define LIMIT_PERCENT 1
#define TIME_LIMIT_ROUNDS 300

/* In percent of a run's cost. */
struct simulated_machine {
	const char *name;
	double noise; /* of each run */
	double slope; /* a run */
	double walk; /* the random step from one run to the next */
	double spike; /* of one run in twenty */
	bool hides_rows; /* no function can ever be named */
};

static const struct simulated_machine machines[] = {
	{ "warming up", 1, .slope = 0.02 },
	{ "wandering", 1, .walk = 0.2 },
	{ "wandering, quiet", 0.3, .walk = 0.1 },
	{ "wandering, with spikes", 1, .walk = 0.2, .spike = 5 },
	{ "wandering, with nothing to name", 1, .walk = 0.2, .hides_rows = true },
};

/* In percent of the comparisons, but for the last. */
struct rates {
	double failed, significant, settled, mean_rounds;
};

static void compare_once(const struct simulated_machine *machine, double rise_percent,
			 uint64_t seed, struct rates *sums)
{
	struct estimate sides[SIDE_COUNT] = { 0 };
	struct gate gate = { .limit_percent = LIMIT_PERCENT };
	struct rounds rounds = { 0 };
	enum rounds_stop stop = STOP_NOT_YET;
	double drift = 0;

	while (!stop) {
		enum side side = rounds_first_side(seed, rounds.done++);
		enum rounds_finding finding = FINDING_OPEN;
		bool is_late = rounds.done == TIME_LIMIT_ROUNDS;

		for (int turn = 0; turn < SIDE_COUNT; turn++, side = !side) {
			drift += machine->slope + machine->walk * norm_rand();
			estimate_add(&sides[side],
				     100 + drift + machine->noise * norm_rand() +
					     (unif_rand() < 0.05 ? machine->spike : 0) +
					     (side == SIDE_NEW ? rise_percent : 0),
				     0);
		}
		if (rounds_want_look(&rounds, is_late)) {
			gate.total = t_test_of(&sides[SIDE_BASE], &sides[SIDE_NEW]);
			gate_decide(&gate);
			if (rounds_settle(&gate.total, LIMIT_PERCENT))
				finding = machine->hides_rows && gate.failed ? FINDING_UNEXPLAINED :
									       FINDING_SETTLED;
		}
		stop = rounds_decide(&rounds, finding, is_late);
	}
	sums->failed += gate.failed;
	sums->significant += gate.total.significant;
	sums->settled += stop == STOP_SETTLED;
	sums->mean_rounds += (double)rounds.done;
	/* Whatever compare calls narrow enough, the gate must not call too noisy. */
	if (stop == STOP_SETTLED && gate.too_noisy)
		CU_FAIL("settled, but too noisy");
}

static struct rates simulate(const struct simulated_machine *machine, double rise_percent,
			     int count)
{
	struct rates sums = { 0 }, rates;

	set_seed(20, 1);
	for (int i = 0; i < count; i++)
		compare_once(machine, rise_percent, i, &sums);
	rates = (struct rates){ 100 * sums.failed / count, 100 * sums.significant / count,
				100 * sums.settled / count, sums.mean_rounds / count };
	printf("# %s, %+g%%: %.2f%% failed, %.2f%% significant, %.0f%% settled, %.0f rounds\n",
	       machine->name, rise_percent, rates.failed, rates.significant, rates.settled,
	       rates.mean_rounds);
	return rates;
}

static void stopping_early_keeps_false_alarms_under_five_percent_with_drift(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		struct rates rates = simulate(&machines[i], 0, 2000);

		CU_ASSERT(rates.significant <= 5);
		CU_ASSERT(rates.failed <= 0.5);
		CU_ASSERT(rates.settled >= 25);
	}
}

/* Here a fixed number of runs has 5% exactly. The allowance is two standard errors of the simulation. */
static void stopping_early_adds_no_false_alarms_without_drift(void)
{
	const struct simulated_machine steady = { "steady", .noise = 0.7 };

	CU_ASSERT(simulate(&steady, 0, 40000).significant <= 5 + 200 * sqrt(0.05 * 0.95 / 40000));
}

static void a_rise_of_twice_the_limit_fails_and_one_of_half_passes(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		CU_ASSERT(simulate(&machines[i], 0.5 * LIMIT_PERCENT, 500).failed <= 5);
		CU_ASSERT(simulate(&machines[i], 1.5 * LIMIT_PERCENT, 500).failed >= 95);
		CU_ASSERT(simulate(&machines[i], 2 * LIMIT_PERCENT, 500).failed >= 99);
	}
}

static void a_large_change_stops_at_the_first_chance(void)
{
	CU_ASSERT(simulate(&machines[1], 20, 100).mean_rounds == FEWEST_ROUNDS_TO_SETTLE);
	CU_ASSERT(simulate(&machines[1], -20, 100).mean_rounds == FEWEST_ROUNDS_TO_SETTLE);
}

UNIT_MAIN(TEST(stopping_early_keeps_false_alarms_under_five_percent_with_drift),
	  TEST(stopping_early_adds_no_false_alarms_without_drift),
	  TEST(a_rise_of_twice_the_limit_fails_and_one_of_half_passes),
	  TEST(a_large_change_stops_at_the_first_chance))
