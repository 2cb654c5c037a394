/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HISTORY_SEGMENTS_H
#define HISTORY_SEGMENTS_H

/* The least-squares fit of a series by level and sloping segments, each of which has a price. */

#include "util/vec.h"

/* The sums of a regression of y on x, where x is an index in the series. */
struct fitted_segment {
	size_t first, last; /* the indices of its first and last point */
	double count;
	double mean_x, mean_y;
	double xx, xy, yy; /* sums of products of deviations */
	bool slopes;
};

typedef vec_of(struct fitted_segment) segment_vec;

/*
 * Replace @out with the fit of those of the @count values that are not @left_out, of which there
 * must be one. A segment must save @price in squared residuals. The first and the last have
 * @shortest values or more, if there are so many. Takes time in the square of @count.
 */
void segments_fit(const double *values, const bool *left_out, size_t count, size_t shortest,
		  double price, segment_vec *out);

/*
 * Where a drift begins or ends, the fit often has a false jump. Replace each two or three neighbours
 * by a slope between two levels, without jumps, if that fits about as well.
 */
void segments_join(const double *values, const bool *left_out, double price, segment_vec *segments);

static inline double segment_slope(const struct fitted_segment *segment)
{
	return segment->slopes ? segment->xy / segment->xx : 0;
}

static inline double segment_at(const struct fitted_segment *segment, double x)
{
	return segment->mean_y + segment_slope(segment) * (x - segment->mean_x);
}

/* The variance of segment_at(), as a multiple of that of one value. */
static inline double segment_variance_at(const struct fitted_segment *segment, double x)
{
	double distance = x - segment->mean_x;

	return 1 / segment->count + (segment->slopes ? distance * distance / segment->xx : 0);
}

#endif
