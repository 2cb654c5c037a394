/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_EXPRESSION_H
#define ANALYSE_VIEWS_EXPRESSION_H

/*
 * Arithmetic on counters: numbers, + - * / and parentheses. An operand is a counter's or a meter's
 * name, as it stands or between quotes, or one of "samples", "entries", "wall" (nanoseconds) and
 * "ops".
 */

#include "model/catalog.h"

#define MAX_EXPRESSION_DEPTH 64

struct expression_step;

struct expression {
	vec_of(struct expression_step) steps;
	id_vec counters; /* those that it reads */
	id_vec meters; /* likewise */
};

/* An unknown input is NAN. */
struct expression_inputs {
	const double *counters; /* by index in the catalog */
	double samples;
	double entries;
	double wall_ns;
	double operations;
	const double *meters; /* by index in the catalog; NULL for a part of the machine */
};

/* Compile @text from byte @start on. A failure gives its column in all of @text. */
int expression_init(struct expression *expression, const struct catalog *catalog, const char *text,
		    size_t start, struct error *err);

/* @scale times one counter over another. */
void expression_init_ratio(struct expression *expression, uint32_t numerator, uint32_t denominator,
			   double scale);

void expression_fini(struct expression *expression);

/* NAN when an input is unknown, or on a division by zero. */
double expression_value(const struct expression *expression,
			const struct expression_inputs *inputs);

#endif
