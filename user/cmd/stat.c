// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <signal.h>

#include "analyse/ledger/tagger.h"
#include "analyse/views/cautions.h"
#include "cmd/destination.h"
#include "cmd/reader_options.h"
#include "cmd/record_options.h"
#include "output/stat.h"
#include "store/writer.h"
#include "util/alloc.h"
#include "util/scope.h"

struct stat_options {
	struct capture_options capture;
	struct grouping grouping;
	struct filter_options selection;
	text_vec metrics;
	enum table_format format;
	const char *output;
	const char *save;
	bool append;
};

#define FIELD(name) offsetof(struct stat_options, name)

static int option_interval(void *field, const char *value, struct error *err)
{
	if (option_milliseconds(field, value, err) < 0)
		return error_result(err);
	return *(uint64_t *)field >= NS_PER_MS ? 0 : fail(err, EINVAL, "give at least 1 ms");
}

static int option_csv(void *field, const char *value maybe_unused, struct error *err)
{
	return option_format(field, "csv", err);
}

static int option_json(void *field, const char *value maybe_unused, struct error *err)
{
	return option_format(field, "json", err);
}

static const struct option_spec counting_specs[] = {
	{ "metric", 0, "NAME=EXPR", option_texts, FIELD(metrics),
	  "add a value, such as cpi=cycles/instructions; repeatable" },
	{ 0 }
};

static const struct option_spec output_specs[] = {
	{ "by", 0, "KEY[,KEY...]", option_grouping, FIELD(grouping),
	  "also show rows by thread, process, cpu, domain, region or context" },
	{ "subtract-overhead", 0, NULL, option_true, FIELD(selection.subtracts_overhead),
	  "leave out what the readings of --contexts counted themselves" },
	{ "interval-print", 'I', "MS", option_interval, FIELD(capture.interval_ns),
	  "also show the counts of each interval" },
	FORMAT_OPTION(FIELD(format)),
	{ "output", 'o', "FILE", option_text, FIELD(output),
	  "write there, away from the command's own output" },
	{ "save", 0, "FILE", option_text, FIELD(save), "keep the counts as a recording, for diff" },
	{ "append", 0, NULL, option_true, FIELD(append), "add the runs to that recording" },
	{ "field-separator", 'x', "SEPARATOR", option_csv, FIELD(format), NULL },
	{ "json-output", 'j', NULL, option_json, FIELD(format), NULL },
	{ 0 }
};

static int check_options(struct stat_options *options, struct error *err)
{
	bool to_file = options->output && strcmp(options->output, "-") != 0;

	if (grouping_needs_samples(&options->grouping))
		return fail(
			err, EINVAL,
			"--by: only samples tell where in the code a count is; use record and report");
	options->capture.contexts |= grouping_has(&options->grouping, KEY_CONTEXT);
	if (options->capture.contexts && !options->grouping.key_count)
		grouping_add(&options->grouping, KEY_CONTEXT);
	options->capture.totals_only = !options->grouping.key_count && !options->save;
	if (options->selection.subtracts_overhead &&
	    (!options->capture.contexts || options->capture.slice_ns))
		return fail(err, EINVAL,
			    "--subtract-overhead goes with --contexts, and not with --rotate");
	if (options->append && !options->save)
		return fail(err, EINVAL, "--append adds to a recording: name it with --save");
	if (options->save && !strcmp(options->save, to_file ? options->output : "-"))
		return fail(err, EINVAL,
			    "--save and the output need a file each: name one with -o");
	if (options->save && !strcmp(options->save, "-"))
		options->capture.stdout_fd = STDERR_FILENO;
	return to_file ? destination_check(options->output, err) : 0;
}

static int stat_options_parse(struct stat_options *options, const struct command *command, int argc,
			      char **argv, struct error *err)
{
	const struct option_group groups[] = {
		{ "Counting", capture_event_specs, &options->capture },
		{ NULL, capture_counting_specs, &options->capture },
		{ NULL, counting_specs, options },
		CAPTURE_OPTION_GROUPS(&options->capture),
		{ "Output", output_specs, options },
	};
	int first;

	options->capture = CAPTURE_DEFAULTS;
	options->capture.counts_only = true;
	first = options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err);
	if (first < 0)
		return first;
	options->capture.argv = first < argc ? argv + first : NULL;
	return check_options(options, err);
}

struct counting {
	struct sink observer; /* sees each event after the accounting has */
	struct stat_options options;
	struct catalog catalog;
	struct capture *capture;
	struct capture_result result;
	size_t passes;

	struct filter filter;
	struct functions functions;
	struct tagger tagger;
	struct profile *profile;
	metric_vec metrics;
	struct intervals intervals;
	u64_vec busy_ns; /* by run: the target's time on CPUs */

	struct writer *writer;
	uint64_t flush_due_ns;
	struct destination destination; /* opened when there is something to write */
	struct error output_error; /* held back so that --save is finished; a code of 0 for none */
};

