/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_EXPRESSION_H
#define MODEL_EXPRESSION_H

/*
 * Arithmetic on counters, in the grammar of perf's metrics. From the loosest to the tightest it has
 * A if CONDITION else B; the logical | ^ and &; < and >; + and -; * / and %; then negation,
 * parentheses, min(), max() and d_ratio(). An operand is a number, a counter's or a meter's name, as it
 * stands or between quotes, or one of "samples", "entries", "wall" (nanoseconds) and "ops".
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

/* The text that @name stands for, which must last as long as the parse; or NULL. */
typedef const char *name_definer(void *context, const char *name);

/*
 * Compile a formula. Its names are spelled as in perf's tables, and @define is asked for each, in lower
 * case. Only those between quotes are counters. What a constant condition leaves out may be undefined.
 */
int expression_init_formula(struct expression *expression, const struct catalog *catalog,
			    const char *text, name_definer *define, void *context,
			    struct error *err);

/* @scale times one counter over another. */
void expression_init_ratio(struct expression *expression, uint32_t numerator, uint32_t denominator,
			   double scale);

void expression_fini(struct expression *expression);

/* NAN when an input is unknown, or on a division by zero. */
double expression_value(const struct expression *expression,
			const struct expression_inputs *inputs);

#endif
