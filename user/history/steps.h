/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HISTORY_STEPS_H
#define HISTORY_STEPS_H

/*
 * Where a series of values changed by more than its noise: in a step, between two neighbours, or in
 * a drift, over many. It sees only numbers.
 */

#include "util/vec.h"

#define DEFAULT_MIN_CHANGE_PERCENT 0.1

struct step_input {
	const double *values; /* none negative */
	size_t count; /* at least 1 */
	double resolution; /* the least by which a value can change; above 0 */
	double error; /* of a value, where that is known; the noise is no less */
	bool is_exact; /* a rerun should give the same */
	double min_change_percent;
	size_t series_count; /* judged together, so sharing one chance of a false alarm */
};

enum shift_kind {
	SHIFT_STEP,
	SHIFT_DRIFT,
	SHIFT_UNCONFIRMED, /* the last values are far off, but too few to tell from outliers */
};

/* Positions are indices of values, and never 0. */
struct shift {
	enum shift_kind kind;
	size_t at; /* the first value that has changed */
	size_t first, last; /* for a step, the 95% range of @at; otherwise the change's extent */
	double before, after;
};

struct step_fit {
	vec_of(struct shift) shifts; /* in order */
	double *levels; /* for each value, what it would be without noise */
	bool *is_outlier;
	double noise_percent;
	bool is_judged; /* false if there are too few values to confirm a step */
};

void step_fit_init(struct step_fit *fit, const struct step_input *input);
void step_fit_fini(struct step_fit *fit);

/* Infinite for a rise from nothing. */
static inline double shift_percent(const struct shift *shift)
{
	return 100 * (shift->after - shift->before) / shift->before;
}

#endif
