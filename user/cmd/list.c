// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <inttypes.h>

#include "analyse/views/metric.h"
#include "pmu/counters.h"
#include "pmu/event_names.h"
#include "pmu/tracepoints.h"
#include "cmd/destination.h"
#include "cmd/options.h"
#include "output/table.h"
#include "util/alloc.h"
#include "util/scope.h"

struct event_list {
	enum table_format format;
	const char *output;
	const char *cpu_id; /* of the processor to list in place of this machine */
	char **patterns; /* ends with NULL */
	bool searches_descriptions;
	bool is_hybrid;
	struct pmus pmus;
	struct table table;
	vec_of(char *) paragraphs; /* about the rows that were asked for by their whole name */
	struct catalog counted; /* has a counter for each generic event that works */
};

/* Only the name, kind and description are never NULL. */
struct list_row {
	const char *name, *kind, *description;
	const char *cores; /* NULL for all */
	const char *groups, *definition, *details;
	const struct event_encoding *encoding;
};

static void event_list_fini(struct event_list *list)
{
	pmus_fini(&list->pmus);
	table_fini(&list->table);
	vec_for_each(paragraph, &list->paragraphs)
		free(*paragraph);
	vec_fini(&list->paragraphs);
	catalog_fini(&list->counted);
}

static bool is_in_group(const char *groups, const char *wanted)
{
	auto_free char *all = alloc_printf(";%s;", groups);
	auto_free char *one = alloc_printf(";%s;", wanted);

	return strcasestr(all, one);
}

