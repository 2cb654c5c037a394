/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_RANKING_H
#define ANALYSE_VIEWS_RANKING_H

/* What rows are put in order by: a counter, the samples or a metric. */

#include "analyse/views/metric.h"

struct ranking {
	int counter; /* or MEASURE_SAMPLES */
	struct metric *metric; /* if set, it is the key */
};

/* The one that --sort @typed means. With NULL, the first counter if that is valid. */
int ranking_choose(const struct profile *profile, const metric_vec *metrics, const char *typed,
		   struct ranking *key, struct error *err);

void ranking_sort(const struct ranking *key, struct rows *rows);

#endif
