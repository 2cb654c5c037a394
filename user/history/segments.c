// SPDX-License-Identifier: GPL-2.0-or-later
/* Optimal partitioning: the best fit up to each point extends the best fit up to an earlier one. */
#include "history/segments.h"

#include <math.h>

#include "util/alloc.h"
#include "util/scope.h"

/* A shorter slope would swallow a few steps in a row, each of which has a commit to name. */
#define SHORTEST_SLOPE 8
#define CHEAP 0.5 /* of the price */
/* How much worse a ramp may fit, as a share of the price, since it has no jump to explain. */
#define RAMP_ALLOWANCE 0.6

/* Level up to its foot, then a slope, and level again from its top. */
struct ramp {
	size_t foot, top;
	double base, rise;
	double residuals;
};

struct partial_fit {
	double cost;
	struct fitted_segment ending;
	size_t start; /* of that segment, among the points that are kept */
};

/* Updating the means keeps the sums exact enough for counts that differ in their ninth digit. */
static void segment_prepend(struct fitted_segment *segment, size_t index, double y)
{
	double x = (double)index, dx = x - segment->mean_x, dy = y - segment->mean_y;

	segment->first = index;
	segment->count++;
	segment->mean_x += dx / segment->count;
	segment->mean_y += dy / segment->count;
	segment->xx += dx * (x - segment->mean_x);
	segment->xy += dx * (y - segment->mean_y);
	segment->yy += dy * (y - segment->mean_y);
}

/* Returns how many segments slope. */
static size_t partition(const double *values, const bool *left_out, size_t count, size_t shortest,
			double price, double slope_price, segment_vec *out)
{
	auto_free struct partial_fit *best = alloc_zeroed(count + 1, sizeof(*best));
	auto_vec id_vec kept = { 0 };
	size_t segment_count = 0, slopes = 0;

	for (size_t i = 0; i < count; i++) {
		if (!left_out[i])
			vec_push(&kept, i);
	}
	for (size_t end = 1; end <= kept.count; end++) {
		struct fitted_segment segment = { .last = kept.items[end - 1] };

		best[end].cost = INFINITY;
		for (size_t start = end; start--;) {
			double saved = 0, cost;

			segment_prepend(&segment, kept.items[start], values[kept.items[start]]);
			if (end - start < MIN(shortest, kept.count) &&
			    (!start || end == kept.count))
				continue;
			if (end - start >= SHORTEST_SLOPE)
				saved = segment.xy * segment.xy / segment.xx - slope_price;
			segment.slopes = saved > 0;
			cost = best[start].cost + price + segment.yy - (segment.slopes ? saved : 0);
			if (cost < best[end].cost)
				best[end] = (struct partial_fit){ cost, segment, start };
		}
	}
	for (size_t end = kept.count; end; end = best[end].start) {
		segment_count++;
		slopes += best[end].ending.slopes;
	}
	out->count = 0;
	vec_extend(out, segment_count);
	for (size_t end = kept.count; end; end = best[end].start)
		out->items[--segment_count] = best[end].ending;
	return slopes;
}

static double residuals_of(const struct fitted_segment *segments, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += segments[i].yy - segment_slope(&segments[i]) * segments[i].xy;
	return sum;
}

static double cost_of(const segment_vec *segments, double price)
{
	return residuals_of(segments->items, segments->count) + price * (double)segments->count;
}

/*
 * Cheap slopes keep the pieces of a drift, between steps, from passing for more steps. But a lone
 * slope may itself be a small step, so it must win at the price of one. And one slope saves the
 * price of a whole staircase, so it must also beat a fit without slopes whose steps are cheap.
 */
void segments_fit(const double *values, const bool *left_out, size_t count, size_t shortest,
		  double price, segment_vec *out)
{
	size_t slopes = partition(values, left_out, count, shortest, price, CHEAP * price, out);
	auto_vec segment_vec stairs = { 0 };

	if (slopes == 1)
		slopes = partition(values, left_out, count, shortest, price, price, out);
	if (!slopes)
		return;
	partition(values, left_out, count, shortest, price, INFINITY, &stairs);
	if (cost_of(&stairs, CHEAP * price) < cost_of(out, CHEAP * price)) {
		vec_fini(out);
		*out = stairs;
		stairs = (segment_vec){ 0 };
	}
}

