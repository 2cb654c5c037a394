// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>

#include "cmd/export_timed.h"
#include "model/counter_name.h"
#include "output/callgrind.h"
#include "output/gmon.h"
#include "output/html/page.h"
#include "output/pprof/pprof.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"
#include "util/sorted.h"

struct export_job {
	struct reader reader;
	struct reader base_reader;
	const struct export_format *format;
	const char *event;
	const char *base;
	bool no_source;
	struct flame_options flame;

	/* Set by export_read(). */
	struct profile *profile;
	struct measure measure; /* what --event and --states ask for */
	struct matching matching; /* with --base */
	warning_vec cautions; /* printed at the end */
	u64_vec run_times, on_cpu_times;
};

enum export_ability {
	TAKES_EVENT = 1,
	TAKES_THREADS = 2,
	TAKES_SPLIT = 4,
	TAKES_STATES = 8,
	HAS_LINES = 16,
	TAKES_BASE = 32,
	OPENS_ON_COUNTER = 64,
	TAKES_WAKERS = 128,
	DRAWS_STACKS = TAKES_EVENT | TAKES_THREADS | TAKES_STATES | TAKES_WAKERS
};

struct export_format {
	const char *name;
	const char *files; /* a pattern for the names of output files that imply it */
	unsigned int abilities; /* of enum export_ability */
	int (*write)(struct export_job *job, struct error *err); /* from the open, unread input */
	timed_export *write_timed; /* or this */
};

/* Fails unless -o names a folder for @what, such as "--threads split". */
static int export_need_folder(const struct export_job *job, const char *what, struct error *err)
{
	const char *folder = job->reader.options.output;

	if (!folder || !strcmp(folder, "-"))
		return fail(err, EINVAL, "%s writes several files; name their folder with -o",
			    what);
	return 0;
}

static int read_base(struct export_job *job, struct error *err)
{
	const struct profile_options options = { .stacks = true,
						 .wakers = job->flame.wakers,
						 .split = job->profile->options.split };
	struct matching *matching = &job->matching;

	*matching = (struct matching){
		.profiles = { reader_profile(&job->base_reader, &options, err), job->profile },
		.names = { reader_name(&job->base_reader), reader_name(&job->reader) },
	};
	if (!matching->profiles[SIDE_BASE] || matching_init(matching, err) < 0)
		return error_result(err);
	matching_cautions(matching, &job->cautions);
	return 0;
}

/* A viewer opens on the first counter, so that it names the same functions as a report. */
static const char *default_event(const struct export_job *job)
{
	const struct profile *profile = job->profile;

	if (job->flame.wakers && !job->flame.states)
		return OFF_CPU_COUNTER;
	if (!(job->format->abilities & OPENS_ON_COUNTER) || job->flame.states ||
	    !profile_total(profile, 0).value || profile_default_measure(profile) == MEASURE_SAMPLES)
		return "samples";
	return catalog_counter_name(profile->catalog, 0);
}

static bool has_borrowed_callers(const struct export_job *job)
{
	const struct catalog *catalog = &job->reader.catalog;

	/* These have every counter. */
	if (job->format->abilities & HAS_LINES)
		return catalog->census.events[EVENT_TALLY];
	return job->measure.counter >= 0 && !job->flame.states &&
	       counter_is_tallied(catalog, job->measure.counter);
}

/* Read the input into a profile with stacks. */
static int export_read(struct export_job *job, struct profile_options options, struct error *err)
{
	options.stacks = true;
	options.wakers = job->flame.wakers;
	options.split.threads = job->flame.threads != THREADS_MERGE;
	if (job->flame.states) {
		options.window = run_times_add_window;
		options.argument = &job->run_times;
	}
	job->profile = reader_profile(&job->reader, &options, err);
	if (!job->profile)
		return error_result(err);
	if (job->flame.wakers && (catalog_find_counter(&job->reader.catalog, OFF_CPU_COUNTER) < 0 ||
				  vec_any(run, &job->reader.catalog.runs, !run->has_wakers)))
		return fail(
			err, ENODATA,
			"%s has no wakers' stacks; record with --off-cpu, and without --no-wakeups",
			reader_name(&job->reader));
	if (!job->reader.catalog.census.events[EVENT_SAMPLE] &&
	    !job->reader.catalog.census.events[EVENT_WAIT])
		warnings_add(&job->cautions, CAUTION_NO_SAMPLES, reader_name(&job->reader));
	if (measure_find(job->profile, job->event ?: default_event(job), &job->measure, err) < 0)
		return error_result(err);
	if (job->format->abilities & (TAKES_THREADS | HAS_LINES))
		progress_line_find_names(&job->reader.progress, job->profile,
					 job->format->abilities & HAS_LINES);
	if (has_borrowed_callers(job))
		vec_push(&job->cautions, alloc_string(CAUTION_CALLERS));
	if (job->base)
		return read_base(job, err);
	profile_cautions(job->profile, &job->cautions);
	if (!job->flame.states)
		return 0;
	return measure_time(&job->measure, &job->run_times, &job->on_cpu_times, &job->measure, err);
}

