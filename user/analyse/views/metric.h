/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_METRIC_H
#define ANALYSE_VIEWS_METRIC_H

/* Values derived from counters: the built-in ones, and those of --metric NAME=EXPRESSION. */

#include "analyse/views/expression.h"
#include "analyse/views/rows.h"

struct metric {
	char *name; /* the key in JSON and CSV, and for --sort */
	char *title;
	struct expression expression;
	bool is_builtin;
	bool mixes_modes; /* a built-in one whose counters differ, as cycles and instructions:u do */

	/* Private: the runs that it is taken over, and their sums. */
	bool *uses_run;
	bool has_runs;
	double wall_ns, operations;
};

typedef vec_of(struct metric) metric_vec;

/*
 * Fill @out with the built-in metrics that the catalog's counters allow, then those of
 * @definitions, which may be NULL. A bad definition fails with its position.
 */
int metrics_init(metric_vec *out, const struct catalog *catalog, const text_vec *definitions,
		 struct error *err);
void metrics_fini(metric_vec *metrics);

/* NULL when there is none; case is ignored. */
struct metric *metrics_find(const metric_vec *metrics, const char *name);

/* After the last run: the metric of @row, which may be the total. NAN when it is unknown. */
double metric_of_row(struct metric *metric, const struct rows *rows, const struct row *row);

/* True when a row that only sampling can tell has too few samples or too low a purity for ratios. */
bool metric_is_unreliable(const struct metric *metric, const struct rows *rows,
			  const struct row *row);

#endif