static void counting_fini(struct counting *counting)
{
	destination_abandon(&counting->destination);
	writer_free(counting->writer);
	vec_fini(&counting->busy_ns);
	intervals_fini(&counting->intervals);
	metrics_fini(&counting->metrics);
	profile_free(counting->profile);
	tagger_fini(&counting->tagger);
	functions_fini(&counting->functions);
	filter_fini(&counting->filter);
	capture_free(counting->capture);
	catalog_fini(&counting->catalog);
	capture_options_fini(&counting->options.capture);
	vec_fini(&counting->options.metrics);
}

static bool is_hybrid(const struct catalog *catalog)
{
	return vec_any(cpu, &catalog->cpus, cpu->core_type);
}

static int open_output(struct counting *counting, struct error *err)
{
	if (counting->destination.terminal.file)
		return 0;
	return destination_open_stoppable(&counting->destination, counting->options.output, err);
}

static void take_window(void *argument, const struct window *window)
{
	struct counting *counting = argument;

	if (window->role != ROLE_TARGET && !window->lost)
		return;
	if (!window->lost)
		*vec_last(&counting->busy_ns) += window->end_ns - window->start_ns;
	if (counting->options.capture.interval_ns)
		intervals_add(&counting->intervals, window);
}

/* JSON is one document, so there the intervals wait for the end. */
static int write_interval(struct counting *counting, uint64_t time_ns, struct error *err)
{
	const struct terminal *terminal = &counting->destination.terminal;
	struct interval_view view = { &counting->intervals, counting->profile, &counting->metrics,
				      counting->options.capture.runs > 1 || counting->passes > 1 };
	bool continues = terminal->file;

	intervals_close(&counting->intervals, time_ns);
	if (counting->options.format == FORMAT_JSON)
		return 0;
	if (open_output(counting, err) < 0)
		return error_result(err);
	/* Names make each interval's columns differ in width. */
	continues &=
		counting->options.format == FORMAT_CSV || !counting->options.grouping.key_count;
	intervals_write_table(&view, continues, counting->options.format, terminal);
	intervals_forget(&counting->intervals);
	return destination_publish(&counting->destination, err);
}

/* With --save, the runs go on without their output. One that has no end of its own ends here. */
static int end_interval(struct counting *counting, uint64_t time_ns, struct error *err)
{
	const struct capture_options *capture = &counting->options.capture;

	if (counting->output_error.code || write_interval(counting, time_ns, err) == 0)
		return 0;
	if (!counting->writer)
		return error_result(err);
	counting->output_error = *err;
	if (!capture->argv && !capture->duration_ns)
		kill(getpid(), SIGTERM);
	return 0;
}

static int observe(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct counting *counting = container_of(sink, struct counting, observer);

	if (events->type == EVENT_INTERVAL)
		return end_interval(counting, events->time_ns, err);
	if (events->type == EVENT_RUN_BEGIN)
		vec_push(&counting->busy_ns, 0);
	if (counting->writer && sink_take(writer_sink(counting->writer), events, count, err) < 0)
		return error_result(err);
	if (events->type == EVENT_RUN_END && counting->options.capture.interval_ns)
		return end_interval(counting, events->time_ns, err);
	return 0;
}

static int tick(void *argument, const struct progress *progress, struct error *err)
{
	struct counting *counting = argument;

	if (!counting->writer)
		return 0;
	return flush_when_due(counting->writer, progress, &counting->flush_due_ns, err);
}

static int prepare(struct counting *counting, struct error *err)
{
	const struct stat_options *options = &counting->options;
	struct catalog *catalog = &counting->catalog;
	struct profile_options profiling = grouping_profile_options(&options->grouping);

	counting->capture = capture_new(&options->capture, catalog, err);
	if (!counting->capture ||
	    grouping_check_gaps(&options->grouping, catalog, false, err) < 0 ||
	    metrics_init(&counting->metrics, catalog, &options->metrics, err) < 0 ||
	    spread_events(counting->capture, &counting->metrics, err) < 0)
		return error_result(err);
	counting->passes = capture_plan_of(counting->capture)->passes.count;
	if (options->save) {
		counting->writer = writer_new(options->save, options->append, catalog, NULL, err);
		if (!counting->writer)
			return error_result(err);
	}
	filter_init(&counting->filter, &options->selection, catalog);
	functions_init(&counting->functions, catalog, NULL);
	intervals_init(&counting->intervals, &options->grouping, &counting->functions);
	profiling.cpus |= is_hybrid(catalog);
	profiling.observer = &counting->observer;
	profiling.window = take_window;
	profiling.argument = counting;
	counting->profile = profile_new(&counting->functions, &counting->filter, &profiling);
	tagger_init(&counting->tagger, catalog, &counting->filter, &counting->profile->sink);
	return 0;
}

