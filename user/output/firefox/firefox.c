// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/firefox/firefox.h"

#include "output/firefox/tables.h"
#include "util/alloc.h"
#include "util/scope.h"

/*
 * The profiler upgrades any older version as it loads. This is the first in which threads share
 * their stacks, and a counter says how it is drawn.
 */
#define PROCESSED_VERSION 62
#define GECKO_VERSION 32

#define MAX_STACK_NODES 10000000
#define PHASE_INSTANT 0
#define PHASE_INTERVAL 1

static const struct {
	const char *type;
	enum firefox_category category;
	bool is_in_overview; /* above its thread's graph */
} marker_kinds[MARKER_KIND_COUNT] = {
	[MARKER_REGION] = { "Region", CATEGORY_REGION, true },
	[MARKER_WAIT] = { "Wait", CATEGORY_WAIT, false },
	[MARKER_LOSS] = { "Loss", CATEGORY_LOSS, true },
};

struct firefox_writer {
	const struct firefox_tracks *tracks;
	const struct profile *profile;
	const struct catalog *catalog;
	struct json json;
	struct firefox_tables tables;
	struct map thread_indices; /* by leader: one of its threads in the file, plus one */
	struct map earlier_ids; /* by pid or tid: how many have had it */
	struct map id_suffixes; /* by leader or thread; plus one */
};

static void writer_fini(struct firefox_writer *writer)
{
	firefox_tables_fini(&writer->tables);
	map_fini(&writer->thread_indices);
	map_fini(&writer->earlier_ids);
	map_fini(&writer->id_suffixes);
}

static void write_ms(struct json *json, const char *key, uint64_t ns)
{
	char text[32];

	snprintf(text, sizeof(text), "%llu.%06llu", ns / NS_PER_MS, ns % NS_PER_MS);
	json_verbatim(json, key, text);
}

/* An exec, a later run or a reuse gives an id to a second track. Ids must differ, so it is "7.1". */
static void write_id(struct firefox_writer *writer, bool of_process, uint32_t thread)
{
	const struct thread *entry = &writer->catalog->threads.items[thread];
	int32_t id = of_process && entry->pid != PID_UNKNOWN ? entry->pid : entry->tid;
	uint32_t uses = map_get(&writer->id_suffixes, pair_key(of_process, thread));
	char text[32];

	if (!uses) {
		uses = map_get(&writer->earlier_ids, pair_key(of_process, id)) + 1;
		map_set(&writer->earlier_ids, pair_key(of_process, id), uses);
		map_set(&writer->id_suffixes, pair_key(of_process, thread), uses);
	}
	snprintf(text, sizeof(text), uses > 1 ? "%d.%u" : "%d", id, uses - 1);
	(of_process || uses > 1 ? json_string : json_verbatim)(&writer->json,
							       of_process ? "pid" : "tid", text);
}

static void write_samples(struct firefox_writer *writer, const struct firefox_thread *thread)
{
	const struct firefox_sample *samples = thread->samples.items;
	int counter = writer->tracks->weighed_by;
	bool is_time = counter >= 0 && writer->catalog->counters.items[counter].nanoseconds;
	size_t count = thread->samples.count;
	struct json *json = &writer->json;

	json_begin_object(json, "samples");
	json_u64(json, "length", count);
	firefox_column(json, "time", i, count, write_ms(json, NULL, samples[i].time_ns));
	firefox_column(
		json, "stack", i, count,
		json_u64(json, NULL, firefox_stack_index(&writer->tables, samples[i].stack)));
	if (writer->tracks->knows_on_cpu)
		firefox_column(json, "threadCPUDelta", i, count,
			       json_u64(json, NULL, samples[i].on_cpu_ns));
	json_string(json, "weightType", is_time ? "tracing-ms" : "samples");
	if (counter == MEASURE_SAMPLES)
		json_null(json, "weight");
	else
		firefox_column(json, "weight", i, count,
			       (is_time ? write_ms : json_u64)(json, NULL, samples[i].weight));
	json_end_object(json);
}

