/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HISTORY_TRENDS_H
#define HISTORY_TRENDS_H

/* A history lined up by commit: a trend for each benchmark's counter, and the changes in it. */

#include "history/culprits.h"
#include "history/folder.h"

#define DEFAULT_COMMITS 1000

struct trend_options {
	const char *benchmark; /* NULL for all; likewise the next */
	const char *counter;
	uint64_t last_commits; /* 0 for all */
	double min_change_percent;
};

struct trend_change {
	const struct shift *shift;
	struct shift_blame blame;
	size_t unmeasured; /* commits just before it that have results only for other trends */
};

struct trend {
	const char *benchmark;
	const struct result_counter *counter; /* as it was first */
	bool per_operation;
	bool is_estimated; /* at some commit */
	trend_point_vec points; /* at least one */
	struct step_fit fit;
	vec_of(struct trend_change) changes;
};

struct trends {
	vec_of(struct trend) all; /* by benchmark */
	size_t commit_count;
	warning_vec *warnings; /* the history's */
};

/* @history must outlive it, and gains warnings. Fails if the options select nothing. */
int trends_init(struct trends *trends, struct history *history, const struct trend_options *options,
		struct error *err);
void trends_fini(struct trends *trends);

static inline const char *trend_label(const struct trend *trend, size_t point)
{
	return trend->points.items[point].result->label;
}

#endif
