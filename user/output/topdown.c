// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/topdown.h"

#include <math.h>

#include "util/scope.h"

struct topdown_bar topdown_bar_of(const struct topdown_split *split)
{
	static const char letters[TOPDOWN_LEVEL_1] = { 'R', 's', 'F', 'b' };
	struct topdown_bar bar = { "" };
	double whole = 0, sum = 0;
	long at = 0;

	if (split->bottleneck < 0)
		return bar;
	for (size_t part = 0; part < TOPDOWN_LEVEL_1; part++)
		whole += fmax(split->percents[part], 0);
	memset(bar.text, '.', BAR_WIDTH);
	for (size_t part = 0; part < TOPDOWN_LEVEL_1; part++) {
		sum += fmax(split->percents[part], 0);
		while (at < MIN(lround(BAR_WIDTH * (sum / fmax(whole, 100))), BAR_WIDTH))
			bar.text[at++] = letters[part];
	}
	return bar;
}

void topdown_write_verdict(const char *subject, const struct topdown_split *split,
			   const struct terminal *terminal)
{
	auto_free char *verdict = topdown_verdict(split);

	if (verdict)
		text_paragraph(terminal, "%.200s: %s", subject, verdict);
}

void topdown_write_json(const struct topdown_split *split, struct json *json)
{
	const struct topdown_metric *metric =
		split->bottleneck < 0 ? NULL : &topdown_metrics[split->bottleneck];

	json_string(json, "bottleneck", metric ? metric->name : NULL);
	json_string(json, "next_events", metric ? metric->next_events : NULL);
}
