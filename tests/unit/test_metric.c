// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "analyse/views/metric.h"
#include "model/counter_name.h"
#include "selftest/bottlenecks.h"
#include "unit.h"

static const char *const names[] = { "cycles",		 "instructions:u",
				     "cache-misses",	 "page-faults/period=1/",
				     "cpu/event=0xc0/k", "L1D MISS" };
static const double values[] = { 1000, 500, 20, 0, 7, 4 };
static struct error err;

static void fill(struct catalog *catalog, const char *const *counters, size_t count)
{
	catalog_init(catalog);
	for (size_t i = 0; i < count; i++)
		catalog_counter(catalog, counters[i], &err);
}

/* INFINITY when it is refused. */
static double evaluate(const char *text)
{
	const struct expression_inputs inputs = {
		.counters = values, .samples = 10, .wall_ns = 250, .operations = NAN
	};
	struct expression expression;
	struct catalog catalog;
	double value = INFINITY;

	fill(&catalog, names, ARRAY_SIZE(names));
	if (expression_init(&expression, &catalog, text, 0, &err) == 0) {
		value = expression_value(&expression, &inputs);
		expression_fini(&expression);
	}
	catalog_fini(&catalog);
	return value;
}

static void operators_bind_as_in_arithmetic(void)
{
	CU_ASSERT_EQUAL(evaluate("2+3*4"), 14);
	CU_ASSERT_EQUAL(evaluate(" (2 + 3) * -4 "), -20);
	CU_ASSERT_EQUAL(evaluate("8/4/2"), 1);
	CU_ASSERT_EQUAL(evaluate("8-4-2"), 2);
	CU_ASSERT_EQUAL(evaluate("1e3*.5"), 500);
}

/* The values are those of the same expressions in C. */
static void perfs_further_operators_bind_as_in_perf(void)
{
	CU_ASSERT_EQUAL(evaluate("1 + 2 if cycles > 999 else 3 + 4"), 3);
	CU_ASSERT_EQUAL(evaluate("1 if 0 else 2 if cycles < 5 else 3"), 3);
	CU_ASSERT_EQUAL(evaluate("1 | 1 & 0"), 1);
	CU_ASSERT_EQUAL(evaluate("1 ^ 1 & cycles < 2"), 1);
	CU_ASSERT_EQUAL(evaluate("2 + 17 % 5 * 3"), 8);
	CU_ASSERT_EQUAL(evaluate("min(cycles, 7) + max(2, cache-misses)"), 27);
	CU_ASSERT_EQUAL(evaluate("d_ratio(cycles, page-faults) + d_ratio(1, 4)"), 0.25);
	CU_ASSERT(isnan(evaluate("max(ops, 1)")));
}

