/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef SELFTEST_VERDICTS_H
#define SELFTEST_VERDICTS_H

/* Compares a recording of the built-in workload with its known answers. */

#include "analyse/views/profile.h"

#define SELFTEST_INSTRUCTIONS "instructions:u"
#define SELFTEST_CLOCK "cpu-clock"
#define SELFTEST_FAULTS "page-faults"

enum verdict_result {
	VERDICT_HELD,
	VERDICT_FAILED,
	VERDICT_SKIPPED
};

struct verdict {
	const char *check;
	enum verdict_result result;
	char detail[160];
};

typedef vec_of(struct verdict) verdict_vec;

printf_like(4, 5) void verdict_add(verdict_vec *out, const char *check, enum verdict_result result,
				   const char *format, ...);

/* Whether the counts come at a model's set rates, whatever the program does. */
bool verdicts_are_of_a_model(const struct profile *profile);

/* @profile must keep stacks, and be of the program that is running now. */
void verdicts_collect(const struct profile *profile, verdict_vec *out);

/* If the machine of @profile cannot show the entry code, this adds a verdict that says so. */
bool verdicts_can_judge_entries(const struct profile *profile, verdict_vec *out);

/* For workload_run_flood(), with many samples of the kernel: few fall in its entry code. */
void verdicts_collect_entries(const struct profile *profile, verdict_vec *out);

/* For the same, with triggers that count only user code. Call it on the CPU that ran the flood. */
void verdicts_collect_flood(const struct profile *profile, verdict_vec *out);

#endif