static void write_marker_data(struct firefox_writer *writer, const struct firefox_marker *marker)
{
	struct json *json = &writer->json;

	json_begin_object(json, NULL);
	json_string(json, "type", marker_kinds[marker->kind].type);
	if (marker->stack) {
		json_begin_object(json, "cause");
		write_ms(json, "time", marker->start_ns);
		json_u64(json, "stack", firefox_stack_index(&writer->tables, marker->stack));
		json_end_object(json);
	}
	json_end_object(json);
}

static void write_markers(struct firefox_writer *writer, const struct firefox_thread *thread)
{
	const struct firefox_marker *markers = thread->markers.items;
	size_t count = thread->markers.count;
	struct json *json = &writer->json;

	json_begin_object(json, "markers");
	json_u64(json, "length", count);
	firefox_column(
		json, "name", i, count,
		json_u64(json, NULL, firefox_string_index(&writer->tables, markers[i].name)));
	firefox_column(json, "startTime", i, count, write_ms(json, NULL, markers[i].start_ns));
	firefox_column(json, "endTime", i, count, write_ms(json, NULL, markers[i].end_ns));
	firefox_column(json, "phase", i, count,
		       json_u64(json, NULL,
				markers[i].kind == MARKER_LOSS ? PHASE_INSTANT : PHASE_INTERVAL));
	firefox_column(json, "category", i, count,
		       json_u64(json, NULL, marker_kinds[markers[i].kind].category));
	firefox_column(json, "data", i, count, write_marker_data(writer, &markers[i]));
	json_end_object(json);
}

static void write_thread(struct firefox_writer *writer, size_t index)
{
	const struct firefox_thread *thread = &writer->tracks->threads.items[index];
	uint32_t leader = writer->catalog->threads.items[thread->thread].leader;
	struct json *json = &writer->json;

	if (thread->thread == leader || !map_get(&writer->thread_indices, leader))
		map_set(&writer->thread_indices, leader, index + 1);
	json_begin_object(json, NULL);
	firefox_text(json, "name", thread_comm(writer->catalog, thread->thread) ?: NAME_UNKNOWN);
	firefox_text(json, "processName", thread_comm(writer->catalog, leader) ?: NAME_UNKNOWN);
	json_string(json, "processType", "default");
	json_bool(json, "isMainThread", thread->thread == leader);
	write_id(writer, true, leader);
	write_id(writer, false, thread->thread);
	json_u64(json, "processStartupTime", 0);
	json_null(json, "processShutdownTime");
	json_u64(json, "registerTime", 0);
	json_null(json, "unregisterTime");
	json_verbatim(json, "pausedRanges", "[]");
	json_bool(json, "showMarkersInTimeline", true);
	write_samples(writer, thread);
	write_markers(writer, thread);
	json_end_object(json);
}

/* Its name, with what is to be known of its values; to be freed. NULL if it is invalid. */
static char *counter_label(const struct firefox_writer *writer,
			   const struct firefox_counter *counter)
{
	const struct catalog *catalog = writer->catalog;
	struct ledger ledger;

	if (counter->is_meter) {
		const struct meter *meter = &catalog->meters.items[counter->index];

		return meter->invalid ? NULL :
					alloc_printf("%s (%s%swhole machine)", meter->name,
						     meter->unit, *meter->unit ? ", " : "");
	}
	ledger = profile_ledger(writer->profile, counter->index);
	if (ledger.invalid)
		return NULL;
	return alloc_printf("%s%s%s", catalog_counter_name(catalog, counter->index),
			    !ledger.known || catalog->gaps & GAP_READINGS ? " (from samples)" : "",
			    ledger_is_short(&ledger) ? " (lower bound)" : "");
}

/* The process that a counter is drawn beside. For a meter it is the first, if there is any. */
static uint32_t leader_of(const struct firefox_writer *writer,
			  const struct firefox_counter *counter)
{
	const struct firefox_tracks *tracks = writer->tracks;

	if (!counter->is_meter || !tracks->threads.count)
		return counter->leader;
	return writer->catalog->threads.items[tracks->threads.items[0].thread].leader;
}