/* With @all the tree has every counter, and else only the one that was asked for. */
static int build_view(struct flame_view *view, const struct export_job *job, bool all,
		      struct error *err)
{
	const char *command = facts_subject(&job->reader.catalog.facts);

	view->title = command && *command ? command : reader_name(&job->reader);
	view->selection = filter_describe(&job->reader.filter);
	view->cautions = &job->cautions;
	view->matching = job->base ? &job->matching : NULL;
	return flame_view_build(view, &job->measure, job->flame, all, err);
}

static int write_tree(const struct flame_view *view, uint32_t top, bool is_folded, const char *path,
		      struct error *err)
{
	struct destination destination;

	if (destination_open(&destination, path, false, err) < 0)
		return error_result(err);
	(is_folded ? folded_write : svg_write)(destination.terminal.file, view, top);
	return destination_close(&destination, err);
}

/* The folded and svg formats. */
static int export_tree(struct export_job *job, struct error *err)
{
	const char *suffix = job->format->name;
	bool is_folded = !strcmp(suffix, "folded");
	const char *output = job->reader.options.output;
	bool split = job->flame.threads == THREADS_SPLIT;
	scoped(flame_view_fini) struct flame_view view = { 0 };
	const struct flame *flame = &view.flame;
	/*
	 * Purity needs each sample named as it comes. In another tool's file it is unwound then too, and
	 * the two drive each other's tables out of the cache. No tree of such a file shows purity.
	 */
	struct profile_options options = { .no_purity = !job->reader.input.format->has_runs };

	job->flame.by_name = is_folded;
	if ((split && export_need_folder(job, "--threads split", err) < 0) ||
	    export_read(job, options, err) < 0 || build_view(&view, job, false, err) < 0)
		return error_result(err);
	if (!split)
		return write_tree(&view, FLAME_ROOT, is_folded, output, err);
	if (file_make_folders(output, err) < 0)
		return error_result(err);
	for (uint32_t top = flame->nodes.items[FLAME_ROOT].first_child; top;
	     top = flame->nodes.items[top].next_sibling) {
		auto_free char *path =
			alloc_printf("%s/%s.%s", output, flame_name(flame, top), suffix);

		if (write_tree(&view, top, is_folded, path, err) < 0)
			return error_result(err);
	}
	return 0;
}

/* Whoever sends the page should know which files go with it. A line has those of one folder. */
static void say_embedded(struct html_embedded *embedded)
{
	auto_free char *list = alloc_string("");
	const char *last = "";

	if (!embedded->lines)
		return;
	vec_sort(&embedded->paths, compare_texts);
	vec_for_each(path, &embedded->paths) {
		auto_free char *before = list;
		size_t folder = file_base_name(*path) - *path;
		bool is_beside = (size_t)(file_base_name(last) - last) == folder &&
				 !strncmp(last, *path, folder);

		list = alloc_printf("%s%s%s", before, is_beside ? ", " : "\n",
				    is_beside ? *path + folder : *path);
		last = *path;
	}
	say("the report holds %s line%s of source text from %zu file%s; --no-source leaves that out%s",
	    text_count(embedded->lines).text, plural(embedded->lines), embedded->paths.count,
	    plural(embedded->paths.count), list);
}

static int export_html(struct export_job *job, struct error *err)
{
	scoped(flame_view_fini) struct flame_view view = { 0 };
	scoped(html_report_fini) struct html_report report;
	struct reader *reader = &job->reader;
	struct destination destination;

	html_report_init(&report, &reader->functions, &reader->filter, &job->flame, !job->base);
	report.source = job->no_source ? NULL : &reader->options.lookup;
	reader->keeps_warnings = true;
	if (export_read(job, (struct profile_options){ .observer = report.sink }, err) < 0 ||
	    build_view(&view, job, true, err) < 0 ||
	    destination_open(&destination, reader->options.output, false, err) < 0 ||
	    destination_end(&destination,
			    html_write(destination.terminal.file, &report, &view, err), err) < 0)
		return error_result(err);
	say_embedded(&report.embedded);
	return 0;
}