static const char *define(void *context maybe_unused, const char *name)
{
	static const char *const formulas[][2] = {
		{ "cpu/a-b,cmask=1/", "\"cycles\"" },
		{ "#smt_on", "0" },
		{ "loop", "1 + loop" },
		{ "half", "cpu@A\\-B\\,cmask\\=1@ / 2" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(formulas); i++) {
		if (!strcmp(name, formulas[i][0]))
			return formulas[i][1];
	}
	return NULL;
}

static void a_formula_needs_only_what_its_conditions_leave(void)
{
	struct expression expression;
	struct catalog catalog;

	fill(&catalog, names, ARRAY_SIZE(names));
	CU_ASSERT_FATAL(!expression_init_formula(
		&expression, &catalog, "absent if #SMT_on else 3 * half", define, NULL, &err));
	CU_ASSERT_EQUAL(expression.counters.count, 1);
	CU_ASSERT_EQUAL(
		expression_value(&expression, &(struct expression_inputs){ .counters = values }),
		1500);
	expression_fini(&expression);
	CU_ASSERT(expression_init_formula(&expression, &catalog, "half + absent", define, NULL,
					  &err) == -ENOENT);
	CU_ASSERT(expression_init_formula(&expression, &catalog, "loop", define, NULL, &err) ==
		  -E2BIG);
	catalog_fini(&catalog);
}

static void selftest_wants_each_bottleneck_to_stand_out_in_its_own_loop(void)
{
	double percents[TOPDOWN_LEVEL_1][TOPDOWN_LEVEL_1] = {
		{ 95, 0, 4, 1 }, { 15, 55, 25, 5 }, { 10, 0, 89, 1 }, { 8, 0, 0, 92 }
	};

	CU_ASSERT(bottlenecks_stand_out(percents));
	percents[1][2] = 90;
	CU_ASSERT(!bottlenecks_stand_out(percents));
	percents[1][2] = 25;
	percents[3][3] = NAN;
	CU_ASSERT(!bottlenecks_stand_out(percents));
}

static void names_may_hold_what_look_like_operators(void)
{
	CU_ASSERT_EQUAL(evaluate("1000*cache-misses/instructions:u"), 40);
	CU_ASSERT_EQUAL(evaluate("cycles-cache-misses"), 980);
	CU_ASSERT_EQUAL(evaluate("cycles/instructions/2"), 1);
	CU_ASSERT_EQUAL(evaluate("cycles/cache-misses/instructions:u"), 0.1);
	CU_ASSERT_EQUAL(evaluate("cpu/event=0xc0/k+page-faults"), 7);
	CU_ASSERT_EQUAL(evaluate("'L1D MISS' * \"cycles\" + L1D MISS"), 4004);
	CU_ASSERT_EQUAL(evaluate("cycles/wall + samples"), 14);
}

static void a_division_by_zero_is_unknown(void)
{
	CU_ASSERT(isnan(evaluate("cycles/page-faults")));
	CU_ASSERT(isnan(evaluate("1/(1/0)")));
	CU_ASSERT(isnan(evaluate("cycles/ops")));
}

static void a_bad_expression_is_refused_with_its_column(void)
{
	static const char *const cases[][2] = {
		{ "cycles +", "column 9" },
		{ "(cycles", "column 8" },
		{ "cycles 2", "column 8" },
		{ "2*cyclesx", "column 3: unknown event 'cyclesx'" },
		{ "'cycles", "column 1" },
		{ "", "column 1" },
		{ "instructions:k", "unknown event" },
	};
	char deep[MAX_EXPRESSION_DEPTH + 3] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CU_ASSERT(isinf(evaluate(cases[i][0])) && strstr(err.message, cases[i][1]));
	memset(deep, '(', sizeof(deep) - 1);
	CU_ASSERT(isinf(evaluate(deep)) && strstr(err.message, "limit of 64"));
}

/* The counters of IPC, as 10 times the first plus the second; or -1. */
static int ipc_pair(const char *a, const char *b, const char *c)
{
	const struct metric *ipc;
	struct catalog catalog;
	metric_vec metrics;
	int pair;

	fill(&catalog, (const char *[]){ a, b, c }, 3);
	metrics_init(&metrics, &catalog, NULL, &err);
	ipc = metrics_find(&metrics, "IPC");
	pair = ipc ? (int)(10 * ipc->expression.counters.items[0] +
			   ipc->expression.counters.items[1]) :
		     -1;
	metrics_fini(&metrics);
	catalog_fini(&catalog);
	return pair;
}

static void ipc_pairs_counters_of_one_mode_and_one_core_type(void)
{
	CU_ASSERT_EQUAL(ipc_pair("cycles", "instructions:u", "cpu-cycles:u"), 12);
	CU_ASSERT_EQUAL(ipc_pair("cycles/period=9/", "x", "instructions:u"), 20);
	CU_ASSERT_EQUAL(ipc_pair("cpu_atom/cycles/", "cpu_core/cycles/", "cpu_core/instructions/"),
			21);
	CU_ASSERT_EQUAL(ipc_pair("cycles:k", "instructions:u", "x"), -1);
}

/* The deviation is sqrt(32 / 7), and Student's table has 2.364624 for 7 degrees of freedom. */
static void a_summary_matches_the_textbook(void)
{
	const double x[] = { 2, 4, 4, 4, 5, 5, 7, 9 };
	struct summary summary = summary_of(x, ARRAY_SIZE(x));

	CU_ASSERT_EQUAL(summary.mean, 5);
	CU_ASSERT_EQUAL(summary.median, 4.5);
	CU_ASSERT_DOUBLE_EQUAL(summary.deviation, 2.138090, 1e-6);
	CU_ASSERT_DOUBLE_EQUAL(summary.margin, 1.787488, 1e-6);
	CU_ASSERT(isnan(summary_of(x, 1).margin));
}

static void only_a_value_far_from_the_rest_is_an_outlier(void)
{
	const double noisy[] = { 100, 101, 99, 102, 98, 130 };
	const double exact[] = { 1e9, 1e9, 1e9, 1e9, 1e9 + 40 };
	struct summary of_noisy = summary_of(noisy, 6), of_exact = summary_of(exact, 5);

	CU_ASSERT(summary_is_outlier(&of_noisy, 130) && !summary_is_outlier(&of_noisy, 98));
	CU_ASSERT(!summary_is_outlier(&of_exact, 1e9 + 40));
}

UNIT_MAIN(TEST(perfs_further_operators_bind_as_in_perf),
	  TEST(a_formula_needs_only_what_its_conditions_leave),
	  TEST(selftest_wants_each_bottleneck_to_stand_out_in_its_own_loop),
	  TEST(operators_bind_as_in_arithmetic), TEST(names_may_hold_what_look_like_operators),
	  TEST(a_division_by_zero_is_unknown), TEST(a_bad_expression_is_refused_with_its_column),
	  TEST(ipc_pairs_counters_of_one_mode_and_one_core_type),
	  TEST(a_summary_matches_the_textbook), TEST(only_a_value_far_from_the_rest_is_an_outlier))
