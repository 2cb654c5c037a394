/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_SPREAD_H
#define LIVE_SPREAD_H

/* More events than the PMU has counters: in several runs (--passes), or in turns within one (--rotate). */

#include "live/plan.h"

/*
 * Divide the counters into as few passes or sets as fit, if the options allow either. Each of @groups
 * has a bit for each counter that should be counted together, as far as the PMU allows.
 */
int plan_spread(struct capture_plan *plan, const u64_vec *groups, struct error *err);

#endif
