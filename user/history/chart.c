// SPDX-License-Identifier: GPL-2.0-or-later
#include "history/chart.h"

#include <math.h>

#include "history/wording.h"

/* In pixels. */
#define WIDTH 1100
#define HEIGHT 220
#define LEFT 130
#define RIGHT (WIDTH - 65)
#define TOP 26
#define BOTTOM (HEIGHT - 30)
#define CHANGE_TEXT_WIDTH 64
#define TICK_TEXT_WIDTH 130

#define TICK_CHARACTERS 16
#define MOST_GRID_LINES 6
#define NARROWEST_RANGE 0.004 /* of the value: a flat line must look flat */

struct chart {
	FILE *out;
	const struct trend *trend;
	double commit_width;
	double low, high;
};

static double x_of(const struct chart *chart, size_t point)
{
	return LEFT +
	       chart->commit_width * ((double)chart->trend->points.items[point].commit + 0.5);
}

static double y_of(const struct chart *chart, double value)
{
	double share = (value - chart->low) / (chart->high - chart->low);

	return BOTTOM - (BOTTOM - TOP) * fmin(fmax(share, 0), 1);
}

/* One wild outlier would flatten the rest, so outliers may only triple the range. */
static void choose_range(struct chart *chart)
{
	const struct trend *trend = chart->trend;
	double low = INFINITY, high = 0, least = INFINITY, most = 0, span;

	for (size_t i = 0; i < trend->points.count; i++) {
		double value = point_counter(&trend->points.items[i])->mean;
		double usual = trend->fit.is_outlier[i] ? trend->fit.levels[i] : value;

		least = fmin(least, value);
		most = fmax(most, value);
		low = fmin(low, usual);
		high = fmax(high, usual);
	}
	vec_for_each(shift, &trend->fit.shifts) {
		low = fmin(low, shift->after);
		high = fmax(high, shift->after);
	}
	span = fmax(high - low, NARROWEST_RANGE * high) ?: 1;
	chart->low = fmax(fmax(fmin(least, low), low - span) - span / 10, 0);
	chart->high = fmin(fmax(most, high), high + span) + span / 10;
	chart->high = fmax(chart->high, chart->low + span);
}

static void write_tick(const struct chart *chart, size_t point)
{
	double x = x_of(chart, point);

	fprintf(chart->out, "<path class=\"grid\" d=\"M%.1f %dv5\"/>", x, BOTTOM);
	fprintf(chart->out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">", x, BOTTOM + 19);
	text_write_xml(chart->out, trend_label(chart->trend, point), TICK_CHARACTERS);
	fputs("</text>\n", chart->out);
}

/* To 1, 2 or 5 times a power of ten. */
static double round_up(double value)
{
	double power = pow(10, floor(log10(value))), digit = value / power;

	return power * (digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static void write_axes(const struct chart *chart)
{
	double room = INFINITY, spacing = round_up((chart->high - chart->low) / MOST_GRID_LINES);

	for (int line = 0; line <= MOST_GRID_LINES; line++) {
		double value = (ceil(chart->low / spacing) + line) * spacing;
		double y = y_of(chart, value);

		if (value > chart->high)
			break;
		fprintf(chart->out,
			"<path class=\"grid\" d=\"M%d %.1fH%d\"/><text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
			LEFT, y, RIGHT, LEFT - 8, y + 4, trend_amount(chart->trend, value).text);
	}
	for (size_t point = chart->trend->points.count; point--;) {
		if (x_of(chart, point) > room)
			continue;
		write_tick(chart, point);
		room = x_of(chart, point) - TICK_TEXT_WIDTH;
	}
}

static void write_shifts(const struct chart *chart)
{
	double taken = 0;

	vec_for_each(shift, &chart->trend->fit.shifts) {
		double from = x_of(chart, shift->first) - fmin(chart->commit_width / 2, 6);
		double to = x_of(chart, shift->last) + fmin(chart->commit_width / 2, 6);
		double middle = (from + to) / 2;

		fprintf(chart->out,
			"<g class=\"%s\"><rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>",
			shift_class(shift), from, TOP, fmax(to - from, 2), BOTTOM - TOP);
		if (middle >= taken) {
			fprintf(chart->out,
				"<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s%s</text>",
				middle, TOP - 8, text_change(shift_percent(shift)).text,
				shift->kind == SHIFT_UNCONFIRMED ? "?" : "");
			taken = middle + CHANGE_TEXT_WIDTH;
		}
		fputs("</g>\n", chart->out);
	}
}

static void write_values(const struct chart *chart)
{
	const struct trend *trend = chart->trend;

	fputs("<polyline points=\"", chart->out);
	for (size_t i = 0; trend->fit.is_judged && i < trend->points.count; i++)
		fprintf(chart->out, "%.1f,%.1f ", x_of(chart, i),
			y_of(chart, trend->fit.levels[i]));
	fputs("\"/>\n", chart->out);
	for (size_t i = 0; i < trend->points.count; i++) {
		double value = point_counter(&trend->points.items[i])->mean;

		fprintf(chart->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\"%s><title>",
			x_of(chart, i), y_of(chart, value),
			trend->fit.is_outlier[i] ? " class=\"outlier\"" : "");
		text_write_xml(chart->out, trend_label(trend, i), SIZE_MAX);
		fprintf(chart->out, ": %s</title></circle>\n", trend_amount(trend, value).text);
	}
}

void chart_write(FILE *out, const struct trend *trend, size_t commit_count)
{
	struct chart chart = { .out = out,
			       .trend = trend,
			       .commit_width = (RIGHT - LEFT) / (double)commit_count };

	choose_range(&chart);
	fprintf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"", WIDTH, HEIGHT);
	text_write_xml(out, trend->counter->name, SIZE_MAX);
	fputs(" by commit\">\n", out);
	write_axes(&chart);
	write_shifts(&chart);
	write_values(&chart);
	fputs("</svg>\n", out);
}
