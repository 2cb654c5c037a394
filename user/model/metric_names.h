/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_METRIC_NAMES_H
#define MODEL_METRIC_NAMES_H

/* The metrics whose names both recording and reporting know, and how a recording keeps formulas. */

#include "util/base.h"

/* In a catalog's formulas, a metric to show has these two before its name. Other keys are plain names. */
#define FORMULA_METRIC "metric "
#define FORMULA_UNIT "unit "
#define MAX_FORMULA_BYTES (256U << 10)
#define MAX_SHOWN_FORMULAS 256

/* A ratio of two generic events. A name comes again for each other pair that gives it. */
struct builtin_metric {
	const char *name;
	const char *title;
	const char *numerator; /* event names */
	const char *denominator;
	double scale;
};

extern const struct builtin_metric builtin_metrics[];
extern const size_t builtin_metric_count;

/* Top-down analysis divides a core's slots for issuing work into four parts, and then each into two. */
enum topdown_part {
	TOPDOWN_RETIRING,
	TOPDOWN_BAD_SPECULATION,
	TOPDOWN_FRONT_END,
	TOPDOWN_BACK_END,
	TOPDOWN_LEVEL_1, /* the halves of part N are at this plus 2N */
	TOPDOWN_PARTS = 3 * TOPDOWN_LEVEL_1
};

struct topdown_metric {
	const char *name;
	const char *title; /* of its column */
	const char *words;
	const char *next_events; /* to record if it is the bottleneck */
};

extern const struct topdown_metric topdown_metrics[TOPDOWN_PARTS];

/* How many of those metrics "topdown" or "topdown2" names; 0 for any other name. */
size_t topdown_group_size(const char *name);

#endif