static int export_pprof(struct export_job *job, struct error *err)
{
	const char *output = job->reader.options.output;
	struct destination destination;

	if ((!output || !strcmp(output, "-")) && isatty(STDOUT_FILENO))
		return fail(err, EINVAL, "a pprof profile is not text; name a file with -o");
	if (export_read(job, (struct profile_options){ .cpus = true }, err) < 0 ||
	    destination_open(&destination, output, false, err) < 0)
		return error_result(err);
	pprof_write(destination.terminal.file, &job->measure, &job->cautions);
	return destination_close(&destination, err);
}

static int write_gmon_file(const struct export_job *job, const struct gmon *gmon,
			   const struct gmon_file *file, struct error *err)
{
	const struct catalog *catalog = &job->reader.catalog;
	const struct binary *binary = &catalog->code.binaries.items[file->binary];
	struct destination destination;
	auto_free char *path = alloc_printf("%s/gmon.%s.out", job->reader.options.output, file->id);

	if (destination_open(&destination, path, false, err) < 0)
		return error_result(err);
	gmon_write(destination.terminal.file, gmon, file);
	if (destination_close(&destination, err) < 0)
		return error_result(err);
	say("%s has %s %s in %s", path, text_count(file->total).text, job->measure.name,
	    catalog_text(catalog, binary->path));
	return 0;
}

static int export_gmon(struct export_job *job, struct error *err)
{
	scoped(gmon_fini) struct gmon gmon = { 0 };

	if (export_need_folder(job, "the gmon format", err) < 0 ||
	    export_read(job, (struct profile_options){ 0 }, err) < 0 ||
	    gmon_init(&gmon, &job->measure, err) < 0 ||
	    file_make_folders(job->reader.options.output, err) < 0)
		return error_result(err);
	vec_for_each(file, &gmon.files) {
		if (write_gmon_file(job, &gmon, file, err) < 0)
			return error_result(err);
	}
	if (gmon.unplaced)
		say("%s %s are at no address in a binary, and so in no file",
		    text_count(gmon.unplaced).text, job->measure.name);
	return 0;
}

static int export_callgrind(struct export_job *job, struct error *err)
{
	scoped(line_graph_fini) struct line_graph graph = { 0 };
	struct destination destination;

	if (export_read(job, (struct profile_options){ .folds_threads = true }, err) < 0 ||
	    line_graph_init(&graph, &job->measure, err) < 0 ||
	    destination_open(&destination, job->reader.options.output, false, err) < 0)
		return error_result(err);
	callgrind_write(destination.terminal.file, &graph, &job->cautions);
	say(CALLGRIND_CALL_COUNTS);
	return destination_close(&destination, err);
}

/* The first one whose pattern fits a file's name is chosen. */
static const struct export_format formats[] = {
	{ "folded", "*.folded", DRAWS_STACKS | TAKES_SPLIT, .write = export_tree },
	{ "svg", "*.svg", DRAWS_STACKS | TAKES_SPLIT | TAKES_BASE | OPENS_ON_COUNTER,
	  .write = export_tree },
	{ "html", "*.htm?(l)", DRAWS_STACKS | TAKES_BASE | OPENS_ON_COUNTER, .write = export_html },
	{ "pprof", "*.@(pprof|gz)", TAKES_EVENT | HAS_LINES, .write = export_pprof },
	{ "firefox", "*.firefox?(.json)", TAKES_EVENT, .write_timed = export_firefox },
	{ "trace", "*.json", 0, .write_timed = export_trace },
	{ "callgrind", "@(*.callgrind|callgrind.out*)", TAKES_EVENT | HAS_LINES | OPENS_ON_COUNTER,
	  .write = export_callgrind },
	{ "script", "*.@(script|perf)", TAKES_EVENT, .write_timed = export_script },
	{ "gmon", NULL, TAKES_EVENT, .write = export_gmon },
};

static int set_format(void *field, const char *value, struct error *err)
{
	const char *names[ARRAY_SIZE(formats)];
	int index;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		names[i] = formats[i].name;
	index = option_choose(value, "format", names, ARRAY_SIZE(names), err);
	if (index >= 0)
		*(const struct export_format **)field = &formats[index];
	return MIN(index, 0);
}

