/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Arm's driver once gave the cycle counter index 0, and event counter n index n + 1. In 6.12 the
 * index became the architecture's number, as a mask of counters took the place of their count.
 */
#ifndef PMC_COMPAT_ARM_PMU_H
#define PMC_COMPAT_ARM_PMU_H

#include "lacks.h"

#if defined(PMC_LACKS_ARM_PMU_CNTR_MASK) && defined(PMC_LACKS_ARM_PMU_NUM_EVENTS)
#define PMC_KNOWS_PMUV3_INDEXES false
#else
#define PMC_KNOWS_PMUV3_INDEXES true
#endif

/* An event's hw.idx. */
#ifndef PMC_LACKS_ARM_PMU_CNTR_MASK
#define PMC_PMUV3_CYCLE_INDEX 31
#define PMC_PMUV3_EVENT_INDEX(n) (n)
#else
#define PMC_PMUV3_CYCLE_INDEX 0
#define PMC_PMUV3_EVENT_INDEX(n) ((n) + 1)
#endif

#endif