static struct fitted_segment segment_of(const double *values, const bool *left_out, size_t first,
					size_t last)
{
	struct fitted_segment segment = { .last = last };

	for (size_t i = last + 1; i-- > first;) {
		if (!left_out[i])
			segment_prepend(&segment, i, values[i]);
	}
	return segment;
}

/* The ramp that fits @whole best: a regression on z, which rises evenly from 0 to 1 along it. */
static struct ramp fit_ramp(const double *values, const bool *left_out,
			    const struct fitted_segment *whole)
{
	struct ramp best = { .residuals = INFINITY };
	double count_on = whole->count, y_on = 0; /* over the points from the ramp's foot on */

	for (size_t foot = whole->first; foot < whole->last; foot++) {
		double count = 0, x = 0, xx = 0, xy = 0, y = 0; /* over those up to its top */

		for (size_t top = foot; !left_out[foot] && top <= whole->last; top++) {
			double length = (double)(top - foot), value = values[top] - whole->mean_y;
			double z, zz, zy;

			if (left_out[top])
				continue;
			count++;
			x += length;
			xx += length * length;
			xy += length * value;
			y += value;
			if (count <= SHORTEST_SLOPE)
				continue;
			z = x / length + count_on - count;
			zz = xx / (length * length) + count_on - count - z * z / whole->count;
			zy = xy / length + y_on - y;
			if (whole->yy - zy * zy / zz < best.residuals)
				best = (struct ramp){ foot, top,
						      whole->mean_y - zy / zz * z / whole->count,
						      zy / zz, whole->yy - zy * zy / zz };
		}
		count_on -= !left_out[foot];
		y_on -= left_out[foot] ? 0 : values[foot] - whole->mean_y;
	}
	return best;
}

/* If a ramp fits about as well as the @count @parts, add its segments to @out. */
static bool try_ramp(const double *values, const bool *left_out, const struct fitted_segment *parts,
		     size_t count, double price, segment_vec *out)
{
	struct fitted_segment whole =
		segment_of(values, left_out, parts->first, parts[count - 1].last);
	double slope;
	struct fitted_segment segment;
	struct ramp ramp;
	size_t slopes = 0;

	for (size_t i = 0; i < count; i++)
		slopes += parts[i].slopes;
	/* One step is simpler than a ramp. */
	if (count == 2 && !slopes)
		return false;
	ramp = fit_ramp(values, left_out, &whole);
	if (ramp.residuals > residuals_of(parts, count) + RAMP_ALLOWANCE * price)
		return false;
	if (ramp.foot > whole.first) {
		vec_push(out, segment_of(values, left_out, whole.first, ramp.foot - 1));
		vec_last(out)->mean_y = ramp.base;
	}
	segment = segment_of(values, left_out, ramp.foot, ramp.top);
	slope = ramp.rise / (double)(ramp.top - ramp.foot);
	segment.slopes = true;
	segment.xy = slope * segment.xx;
	segment.mean_y = ramp.base + slope * (segment.mean_x - (double)ramp.foot);
	vec_push(out, segment);
	if (ramp.top < whole.last) {
		vec_push(out, segment_of(values, left_out, ramp.top + 1, whole.last));
		vec_last(out)->mean_y = ramp.base + ramp.rise;
	}
	return true;
}

void segments_join(const double *values, const bool *left_out, double price, segment_vec *segments)
{
	segment_vec joined = { 0 };

	for (size_t i = 0, count; i < segments->count; i += count) {
		const struct fitted_segment *parts = &segments->items[i];

		count = MIN(segments->count - i, 3);
		while (count > 1 && !try_ramp(values, left_out, parts, count, price, &joined))
			count--;
		if (count == 1)
			vec_push(&joined, *parts);
	}
	vec_fini(segments);
	*segments = joined;
}
