/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMU_VENDOR_CPU_H
#define PMU_VENDOR_CPU_H

/* perf's names for processors: GenuineIntel-6-8F-8, or an Arm core's MIDR. These need no table. */

#include "machine/pmus.h"

/* This processor in perf's spelling, or "". $PERF_CPUID overrides it. */
const char *vendor_cpu_id(void);

/* The same for the cores of one PMU, to be freed: Arm's big and little cores have an id each. */
char *vendor_cpu_id_of(const struct pmu *pmu);

/*
 * Whether @id is a processor that @pattern stands for: a regular expression that may leave out the
 * stepping or, for Arm, a MIDR of the same part and no later revision.
 */
bool vendor_cpu_id_matches(const char *pattern, const char *id);

#endif
