// SPDX-License-Identifier: GPL-2.0-or-later
#include "history/wording.h"

#include <math.h>

#include "util/alloc.h"
#include "util/scope.h"

#define NOTABLE_REST 0.5 /* of the change */

const char *const shift_kind_names[] = {
	[SHIFT_STEP] = "step", [SHIFT_DRIFT] = "drift", [SHIFT_UNCONFIRMED] = "unconfirmed"
};

char *trend_title(const struct trend *trend)
{
	return alloc_printf("%s%s%s", trend->counter->name,
			    trend->per_operation ? " per operation" : "",
			    trend->is_estimated ? " (estimated)" : "");
}

struct short_text trend_amount(const struct trend *trend, double value)
{
	return trend->counter->nanoseconds && (value >= 100 || !value) ? text_duration(value) :
									 text_real(value);
}

char *change_place(const struct trend *trend, const struct trend_change *change)
{
	const struct shift *shift = change->shift;
	const char *at = trend_label(trend, shift->at), *last = trend_label(trend, shift->last);

	if (shift->first == shift->last)
		return alloc_string(at);
	if (shift->kind == SHIFT_DRIFT)
		return alloc_printf("%s to %s", at, last);
	return alloc_printf("%s (%s to %s)", at, trend_label(trend, shift->first), last);
}

static void append_part(char **text, const char *name, double percent)
{
	auto_free char *before = *text;

	*text = alloc_printf("%s%s%s %s", before ?: "", before ? ", " : "", name,
			     text_change(percent).text);
}

char *change_functions(const struct trend_change *change)
{
	const struct shift_blame *blame = &change->blame;
	char *text = NULL;

	for (size_t i = 0; i < blame->count; i++)
		append_part(&text, blame->culprits[i].function, blame->culprits[i].percent);
	if (text && fabs(blame->rest_percent) > NOTABLE_REST * fabs(shift_percent(change->shift)))
		append_part(&text, "all other code", blame->rest_percent);
	return text;
}

/* A rebase gives many commits one date. */
static void note_equal_dates(const struct trend *trend, size_t at, warning_vec *out)
{
	for (size_t i = at; i <= at + 1 && i < trend->points.count; i++) {
		const struct result *a = trend->points.items[i - 1].result;
		const struct result *b = trend->points.items[i].result;

		if (a->date_ns && a->date_ns == b->date_ns) {
			warnings_add(
				out,
				"%s and %s have the same --date, so they are in the order of adding",
				a->label, b->label);
			return;
		}
	}
}

void change_notes(const struct trend *trend, const struct trend_change *change, warning_vec *out)
{
	static const char *const names[SETTING_COUNT] = { "CPU model", "kernel",
							  "way of recording" };
	const struct shift *shift = change->shift;
	const struct result *before = trend->points.items[shift->first - 1].result;
	const struct result *after = trend->points.items[shift->last].result;

	for (int i = 0; i < SETTING_COUNT; i++) {
		if (before->settings[i] != after->settings[i])
			warnings_add(out, "the %s changed too, from %s to %s", names[i],
				     before->settings[i] ?: "unknown",
				     after->settings[i] ?: "unknown");
	}
	if (change->unmeasured && shift->kind != SHIFT_DRIFT)
		warnings_add(out, "it may be the %zu commit%s after %s, with no result for this",
			     change->unmeasured, plural(change->unmeasured),
			     trend_label(trend, shift->at - 1));
	if (shift->kind != SHIFT_DRIFT)
		note_equal_dates(trend, shift->at, out);
	vec_for_each(note, &trend->points.items[shift->at].result->notes)
		warnings_add(out, "its recording warned: %s", *note);
}

char *trends_headline(const struct trends *trends)
{
	size_t benchmarks = 0, confirmed = 0, unconfirmed = 0, unjudged = 0;
	auto_free char *count = NULL, *pending = NULL, *short_ones = NULL;

	vec_for_each(trend, &trends->all) {
		benchmarks += trend == trends->all.items || trend->benchmark != trend[-1].benchmark;
		unjudged += !trend->fit.is_judged;
		vec_for_each(shift, &trend->fit.shifts)
			++*(shift->kind == SHIFT_UNCONFIRMED ? &unconfirmed : &confirmed);
	}
	count = confirmed ? alloc_printf("%zu", confirmed) : alloc_string("No");
	if (unconfirmed)
		pending = alloc_printf(" %zu unconfirmed: the latest results may be outliers.",
				       unconfirmed);
	if (unjudged)
		short_ones = alloc_printf(" Too few results to judge %zu of %zu counters.",
					  unjudged, trends->all.count);
	return alloc_printf("%s change%s found in %zu benchmark%s over %zu commit%s.%s%s", count,
			    plural(confirmed), benchmarks, plural(benchmarks), trends->commit_count,
			    plural(trends->commit_count), pending ?: "", short_ones ?: "");
}
