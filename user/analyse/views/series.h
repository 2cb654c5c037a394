/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_SERIES_H
#define ANALYSE_VIEWS_SERIES_H

/* Each counter's total, and the elapsed time, as a series of values over the runs. */

#include "analyse/views/rows.h"

struct series {
	const char *name;
	const struct meter *meter; /* if it is one's; else NULL */
	bool nanoseconds;
	bool invalid;
	bool lower_bound;
	bool is_rotated;
	double running_share; /* if so, */
	double scaling_margin; /* and half of its 95% interval, as a share of it */
	bool uses_failed; /* every run failed */
	vec_of(double) values; /* by run; NAN where the run did not count it */
	struct summary summary; /* without the runs that failed, unless all did */
	struct summary per_operation; /* its count is 0 where operations are unknown */
	id_vec outliers; /* runs; judged for each operation where that is known */
};

typedef vec_of(struct series) series_vec;

/* Fill @out with a series for each counter of @rows' total, each meter, and last WALL_COUNTER. */
void series_init(series_vec *out, const struct rows *rows);
void series_fini(series_vec *all);

/* Add only the meters' series. */
void series_add_meters(series_vec *all, const struct catalog *catalog);

/* A meter's units for each second that it was measured, over the runs of its summary. */
double series_per_second(const struct series *series, const struct catalog *catalog);

/* Statistics leave out the runs that failed, unless this is true. */
bool all_runs_failed(const struct catalog *catalog);

/* What a reader should compare: the summary for each operation, where there is one. */
static inline const struct summary *series_headline(const struct series *series)
{
	return series->per_operation.count ? &series->per_operation : &series->summary;
}

#endif
