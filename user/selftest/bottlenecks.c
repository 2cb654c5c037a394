// SPDX-License-Identifier: GPL-2.0-or-later
#include "selftest/bottlenecks.h"

#include <math.h>

#include "analyse/views/bottleneck.h"
#include "pmcmark.h"
#include "pmu/topdown.h"
#include "pmu/vendor_cpu.h"
#include "util/clock.h"
#include "util/scope.h"

#define LOOP_NS (100 * NS_PER_MS)
#define TURNS 10000
#define LEAST_PERCENT 20

#ifdef __aarch64__
#define JUMP "b"
#define SQUARE "mul %0, %0, %0\n"
#define BRANCH_IF_ODD "tbnz %0, #0, 1f\n"
#else
#define JUMP "jmp"
#define SQUARE "imul %0, %0\n"
#define BRANCH_IF_ODD "test $1, %0\n jnz 1f\n"
#endif

/* Nothing here waits for anything else. */
static void retire(void)
{
	for (int turn = 0; turn < TURNS; turn++)
		__asm__ volatile(".rept 120\n nop\n .endr");
}

/* The branch follows a high bit of a random number. */
static void mispredict(void)
{
	uint64_t state = clock_monotonic_ns();

	for (int turn = 0; turn < 10 * TURNS; turn++) {
		state = state * 6364136223846793005ULL + 1;
		__asm__ volatile(BRANCH_IF_ODD "nop\n 1:" : : "r"(state >> 63) : "cc");
	}
}

/* Each fetch ends after one instruction. */
static void jump(void)
{
	for (int turn = 0; turn < TURNS / 10; turn++)
		__asm__ volatile(".rept 256\n" JUMP " 1f\n .balign 32\n 1:\n .endr");
}

/* Each product waits for the one before. */
static void multiply(void)
{
	uint64_t value = 3;

	for (int turn = 0; turn < TURNS; turn++)
		__asm__ volatile(".rept 32\n" SQUARE ".endr" : "+r"(value) : : "cc");
}

void bottlenecks_run(void)
{
	static void (*const loops[TOPDOWN_LEVEL_1])(void) = { retire, mispredict, jump, multiply };

	for (size_t part = 0; part < TOPDOWN_LEVEL_1; part++) {
		uint64_t end_ns = clock_monotonic_ns() + LOOP_NS;

		pmc_region(topdown_metrics[part].name);
		while (clock_monotonic_ns() < end_ns)
			loops[part]();
	}
	pmc_region(NULL);
}

bool bottlenecks_can_judge(verdict_vec *out)
{
	if (topdown_find(vendor_cpu_id(), topdown_metrics[0].name))
		return true;
	verdict_add(out, "topdown", VERDICT_SKIPPED, "there are no formulas for this processor");
	return false;
}

bool bottlenecks_stand_out(double percents[TOPDOWN_LEVEL_1][TOPDOWN_LEVEL_1])
{
	for (size_t part = 0; part < TOPDOWN_LEVEL_1; part++) {
		double own = percents[part][part];

		/* Neoverse N1 knows only the two ends. */
		if (isnan(own) && part < TOPDOWN_FRONT_END)
			continue;
		if (!(own >= LEAST_PERCENT))
			return false;
		for (size_t loop = 0; loop < TOPDOWN_LEVEL_1; loop++) {
			if (loop != part && !(percents[loop][part] < own))
				return false;
		}
	}
	return true;
}

/* By loop, and then by part. */
static int measure(const struct profile *profile, double percents[TOPDOWN_LEVEL_1][TOPDOWN_LEVEL_1],
		   struct error *err)
{
	scoped(metrics_fini) metric_vec metrics = { 0 };
	scoped(rows_fini) struct rows rows = { 0 };

	if (metrics_init(&metrics, profile->catalog, NULL, err) < 0 ||
	    rows_init(&rows, profile, &(struct grouping){ { KEY_REGION }, .key_count = 1 }, err) <
		    0)
		return error_result(err);
	vec_for_each(row, &rows.all) {
		const char *region = catalog_text(profile->catalog, row->scope.region);

		for (size_t loop = 0; loop < TOPDOWN_LEVEL_1; loop++) {
			if (!strcmp(region, topdown_metrics[loop].name))
				memcpy(percents[loop],
				       topdown_split_of(&metrics, &rows, row).percents,
				       sizeof(percents[loop]));
		}
	}
	return 0;
}

void bottlenecks_collect(const struct profile *profile, verdict_vec *out)
{
	double percents[TOPDOWN_LEVEL_1][TOPDOWN_LEVEL_1] = { 0 };
	bool is_modelled = verdicts_are_of_a_model(profile);
	struct error err;

	if (measure(profile, percents, &err) < 0) {
		verdict_add(out, "topdown", VERDICT_FAILED, "%.150s", err.message);
		return;
	}
	verdict_add(
		out, "topdown",
		is_modelled			? VERDICT_SKIPPED :
		bottlenecks_stand_out(percents) ? VERDICT_HELD :
						  VERDICT_FAILED,
		"in their own loops: retiring %.0f%%, bad speculation %.0f%%, front end %.0f%%, back end %.0f%%%s",
		percents[0][0], percents[1][1], percents[2][2], percents[3][3],
		is_modelled ? "; but these are a model's counts" : "");
}
