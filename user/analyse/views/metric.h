/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_METRIC_H
#define ANALYSE_VIEWS_METRIC_H

/* Values derived from counters: the built-in ones, those that -M recorded, and those of --metric. */

#include "analyse/views/rows.h"
#include "model/expression.h"

struct metric {
	char *name; /* the key in JSON and CSV, and for --sort */
	char *title;
	struct expression expression;
	bool is_builtin;
	bool is_recorded; /* its formula came with the recording */
	bool mixes_modes; /* a built-in one whose counters differ, as cycles and instructions:u do */

	/* Private: the runs that it is taken over, and their sums. */
	bool *uses_run;
	bool has_runs;
	double wall_ns, operations;
};

typedef vec_of(struct metric) metric_vec;

/*
 * Fill @out with the built-in metrics that the catalog's counters allow, its formulas, then those of
 * @definitions, which may be NULL. A bad definition fails with its position.
 */
int metrics_init(metric_vec *out, const struct catalog *catalog, const text_vec *definitions,
		 struct error *err);
void metrics_fini(metric_vec *metrics);

/* For -M: keep only the built-in and recorded ones that @lists name. Fails if one is not there. */
int metrics_select(metric_vec *metrics, const text_vec *lists, struct error *err);

/* NULL when there is none; case is ignored. */
struct metric *metrics_find(const metric_vec *metrics, const char *name);

/* After the last run: the metric of @row, which may be the total. NAN when it is unknown. */
double metric_of_row(struct metric *metric, const struct rows *rows, const struct row *row);

/* Whether it uses a rotated counter. Then the margin is half of its 95% interval; NAN if unknown. */
bool metric_is_estimated(const struct metric *metric, const struct profile *profile);
double metric_margin(struct metric *metric, const struct rows *rows, const struct row *row);

/* True when a row that only sampling can tell has too few samples or too low a purity for ratios. */
bool metric_is_unreliable(const struct metric *metric, const struct rows *rows,
			  const struct row *row);

#endif
