/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_METER_PLAN_H
#define LIVE_METER_PLAN_H

/* The meters' part of a plan: which they are, whether they may be counted, and in which passes. */

#include "live/plan.h"

/*
 * Move the meters out of the plan's counters. Every run needs a counter, so if that leaves stat
 * with none, it gets a clock.
 */
int meter_plan_split(struct capture_plan *plan, struct error *err);

/* After the counters are in the catalog: add the meters, try them, and give them their passes. */
int meter_plan_settle(struct capture_plan *plan, struct error *err);

/* After plan_spread(): repeat the counters' passes until every meter has one. */
void meter_plan_add_passes(struct capture_plan *plan);

/* The meters of run @made of a series, with a bit for each. */
uint64_t meter_plan_of_run(const struct capture_plan *plan, uint64_t made);

#endif
