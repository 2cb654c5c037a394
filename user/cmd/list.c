// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>

#include "analyse/views/metric.h"
#include "pmu/counters.h"
#include "pmu/event_names.h"
#include "cmd/destination.h"
#include "cmd/options.h"
#include "output/table.h"
#include "util/alloc.h"
#include "util/scope.h"

struct listing {
	enum table_format format;
	const char *output;
	char **patterns; /* ends with NULL */
	struct pmus pmus;
	struct table table;
	struct catalog counted; /* has a counter for each generic event that works */
};

static void listing_fini(struct listing *listing)
{
	pmus_fini(&listing->pmus);
	table_fini(&listing->table);
	catalog_fini(&listing->counted);
}

static bool is_wanted(const struct listing *listing, const char *name, const char *kind)
{
	for (char **pattern = listing->patterns; *pattern; pattern++) {
		if (!strcmp(*pattern, kind) || strcasestr(name, *pattern) ||
		    !fnmatch(*pattern, name, FNM_CASEFOLD))
			return true;
	}
	return !listing->patterns[0];
}

/* The types of core that count @spec, to be freed; NULL if all do. */
static char *cores_that_count(const struct pmus *pmus, const struct counter_spec *spec)
{
	char *names = NULL;
	bool all = true;

	for (size_t type = 0; type < pmus->core_count; type++) {
		char *before = names;

		if (spec->events[type].type == PMCSAMPLE_TYPE_ABSENT) {
			all = false;
			continue;
		}
		names = alloc_printf("%s%s%s", before ?: "", before ? "," : "",
				     pmus->all.items[type].name);
		free(before);
	}
	if (all)
		free(take_pointer(&names));
	return names;
}

static void add_row(struct listing *listing, const char *name, const char *kind, const char *cores,
		    const char *description)
{
	table_text(&listing->table, name);
	table_text(&listing->table, kind);
	if (pmus_are_hybrid(&listing->pmus))
		table_text(&listing->table, cores ?: "all");
	table_text(&listing->table, description);
}

static void list_event(void *argument, const struct event_name *event)
{
	static const char *const kinds[ORIGIN_COUNT] = {
		[ORIGIN_HARDWARE] = "hardware", [ORIGIN_CACHE] = "cache",
		[ORIGIN_SOFTWARE] = "software", [ORIGIN_SYSFS] = "sysfs",
		[ORIGIN_LIBPFM] = "libpfm",
	};
	struct listing *listing = argument;
	bool wanted = is_wanted(listing, event->name, kinds[event->origin]);
	bool is_generic = event->origin < ORIGIN_SYSFS;
	scoped(counters_fini) counter_specs specs = { 0 };
	auto_free char *cores = NULL;
	struct error ignored;

	if ((!wanted && !is_generic) ||
	    counters_parse(&listing->pmus, event->name, &specs, &ignored) < 0 ||
	    !counter_probe(&listing->pmus, &specs.items[0]))
		return;
	if (is_generic)
		catalog_counter(&listing->counted, event->name, &ignored);
	cores = cores_that_count(&listing->pmus, &specs.items[0]);
	if (wanted)
		add_row(listing, event->name, kinds[event->origin], cores, event->description);
}

static int list_metrics(struct listing *listing, struct error *err)
{
	scoped(metrics_fini) metric_vec metrics = { 0 };

	if (metrics_init(&metrics, &listing->counted, NULL, err) < 0)
		return error_result(err);
	vec_for_each(metric, &metrics) {
		const uint32_t *counters = metric->expression.counters.items;
		auto_free char *description =
			alloc_printf("%s, from -e %s,%s", metric->title,
				     catalog_counter_name(&listing->counted, counters[0]),
				     catalog_counter_name(&listing->counted, counters[1]));

		if (is_wanted(listing, metric->name, "metric"))
			add_row(listing, metric->name, "metric", NULL, description);
	}
	return 0;
}

static const struct option_spec list_specs[] = {
	{ "format", 0, "FORMAT", option_format, offsetof(struct listing, format),
	  "table (default), json or csv" },
	{ "output", 'o', "FILE", option_text, offsetof(struct listing, output),
	  "write there instead of to standard output" },
	{ 0 }
};

static int run_list(const struct command *command, int argc, char **argv, struct error *err)
{
	scoped(listing_fini) struct listing listing = { 0 };
	const struct option_group group = { "Options", list_specs, &listing };
	int first = options_parse(command, &group, 1, argc, argv, err);
	struct destination destination;

	if (first < 0)
		return first;
	listing.patterns = argv + first;
	catalog_init(&listing.counted);
	pmus_init(&listing.pmus, "");
	table_column(&listing.table, "name", "name", COLUMN_LEFT);
	table_column(&listing.table, "kind", "kind", COLUMN_LEFT);
	if (pmus_are_hybrid(&listing.pmus))
		table_column(&listing.table, "core_types", "cores", COLUMN_LEFT);
	table_column(&listing.table, "description", "description", COLUMN_LEFT | COLUMN_NAME);
	event_names_for_each(&listing.pmus, list_event, &listing);
	if (list_metrics(&listing, err) < 0)
		return error_result(err);
	if (!listing.pmus.core_count)
		say("this machine has no PMU, so it counts no hardware events");
	if (!listing.table.cells.count)
		say("nothing here matches '%s'", listing.patterns[0]);
	if (destination_open(&destination, listing.output, true, err) < 0)
		return error_result(err);
	table_write(&listing.table, listing.format, &destination.terminal);
	return destination_close(&destination, err);
}

const struct command list_command = {
	.name = "list",
	.summary = "List the events and metrics that work on this machine",
	.operands = "[PATTERN...]",
	.details =
		"A pattern is a part of a name, a glob, or a kind: hardware, cache, software, sysfs,\n"
		"libpfm or metric. -e also takes raw events, as r01c2 or cpu/event=0xc2,umask=1/.",
	.example = "pmccollect list branch",
	.run = run_list,
};
