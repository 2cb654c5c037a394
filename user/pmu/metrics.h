/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMU_METRICS_H
#define PMU_METRICS_H

/*
 * From the names that -M gives to the events that they need, and to formulas that a recording can
 * keep. A metric is top-down's (topdown.h), a built-in ratio, or one of the vendor's tables.
 */

#include "model/catalog.h"
#include "pmu/counters.h"

struct metric_event {
	char *name; /* in the formulas */
	struct counter_spec spec;
};

/* A zeroed one has no metrics. */
struct chosen_metrics {
	vec_of(struct metric_event) events;
};

/*
 * Add the metrics that @lists name, such as "topdown:u,ipc", to @formulas. Add the events that they need
 * to @specs, unless it has the same already.
 */
int metrics_choose(struct chosen_metrics *chosen, const struct pmus *pmus, const text_vec *lists,
		   counter_specs *specs, struct facts *formulas, struct error *err);

/* Once @specs have their final names, tell @formulas which counter each of its events is. */
void metrics_bind(const struct chosen_metrics *chosen, const counter_specs *specs,
		  struct facts *formulas);

void chosen_metrics_fini(struct chosen_metrics *chosen);

#endif