static void write_counter(struct firefox_writer *writer, const struct firefox_counter *counter)
{
	uint32_t leader = leader_of(writer, counter);
	uint32_t thread = map_get(&writer->thread_indices, leader);
	auto_free char *label = counter_label(writer, counter);
	const struct firefox_step *steps = counter->steps.items;
	struct json *json = &writer->json;

	if (!thread || !label)
		return;
	json_begin_object(json, NULL);
	firefox_text(json, "name", label);
	firefox_text(json, "description", label);
	json_string(json, "category", "Counters");
	write_id(writer, true, leader);
	json_u64(json, "mainThreadIndex", thread - 1);
	json_begin_object(json, "display");
	firefox_text(json, "label", label);
	json_string(json, "graphType", "line-rate");
	json_string(json, "unit", "");
	json_string(json, "color", counter->is_meter ? "grey" : "blue");
	json_null(json, "markerSchemaLocation");
	json_u64(json, "sortWeight", counter->index);
	json_end_object(json);
	json_begin_object(json, "samples");
	json_u64(json, "length", counter->steps.count);
	firefox_column(json, "time", i, counter->steps.count,
		       write_ms(json, NULL, steps[i].end_ns));
	firefox_column(json, "count", i, counter->steps.count,
		       json_real(json, NULL, steps[i].count));
	json_end_object(json);
	json_end_object(json);
}

