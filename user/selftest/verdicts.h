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

/* @profile must keep stacks, and be of the program that is running now. */
void verdicts_collect(const struct profile *profile, verdict_vec *out);

/* For the flood, whose triggers count only user code. Unrecorded, it took @alone_ns. */
void verdicts_collect_flood(const struct profile *profile, uint64_t alone_ns, verdict_vec *out);

#endif
