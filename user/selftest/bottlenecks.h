/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef SELFTEST_BOTTLENECKS_H
#define SELFTEST_BOTTLENECKS_H

/* One loop for each of top-down's four parts, to show whether its formulas suit this processor. */

#include "model/metric_names.h"
#include "selftest/verdicts.h"

/* Each loop marks a region, named as its part's metric. */
void bottlenecks_run(void);

/* If there are no formulas for this processor, this adds a verdict that says so. */
bool bottlenecks_can_judge(verdict_vec *out);

/* For a recording of the loops with "-M topdown". */
void bottlenecks_collect(const struct profile *profile, verdict_vec *out);

/* Whether each part is larger in its own loop than in any other. NAN is a part that is not known. */
bool bottlenecks_stand_out(double percents[TOPDOWN_LEVEL_1][TOPDOWN_LEVEL_1]);

#endif