static int compare_gaps(const void *left, const void *right)
{
	return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The median time between two samples of a thread. It is the width that a sample is drawn with. */
static uint64_t usual_interval_ns(const struct firefox_tracks *tracks)
{
	auto_vec u64_vec gaps = { 0 };

	vec_for_each(thread, &tracks->threads) {
		const struct firefox_sample *samples = thread->samples.items;

		for (size_t i = 1; i < thread->samples.count; i += 1 + i / 64)
			vec_push(&gaps, samples[i].time_ns - samples[i - 1].time_ns);
	}
	vec_sort(&gaps, compare_gaps);
	return gaps.count ? MAX(gaps.items[gaps.count / 2], NS_PER_US) : NS_PER_MS;
}

static void write_categories(struct json *json)
{
	static const char *const categories[CATEGORY_COUNT][2] = {
		[CATEGORY_OTHER] = { "Other", "grey" },
		[CATEGORY_USER] = { "User", "yellow" },
		[CATEGORY_KERNEL] = { "Kernel", "orange" },
		[CATEGORY_GENERATED] = { "JIT", "green" },
		[CATEGORY_REGION] = { "Regions", "purple" },
		[CATEGORY_WAIT] = { "Waits", "lightblue" },
		[CATEGORY_LOSS] = { "Losses", "red" },
	};

	json_begin_array(json, "categories");
	for (size_t i = 0; i < CATEGORY_COUNT; i++) {
		json_begin_object(json, NULL);
		json_string(json, "name", categories[i][0]);
		json_string(json, "color", categories[i][1]);
		json_verbatim(json, "subcategories", "[\"Other\"]");
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_marker_schema(enum marker_kind kind, struct json *json)
{
	json_begin_object(json, NULL);
	json_string(json, "name", marker_kinds[kind].type);
	json_begin_array(json, "display");
	json_string(json, NULL, "marker-chart");
	json_string(json, NULL, "marker-table");
	if (marker_kinds[kind].is_in_overview)
		json_string(json, NULL, "timeline-overview");
	json_end_array(json);
	json_verbatim(json, "fields", "[]");
	json_end_object(json);
}

static void write_note(struct json *json, const char *label, const char *text)
{
	json_begin_object(json, NULL);
	firefox_text(json, "label", label);
	json_string(json, "format", "string");
	firefox_text(json, "value", text);
	json_end_object(json);
}

/* They are shown under "Profile Info". */
static void write_notes(struct firefox_writer *writer, const warning_vec *cautions)
{
	auto_free char *selection = filter_describe(writer->profile->filter);
	int counter = writer->tracks->weighed_by;
	struct json *json = &writer->json;

	json_begin_array(json, "extra");
	json_begin_object(json, NULL);
	json_string(json, "label", "pmccollect");
	json_begin_array(json, "entries");
	vec_for_each(caution, cautions)
		write_note(json, "Warning", *caution);
	if (counter != MEASURE_SAMPLES)
		write_note(json, "Weights", catalog_counter_name(writer->catalog, counter));
	if (selection)
		write_note(json, "Selection", selection);
	vec_for_each(fact, &writer->catalog->facts.all)
		write_note(json, fact->key, fact->value);
	json_end_array(json);
	json_end_object(json);
	json_end_array(json);
}

static void write_meta(struct firefox_writer *writer, const warning_vec *cautions)
{
	const char *command = facts_subject(&writer->catalog->facts);
	int counter = writer->tracks->weighed_by;
	/* The title is the one thing that is always in sight. */
	auto_free char *title = alloc_printf(
		"%.200s%s%s%s", command && *command ? command : writer->catalog->format,
		counter < 0 ? "" : ", by ",
		counter < 0 ? "" : catalog_counter_name(writer->catalog, counter),
		cautions->count ? " (has warnings: see Profile Info)" : "");
	struct json *json = &writer->json;

	json_begin_object(json, "meta");
	json_u64(json, "version", GECKO_VERSION);
	json_u64(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	firefox_text(json, "product", title);
	json_string(json, "importedFrom", "pmccollect");
	write_ms(json, "interval", usual_interval_ns(writer->tracks));
	json_u64(json, "startTime", MAX(facts_date(&writer->catalog->facts), 0) * 1000);
	json_u64(json, "profilingStartTime", 0);
	/* The profiler leaves out a sample that is just at the end. */
	write_ms(json, "profilingEndTime", writer->tracks->end_ns + NS_PER_US);
	json_u64(json, "processType", 0);
	json_u64(json, "stackwalk", 1);
	json_bool(json, "symbolicated", true);
	json_bool(json, "symbolicationNotSupported", true);
	json_bool(json, "usesOnlyOneStackType", true);
	json_bool(json, "sourceCodeIsNotOnSearchfox", true);
	if (writer->tracks->knows_on_cpu)
		json_verbatim(
			json, "sampleUnits",
			"{\"time\": \"ms\", \"eventDelay\": \"ms\", \"threadCPUDelta\": \"ns\"}");
	write_categories(json);
	firefox_column(json, "markerSchema", kind, MARKER_KIND_COUNT,
		       write_marker_schema(kind, json));
	write_notes(writer, cautions);
	json_end_object(json);
}

static bool add_stack(struct firefox_tables *tables, uint32_t stack)
{
	return !stack || firefox_stack_index(tables, stack) < MAX_STACK_NODES;
}

static int add_stacks(struct firefox_writer *writer, struct error *err)
{
	vec_for_each(thread, &writer->tracks->threads) {
		if (vec_any(sample, &thread->samples, !add_stack(&writer->tables, sample->stack)) ||
		    vec_any(marker, &thread->markers, !add_stack(&writer->tables, marker->stack)))
			return fail(
				err, E2BIG,
				"the firefox format is past its limit of %d distinct calls; select less with --pid, --cpu or --time",
				MAX_STACK_NODES);
	}
	return 0;
}

int firefox_write(FILE *out, const struct firefox_tracks *tracks, const struct profile *profile,
		  const warning_vec *cautions, struct error *err)
{
	scoped(writer_fini) struct firefox_writer writer = {
		.tracks = tracks,
		.profile = profile,
		.catalog = profile->catalog,
		.json = { .out = out, .broken_depth = 2 },
		.tables.sources.functions = profile->functions,
	};
	struct json *json = &writer.json;

	if (add_stacks(&writer, err) < 0)
		return error_result(err);
	json_begin_object(json, NULL);
	write_meta(&writer, cautions);
	firefox_column(json, "threads", i, tracks->threads.count, write_thread(&writer, i));
	firefox_column(json, "counters", i, tracks->counters.count,
		       write_counter(&writer, &tracks->counters.items[i]));
	firefox_tables_write(&writer.tables, json);
	json_end_object(json);
	return 0;
}
