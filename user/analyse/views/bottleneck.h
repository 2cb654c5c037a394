/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_BOTTLENECK_H
#define ANALYSE_VIEWS_BOTTLENECK_H

/* What top-down's metrics say of one row: how its slots divide, and what to look at next. */

#include "analyse/views/metric.h"
#include "model/metric_names.h"

struct topdown_split {
	double percents[TOPDOWN_PARTS]; /* NAN where unknown */
	int bottleneck; /* an index into those; -1 if the first level is unknown */
};

bool metrics_have_topdown(const metric_vec *metrics);
struct topdown_split topdown_split_of(const metric_vec *metrics, const struct rows *rows,
				      const struct row *row);

/* A sentence or two on the bottleneck, to be freed; or NULL if there is none. */
char *topdown_verdict(const struct topdown_split *split);

#endif