static int set_threads(void *field, const char *value, struct error *err)
{
	static const char *const names[] = {
		[THREADS_MERGE] = "merge", [THREADS_LABEL] = "label", [THREADS_SPLIT] = "split"
	};

	return *(int *)field = option_choose(value, "mode", names, ARRAY_SIZE(names), err);
}

#define AT(field) offsetof(struct export_job, field)

static const struct option_spec export_specs[] = {
	{ "format", 0, "FORMAT", set_format, AT(format),
	  "folded, svg, html, pprof, firefox, trace, callgrind, script or gmon\n(default: by the suffix of -o, else folded)" },
	{ "event", 'e', "EVENT", option_text, AT(event),
	  "weigh stacks by this counter, or by samples\n(default: the first counter for svg, html and callgrind,\nwhat caused the sample for script, else samples)" },
	{ "threads", 0, "MODE", set_threads, AT(flame.threads),
	  "merge them (the default), label stacks by thread,\nor split them into files in the folder -o" },
	{ "states", 0, NULL, option_true, AT(flame.states),
	  "time on and off the CPU, under separate roots" },
	{ "wakers", 0, NULL, option_true, AT(flame.wakers),
	  "weigh by off-cpu, and continue each wait's stack with its waker's" },
	{ "no-source", 0, NULL, option_true, AT(no_source), "html: leave out the source text" },
	{ "base", 0, "FILE", option_text, AT(base),
	  "svg, html: colour by the change since this recording" },
	{ 0 }
};

static const struct export_format *format_by_suffix(const char *path)
{
	for (size_t i = 0; path && i < ARRAY_SIZE(formats); i++) {
		if (formats[i].files &&
		    !fnmatch(formats[i].files, file_base_name(path), FNM_EXTMATCH | FNM_CASEFOLD))
			return &formats[i];
	}
	return &formats[0];
}

static int check_abilities(const struct export_job *job, struct error *err)
{
	const struct {
		bool used;
		enum export_ability ability;
		const char *option;
	} uses[] = {
		{ job->event, TAKES_EVENT, "--event" },
		{ job->flame.threads == THREADS_LABEL, TAKES_THREADS, "--threads label" },
		{ job->flame.threads == THREADS_SPLIT, TAKES_SPLIT, "--threads split" },
		{ job->flame.states, TAKES_STATES, "--states" },
		{ job->flame.wakers, TAKES_WAKERS, "--wakers" },
		{ job->base, TAKES_BASE, "--base" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(uses); i++) {
		if (uses[i].used && !(job->format->abilities & uses[i].ability))
			return fail(
				err, EINVAL,
				"the %s format does not take %s; leave it out, or use --format svg",
				job->format->name, uses[i].option);
	}
	if (job->base && (job->flame.threads == THREADS_SPLIT || job->flame.states))
		return fail(
			err, EINVAL,
			"--base goes with neither --states nor --threads split; try --event off-cpu or --threads label");
	return 0;
}

static void export_fini(struct export_job *job)
{
	matching_fini(&job->matching);
	profile_free(job->matching.profiles[SIDE_BASE]);
	reader_close(&job->base_reader);
	profile_free(job->profile);
	warnings_fini(&job->cautions);
	vec_fini(&job->run_times);
	vec_fini(&job->on_cpu_times);
	reader_close(&job->reader);
}

static int run_export(const struct command *command, int argc, char **argv, struct error *err)
{
	scoped(export_fini) struct export_job job = { 0 };
	const struct option_group groups[] = { { "Export", export_specs, &job },
					       READER_OPTION_GROUPS(&job.reader.options) };

	if (options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err) < 0)
		return error_result(err);
	if (!job.format)
		job.format = format_by_suffix(job.reader.options.output);
	if (job.base)
		reader_options_copy(&job.reader.options, job.base, &job.base_reader.options);
	alloc_prefer_huge_pages();
	if (check_abilities(&job, err) < 0 || reader_open(&job.reader, err) < 0 ||
	    (job.base && reader_open(&job.base_reader, err) < 0) ||
	    (job.format->write ?
		     job.format->write(&job, err) :
		     job.format->write_timed(&job.reader, job.event, &job.cautions, err)) < 0)
		return error_result(err);
	say_cautions(&job.cautions);
	return 0;
}

const struct command export_command = {
	.name = "export",
	.summary = "Write a flame graph, an HTML report, or input for another tool",
	.example = "pmccollect export -o report.html\n"
		   "pmccollect export --format folded --event cycles | flamegraph.pl >cycles.svg",
	.run = run_export,
};
