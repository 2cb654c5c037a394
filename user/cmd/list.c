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

struct event_list {
	enum table_format format;
	const char *output;
	char **patterns; /* ends with NULL */
	struct pmus pmus;
	struct table table;
	struct catalog counted; /* has a counter for each generic event that works */
};

static void event_list_fini(struct event_list *list)
{
	pmus_fini(&list->pmus);
	table_fini(&list->table);
	catalog_fini(&list->counted);
}

static bool is_wanted(const struct event_list *list, const char *name, const char *kind)
{
	for (char **pattern = list->patterns; *pattern; pattern++) {
		if (!strcmp(*pattern, kind) || strcasestr(name, *pattern) ||
		    !fnmatch(*pattern, name, FNM_CASEFOLD))
			return true;
	}
	return !list->patterns[0];
}

/* The types of core that count @spec, to be freed; NULL if all do. */
static char *cores_that_count(const struct pmus *pmus, const struct counter_spec *spec)
{
	char *names = NULL;
	bool all = true;

	for (size_t type = 0; type < pmus->core_count; type++) {
		char *before = names;

		if (spec->events[type].type == TYPE_ABSENT) {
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

static void add_row(struct event_list *list, const char *name, const char *kind, const char *cores,
		    const char *description)
{
	table_text(&list->table, name);
	table_text(&list->table, kind);
	if (pmus_are_hybrid(&list->pmus))
		table_text(&list->table, cores ?: "all");
	table_text(&list->table, description);
}

static void list_event(void *argument, const struct event_name *event)
{
	static const char *const kinds[ORIGIN_COUNT] = {
		[ORIGIN_HARDWARE] = "hardware", [ORIGIN_CACHE] = "cache",
		[ORIGIN_SOFTWARE] = "software", [ORIGIN_SYSFS] = "sysfs",
		[ORIGIN_LIBPFM] = "libpfm",
	};
	struct event_list *list = argument;
	bool wanted = is_wanted(list, event->name, kinds[event->origin]);
	bool is_generic = event->origin < ORIGIN_SYSFS;
	scoped(counters_fini) counter_specs specs = { 0 };
	auto_free char *cores = NULL;
	struct error ignored;

	if ((!wanted && !is_generic) ||
	    counters_parse(&list->pmus, event->name, &specs, &ignored) < 0 ||
	    !counter_probe(&list->pmus, &specs.items[0]))
		return;
	if (is_generic)
		catalog_counter(&list->counted, event->name, &ignored);
	cores = cores_that_count(&list->pmus, &specs.items[0]);
	if (wanted)
		add_row(list, event->name, kinds[event->origin], cores, event->description);
}

static int list_metrics(struct event_list *list, struct error *err)
{
	scoped(metrics_fini) metric_vec metrics = { 0 };

	if (metrics_init(&metrics, &list->counted, NULL, err) < 0)
		return error_result(err);
	vec_for_each(metric, &metrics) {
		const uint32_t *counters = metric->expression.counters.items;
		auto_free char *description =
			alloc_printf("%s, from -e %s,%s", metric->title,
				     catalog_counter_name(&list->counted, counters[0]),
				     catalog_counter_name(&list->counted, counters[1]));

		if (is_wanted(list, metric->name, "metric"))
			add_row(list, metric->name, "metric", NULL, description);
	}
	return 0;
}

static const struct option_spec list_specs[] = { FORMAT_OPTION(offsetof(struct event_list, format)),
						 { "output", 'o', "FILE", option_text,
						   offsetof(struct event_list, output),
						   "write there instead of to standard output" },
						 { 0 } };

static int run_list(const struct command *command, int argc, char **argv, struct error *err)
{
	scoped(event_list_fini) struct event_list list = { 0 };
	const struct option_group group = { "Options", list_specs, &list };
	int first = options_parse(command, &group, 1, argc, argv, err);
	struct destination destination;

	if (first < 0)
		return first;
	list.patterns = argv + first;
	catalog_init(&list.counted);
	pmus_init(&list.pmus, "");
	table_column(&list.table, "name", "name", COLUMN_LEFT);
	table_column(&list.table, "kind", "kind", COLUMN_LEFT);
	if (pmus_are_hybrid(&list.pmus))
		table_column(&list.table, "core_types", "cores", COLUMN_LEFT);
	table_column(&list.table, "description", "description", COLUMN_LEFT | COLUMN_NAME);
	event_names_for_each(&list.pmus, list_event, &list);
	if (list_metrics(&list, err) < 0)
		return error_result(err);
	if (!list.pmus.core_count)
		say("this machine has no PMU, so it counts no hardware events");
	if (!list.table.cells.count)
		say("nothing here matches '%s'", list.patterns[0]);
	if (destination_open(&destination, list.output, true, err) < 0)
		return error_result(err);
	table_write(&list.table, list.format, &destination.terminal);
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