static bool is_wanted(const struct event_list *list, const struct list_row *row)
{
	for (char **pattern = list->patterns; *pattern; pattern++) {
		if (!strcmp(*pattern, row->kind) || strcasestr(row->name, *pattern) ||
		    !fnmatch(*pattern, row->name, FNM_CASEFOLD) ||
		    (row->groups && is_in_group(row->groups, *pattern)))
			return true;
		if (list->searches_descriptions && (strcasestr(row->description, *pattern) ||
						    strcasestr(row->details ?: "", *pattern)))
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

static const char *unless_empty(const char *text)
{
	return text && text[0] ? text : NULL;
}

static void add_columns(struct event_list *list)
{
	static const char *const keys[] = { "config", "config1", "groups", "definition",
					    "details" };

	table_column(&list->table, "name", "name", COLUMN_LEFT);
	table_column(&list->table, "kind", "kind", COLUMN_LEFT);
	if (list->is_hybrid)
		table_column(&list->table, "core_types", "cores", COLUMN_LEFT);
	table_column(&list->table, "description", "description", COLUMN_LEFT | COLUMN_NAME);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		table_column(&list->table, keys[i], NULL, COLUMN_LEFT);
}

static void add_hex(struct table *table, const uint64_t *value)
{
	auto_free char *text = value ? alloc_printf("0x%" PRIx64, *value) : NULL;

	table_text(table, text);
}

/* A terminal cuts descriptions short, and has no column for the rest. */
static void describe(struct event_list *list, const struct list_row *row)
{
	vec_push(&list->paragraphs, alloc_string(""));
	vec_push(&list->paragraphs, alloc_printf("%s = %s", row->name, row->definition));
	vec_push(&list->paragraphs, alloc_string(unless_empty(row->details) ?: row->description));
}

static void add_row(struct event_list *list, const struct list_row *row)
{
	if (!is_wanted(list, row))
		return;
	table_text(&list->table, row->name);
	table_text(&list->table, row->kind);
	if (list->is_hybrid)
		table_text(&list->table, unless_empty(row->cores) ?: "all");
	table_text(&list->table, row->description);
	add_hex(&list->table, row->encoding ? &row->encoding->config : NULL);
	add_hex(&list->table, row->encoding ? &row->encoding->config1 : NULL);
	table_text(&list->table, unless_empty(row->groups));
	table_text(&list->table, row->definition);
	table_text(&list->table, unless_empty(row->details));
	for (char **pattern = list->patterns; row->definition && *pattern; pattern++) {
		if (!strcasecmp(*pattern, row->name))
			describe(list, row);
	}
}

static char *definition_of(const struct vendor_event *event)
{
	return alloc_printf("%s/%s/", unless_empty(event->pmu) ?: "cpu", event->terms);
}

static void list_event(void *argument, const struct event_name *event)
{
	static const char *const kinds[ORIGIN_COUNT] = {
		[ORIGIN_HARDWARE] = "hardware", [ORIGIN_CACHE] = "cache",
		[ORIGIN_SOFTWARE] = "software", [ORIGIN_SYSFS] = "sysfs",
		[ORIGIN_VENDOR] = "vendor",	[ORIGIN_LIBPFM] = "libpfm",
	};
	struct event_list *list = argument;
	struct list_row row = { event->name, kinds[event->origin],
				.description = event->description };
	bool is_generic = event->origin < ORIGIN_SYSFS;
	scoped(counters_fini) counter_specs specs = { 0 };
	auto_free char *on_its_core = NULL;
	auto_free char *definition = NULL;
	auto_free char *cores = NULL;
	struct error ignored;

	if (event->vendor) {
		on_its_core = alloc_printf("%s/%s/", list->pmus.all.items[event->core_type].name,
					   event->name);
		row.definition = definition = definition_of(event->vendor);
		row.details = event->vendor->details;
	}
	if ((!is_wanted(list, &row) && !is_generic) ||
	    counters_parse(&list->pmus, on_its_core ?: event->name, &specs, &ignored) < 0 ||
	    !counter_probe(&list->pmus, &specs.items[0]))
		return;
	if (is_generic)
		catalog_counter(&list->counted, event->name, &ignored);
	row.cores = cores = cores_that_count(&list->pmus, &specs.items[0]);
	for (row.encoding = specs.items[0].events; row.encoding->type == TYPE_ABSENT;)
		row.encoding++;
	add_row(list, &row);
}

/* There are thousands, so only a pattern brings them up. */
static void list_tracepoints(struct event_list *list)
{
	scoped(tracepoint_names_fini) tracepoint_names names = { 0 };
	struct error why;

	if (!list->patterns[0] || list->searches_descriptions)
		return;
	if (tracepoints_match("*:*", &names, &why) < 0 && !strcmp(list->patterns[0], "tracepoint"))
		say("%s", why.message);
	vec_for_each(name, &names)
		add_row(list, &(struct list_row){ *name, "tracepoint", .description = "" });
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

		add_row(list,
			&(struct list_row){ metric->name, "metric", .description = description });
	}
	return 0;
}

static int list_vendor_metrics(struct event_list *list, const char *cpu_id, struct error *err)
{
	auto_vec vendor_metric_vec metrics = { 0 };

	if (vendor_metrics(cpu_id, &metrics, err) < 0)
		return error_result(err);
	vec_for_each(metric, &metrics) {
		bool is_for_core = !strncmp(metric->pmu, "cpu_", strlen("cpu_"));

		add_row(list, &(struct list_row){ metric->name, "metric", metric->description,
						  .cores = is_for_core ? metric->pmu : NULL,
						  .groups = metric->groups,
						  .definition = metric->expression });
	}
	return 0;
}

static int list_this_machine(struct event_list *list, struct error *err)
{
	int result;

	event_names_for_each(&list->pmus, list_event, list);
	list_tracepoints(list);
	if (list_metrics(list, err) < 0)
		return error_result(err);
	result = list->pmus.core_count ? list_vendor_metrics(list, vendor_cpu_id(), err) : 0;
	return vendor_table_is_absent(result) ? 0 : result;
}

static int list_vendor_events(struct event_list *list, const vendor_event_vec *events, bool is_core,
			      struct error *err)
{
	vec_for_each(event, events) {
		auto_free char *definition = definition_of(event);
		struct event_encoding encoding;

		if (is_core && standard_encode(event->terms, &encoding, err) < 0)
			return fail_within(err, "event '%s'", event->name);
		add_row(list, &(struct list_row){
				      event->name, is_core ? "vendor" : "uncore",
				      event->description, .cores = is_core ? event->pmu : NULL,
				      .definition = definition, .details = event->details,
				      .encoding = is_core ? &encoding : NULL });
	}
	return 0;
}

static int list_other_processor(struct event_list *list, struct error *err)
{
	auto_vec vendor_event_vec core = { 0 };
	auto_vec vendor_event_vec uncore = { 0 };

	if (vendor_core_events(list->cpu_id, &core, err) < 0 ||
	    vendor_uncore_events(list->cpu_id, &uncore, err) < 0 ||
	    list_vendor_events(list, &core, true, err) < 0 ||
	    list_vendor_events(list, &uncore, false, err) < 0)
		return error_result(err);
	return list_vendor_metrics(list, list->cpu_id, err);
}

static int list_rows(struct event_list *list, struct error *err)
{
	return list->cpu_id ? list_other_processor(list, err) : list_this_machine(list, err);
}

static int examine_other_processor(struct event_list *list, struct error *err)
{
	auto_vec vendor_event_vec core = { 0 };

	if (vendor_core_events(list->cpu_id, &core, err) < 0)
		return error_result(err);
	list->is_hybrid = vec_any(event, &core, event->pmu[0]);
	return 0;
}

static int examine_this_machine(struct event_list *list, struct error *err)
{
	pmus_init(&list->pmus, "");
	list->is_hybrid = pmus_are_hybrid(&list->pmus);
	if (!list->pmus.core_count)
		say("this machine has no PMU, so it counts no hardware events");
	for (size_t type = 0; type < list->pmus.core_count; type++) {
		int result = vendor_table_check(&list->pmus.all.items[type], err);

		if (vendor_table_is_absent(result)) {
			say("%s", err->message);
			break;
		}
		if (result < 0)
			return result;
	}
	return 0;
}

static const struct option_spec list_specs[] = {
	FORMAT_OPTION(offsetof(struct event_list, format)),
	{ "output", 'o', "FILE", option_text, offsetof(struct event_list, output),
	  "write there instead of to standard output" },
	{ "cpu-id", 0, "ID", option_text, offsetof(struct event_list, cpu_id),
	  "list the tables of that processor, in perf's spelling:\n"
	  "GenuineIntel-6-8F-8, AuthenticAMD-25-11-1, or an Arm MIDR" },
	{ 0 }
};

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
	if ((list.cpu_id ? examine_other_processor(&list, err) : examine_this_machine(&list, err)) <
	    0)
		return error_result(err);
	add_columns(&list);
	if (list_rows(&list, err) < 0)
		return error_result(err);
	list.searches_descriptions = !list.table.cells.count;
	if (list.searches_descriptions && list_rows(&list, err) < 0)
		return error_result(err);
	if (!list.table.cells.count && list.patterns[0])
		say("nothing here matches '%s'", list.patterns[0]);
	if (destination_open(&destination, list.output, true, err) < 0)
		return error_result(err);
	table_write(&list.table, list.format, &destination.terminal);
	for (size_t i = 0; list.format == FORMAT_TABLE && i < list.paragraphs.count; i++)
		text_paragraph(&destination.terminal, "%s", list.paragraphs.items[i]);
	return destination_close(&destination, err);
}

const struct command list_command = {
	.name = "list",
	.summary = "List the events and metrics that work on this machine",
	.operands = "[PATTERN...]",
	.details =
		"A pattern is a part of a name, a glob, a group of metrics, or a kind: hardware, cache,\n"
		"software, sysfs, vendor, libpfm, uncore, tracepoint or metric. If nothing matches, the\n"
		"descriptions are searched. A vendor's event or metric that is named in full is described.\n"
		"-e also takes raw events, as r01c2 or cpu/event=0xc2,umask=1/.",
	.example = "pmccollect list branch",
	.run = run_list,
};
