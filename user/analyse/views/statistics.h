/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_STATISTICS_H
#define ANALYSE_VIEWS_STATISTICS_H

/* Summaries of a value over repeated runs. What cannot be known is NAN. */

#include "util/base.h"

struct summary {
	size_t count;
	double mean;
	double deviation; /* the sample standard deviation; needs two values */
	double margin; /* the mean's 95% interval is mean - margin to mean + margin (Student) */
	double median;
	double min;
	double max;
	double outlier_distance; /* from the median; see summary_is_outlier() */
};

struct summary summary_of(const double *values, size_t count);

/* Sort @values, and return the one @share of the way up, rounding down; 0 if there is none. */
double sort_for_quantile(double *values, size_t count, double share);

/* The deviation as a percentage of the mean. */
double summary_spread_percent(const struct summary *summary);

/*
 * True when @value's modified z-score is above 3.5 (Iglewicz and Hoaglin) and it is also more than
 * 0.1% from the median, among five or more values.
 */
bool summary_is_outlier(const struct summary *summary, double value);

#endif
