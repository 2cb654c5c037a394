// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/statistics.h"

#include <math.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

#include "util/alloc.h"
#include "util/scope.h"

#define OUTLIER_SCORE 3.5
#define MAD_PER_DEVIATION 0.6745 /* in a normal distribution */
#define OUTLIER_MIN_COUNT 5
/* Exact counts may differ by next to nothing, which would make any difference an outlier. */
#define OUTLIER_MIN_SHARE 0.001

static int compare_reals(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return ORDER(a, b);
}

static double sort_for_median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_reals);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

double sort_for_quantile(double *values, size_t count, double share)
{
	if (!count)
		return 0;
	qsort(values, count, sizeof(*values), compare_reals);
	return values[(size_t)(share * (double)(count - 1))];
}

struct summary summary_of(const double *values, size_t count)
{
	struct summary summary = { count, NAN, NAN, NAN, NAN, NAN, NAN, NAN };
	auto_free double *sorted = alloc_copy(values, count * sizeof(*values));
	double sum = 0, squares = 0, n = (double)count;

	if (!count)
		return summary;
	summary.median = sort_for_median(sorted, count);
	summary.min = sorted[0];
	summary.max = sorted[count - 1];
	for (size_t i = 0; i < count; i++)
		sum += values[i];
	summary.mean = sum / n;
	for (size_t i = 0; i < count; i++) {
		squares += (values[i] - summary.mean) * (values[i] - summary.mean);
		sorted[i] = fabs(values[i] - summary.median);
	}
	if (count > 1) {
		summary.deviation = sqrt(squares / (n - 1));
		summary.margin = qt(0.975, n - 1, 1, 0) * summary.deviation / sqrt(n);
	}
	if (count >= OUTLIER_MIN_COUNT)
		summary.outlier_distance =
			fmax(OUTLIER_SCORE * sort_for_median(sorted, count) / MAD_PER_DEVIATION,
			     OUTLIER_MIN_SHARE * fabs(summary.median));
	return summary;
}

double summary_spread_percent(const struct summary *summary)
{
	return summary->mean ? 100 * summary->deviation / fabs(summary->mean) : NAN;
}

bool summary_is_outlier(const struct summary *summary, double value)
{
	return fabs(value - summary->median) > summary->outlier_distance;
}
