// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/overhead.h"

#include <math.h>

#include "util/alloc.h"
#include "util/scope.h"

/* NAN for a counter that was not measured so. */
static double per_reading(const struct ledger *ledger)
{
	if (!ledger->borders || ledger->is_rotated || ledger->invalid)
		return NAN;
	return (double)ledger->overhead / (double)ledger->borders;
}

char *overhead_text(const struct profile *profile)
{
	const struct catalog *catalog = profile->catalog;
	auto_free char *costs = alloc_string("");

	for (size_t i = 0; i < catalog->counters.count; i++) {
		struct ledger ledger = profile_ledger(profile, i);
		double cost = per_reading(&ledger);
		auto_free char *before = NULL;

		if (!(cost > 0) || catalog->counters.items[i].is_helper)
			continue;
		before = costs;
		costs = alloc_printf("%s%s%s%s %s", before, *before ? ", " : "",
				     text_real(cost).text,
				     catalog->counters.items[i].nanoseconds ? " ns of" : "",
				     catalog_counter_name(catalog, i));
	}
	if (!*costs)
		return NULL;
	return alloc_printf("The reading at each entry and exit of a context costs %s. %s", costs,
			    filter_subtracts_overhead(profile->filter) ?
				    "That has been subtracted." :
				    "That is included; --subtract-overhead takes it off.");
}

void overhead_write(const struct profile *profile, const struct terminal *terminal)
{
	auto_free char *text = overhead_text(profile);

	if (text)
		text_paragraph(terminal, "%s", text);
}

void overhead_write_json(const struct profile *profile, struct json *json)
{
	const struct catalog *catalog = profile->catalog;

	if (!vec_any(run, &catalog->runs, run->has_contexts))
		return;
	json_begin_object(json, "overhead");
	json_bool(json, "subtracted", filter_subtracts_overhead(profile->filter));
	json_begin_object(json, "per_reading");
	for (size_t i = 0; i < catalog->counters.count; i++) {
		struct ledger ledger = profile_ledger(profile, i);

		json_real(json, catalog_counter_name(catalog, i), per_reading(&ledger));
	}
	json_end_object(json);
	json_end_object(json);
}