static double cpus_used(const struct counting *counting)
{
	bool all_failed = all_runs_failed(&counting->catalog);
	double busy_ns = 0, elapsed_ns = 0;

	for (size_t run = 0; run < counting->catalog.runs.count; run++) {
		if (counting->catalog.runs.items[run].failed && !all_failed)
			continue;
		busy_ns += (double)(counting->catalog.runs.items[run].has_busy_ns ?
					    counting->catalog.runs.items[run].busy_ns :
					    counting->busy_ns.items[run]);
		elapsed_ns += (double)counting->catalog.runs.items[run].elapsed_ns;
	}
	return elapsed_ns > 0 ? busy_ns / elapsed_ns : NAN;
}

static void write_view(const struct counting *counting, const struct stat_view *view)
{
	const struct terminal *terminal = &counting->destination.terminal;
	enum table_format format = counting->options.format;

	if (format == FORMAT_TABLE && view->intervals)
		putc('\n', terminal->file);
	if (format == FORMAT_JSON)
		stat_write_json(view, terminal->file);
	else if (format == FORMAT_TABLE || !view->intervals)
		stat_write_table(view, format, terminal);
}

static int write_results(struct counting *counting, struct error *err)
{
	const struct grouping *grouping = &counting->options.grouping;
	scoped(warnings_fini) warning_vec cautions = { 0 };
	scoped(series_fini) series_vec series = { 0 };
	scoped(rows_fini) struct rows rows = { 0 };
	scoped(rows_fini) struct rows core_rows = { 0 };
	struct stat_view view = { .report = { &rows, &counting->metrics, .cautions = &cautions },
				  .series = &series,
				  .cpus_used = cpus_used(counting),
				  .passes = counting->passes > 1 ? counting->passes : 0 };
	struct report core_types = { &core_rows, &counting->metrics, .cautions = &cautions };

	if (open_output(counting, err) < 0 ||
	    rows_init(&rows, counting->profile, grouping, err) < 0)
		return error_result(err);
	profile_cautions(counting->profile, &cautions);
	if (counting->catalog.meters.count && grouping->key_count &&
	    counting->options.format == FORMAT_CSV)
		warnings_add(
			&cautions,
			"the rows of --by have no uncore or energy events, which are the whole machine's; use --format json");
	series_init(&series, &rows);
	view.report.shown = grouping->key_count ? rows.all.count : 0;
	view.intervals = counting->options.capture.interval_ns ? &counting->intervals : NULL;
	if (is_hybrid(&counting->catalog) && !grouping_has(grouping, KEY_CORE_TYPE)) {
		if (rows_init(&core_rows, counting->profile,
			      &(struct grouping){ { KEY_CORE_TYPE }, .key_count = 1 }, err) < 0)
			return error_result(err);
		core_types.shown = core_rows.all.count;
		view.core_types = &core_types;
	}
	write_view(counting, &view);
	if (destination_close(&counting->destination, err) < 0)
		return error_result(err);
	say_cautions(&cautions);
	return 0;
}

static int run_stat(const struct command *command, int argc, char **argv, struct error *err)
{
	scoped(counting_fini) struct counting counting = { .observer.take = observe };
	struct capture_client client = { &counting.tagger.sink, tick, say_note,
					 .argument = &counting };
	int outcome;

	catalog_init(&counting.catalog);
	if (stat_options_parse(&counting.options, command, argc, argv, err) < 0 ||
	    prepare(&counting, err) < 0)
		return error_result(err);
	outcome = capture_run(counting.capture, &client,
			      counting.writer ? writer_earlier_runs(counting.writer) : 0,
			      &counting.result, err);
	say_warnings(&counting.catalog);
	if (outcome >= 0)
		say_plan_notes(counting.capture);
	if (counting.writer)
		outcome = finish_recording(counting.writer, outcome, err);
	if (counting.output_error.code && outcome >= 0) {
		*err = counting.output_error;
		outcome = fail_within(err, "%s is written, but the output is cut short",
				      counting.options.save);
	}
	/* A failure between runs leaves those that were made. */
	if (counting.result.whole && counting.catalog.runs.count && !counting.output_error.code &&
	    write_results(&counting, err) < 0)
		outcome = error_result(err);
	return status_after_capture(outcome, &counting.result, err);
}

const struct command stat_command = {
	.name = "stat",
	.summary = "Count without sampling: totals, and their spread over runs",
	.operands = "[-- COMMAND [ARG...]]",
	.details =
		"The default is cycles,instructions,cpu-clock,page-faults, less what the machine lacks.\n"
		"With -a, -p or -G, a command only sets the duration.",
	.example = "pmccollect stat -r 10 --warmup 1 -e cycles,instructions:u -- ./bench\n"
		   "pmccollect stat -a --by domain -I 1000",
	.runs_workload = true,
	.run = run_stat,
};
