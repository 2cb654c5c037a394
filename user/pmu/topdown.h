/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMU_TOPDOWN_H
#define PMU_TOPDOWN_H

/*
 * Top-down's formulas, from ordinary counters: Intel's own metrics register cannot be read outside a
 * perf group. They need no vendor table, except for the second level before Sapphire Rapids.
 */

#include "util/base.h"

/* A formula; or with no text, the raw event @config. A list ends with no name. */
struct topdown_term {
	const char *name;
	const char *text;
	uint64_t config;
};

/*
 * What @name means on the processor with perf's id @cpu_id; or NULL. The parts have the names of
 * topdown_metrics. So do the pseudo-events that Intel's tables use, such as "topdown-retiring".
 */
const struct topdown_term *topdown_find(const char *cpu_id, const char *name);

#endif
