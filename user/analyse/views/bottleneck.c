// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/bottleneck.h"

#include <math.h>

#include "util/alloc.h"

/* If no kind of stall takes this much, the work itself is what costs. */
#define NOTABLE_PERCENT 15

bool metrics_have_topdown(const metric_vec *metrics)
{
	return metrics_find(metrics, topdown_metrics[TOPDOWN_BACK_END].name);
}

/* The largest of the parts from @first up to @end; or -1 if none is known. */
static int largest(const double *percents, int first, int end)
{
	int found = -1;

	for (int part = first; part < end; part++) {
		if (!isnan(percents[part]) && (found < 0 || percents[part] > percents[found]))
			found = part;
	}
	return found;
}

struct topdown_split topdown_split_of(const metric_vec *metrics, const struct rows *rows,
				      const struct row *row)
{
	struct topdown_split split;
	int part, half;

	for (size_t i = 0; i < TOPDOWN_PARTS; i++) {
		struct metric *metric = metrics_find(metrics, topdown_metrics[i].name);

		split.percents[i] = metric ? metric_of_row(metric, rows, row) : NAN;
	}
	part = largest(split.percents, TOPDOWN_BAD_SPECULATION, TOPDOWN_LEVEL_1);
	if (isnan(split.percents[TOPDOWN_FRONT_END]) || isnan(split.percents[TOPDOWN_BACK_END]))
		part = -1;
	else if (split.percents[part] < NOTABLE_PERCENT)
		part = TOPDOWN_RETIRING;
	half = part < 0 ? -1 :
			  largest(split.percents, TOPDOWN_LEVEL_1 + 2 * part,
				  TOPDOWN_LEVEL_1 + 2 * part + 2);
	split.bottleneck =
		half < 0 || (part == TOPDOWN_RETIRING && split.percents[half] < NOTABLE_PERCENT) ?
			part :
			half;
	return split;
}

char *topdown_verdict(const struct topdown_split *split)
{
	int part = split->bottleneck;

	if (part < 0)
		return NULL;
	if (part == TOPDOWN_RETIRING)
		return alloc_printf("few stalls, so only less work would help. Next, record -e %s.",
				    topdown_metrics[part].next_events);
	return alloc_printf("bound by %s (%.0f%%). Next, record -e %s.",
			    topdown_metrics[part].words, split->percents[part],
			    topdown_metrics[part].next_events);
}
