// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <malloc.h>
#include <sys/stat.h>

#include "analyse/recent/slices.h"
#include "cmd/browser_input.h"
#include "cmd/collector.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/scope.h"
#include "workload/launch.h"

#define DEFAULT_NAME "top.data"
#define SHORTEST_DELAY_NS (10 * NS_PER_MS)
#define LONGEST_DELAY_NS (60 * NS_PER_SECOND)

struct top_job {
	struct browser_input common; /* its input has the slices that are shown */
	struct record_options options;
	struct collector collector;
	warning_vec warnings; /* the collector's, at the last advance */
	text_vec saved; /* the paths */
};

#define top_job_of(pointer) container_of(browser_input_of(pointer), struct top_job, common)

static void job_fini(struct top_job *job)
{
	browser_input_fini(&job->common);
	record_options_fini(&job->options);
	warnings_fini(&job->warnings);
	vec_for_each(path, &job->saved)
		free((char *)*path);
	vec_fini(&job->saved);
}

static bool receive(struct browser_source *source)
{
	struct collector *collector = &top_job_of(source)->collector;
	uint64_t before = collector->slice_count;
	bool had_ended = source->has_ended;

	collector_receive(collector);
	source->fds[0] = collector->slice_fd;
	source->fds[1] = collector->output_fd;
	source->has_ended = collector->slice_fd < 0;
	source->has_failed = source->has_ended && !collector->slice_count;
	return collector->slice_count != before || source->has_ended != had_ended;
}

static void forget(struct browser_source *source)
{
	input_close(&top_job_of(source)->collector.slices);
}

static void advance(struct browser_source *source)
{
	struct top_job *job = top_job_of(source);

	/* Snapshots come and go, and would otherwise leave the heap as large as it has ever been. */
	malloc_trim(0);
	warnings_fini(&job->warnings);
	vec_for_each(warning, &job->collector.warnings)
		warnings_add(&job->warnings, "%s", *warning);
	input_close(&job->common.input);
	vec_for_each(slice, &job->collector.slices.streams)
		slices_add(&job->common.input, fcntl(slice->fd, F_DUPFD_CLOEXEC, 3));
}

static int check_has_slices(const struct top_job *job, struct error *err)
{
	return job->common.input.streams.count ? 0 : fail(err, EAGAIN, "Waiting for samples...");
}

static struct snapshot *read_recent(void *source, struct reading *reading, struct error *err)
{
	struct top_job *job = top_job_of(source);

	return check_has_slices(job, err) < 0 ? NULL :
						browser_input_read(&job->common, reading, err);
}

static void fade(struct browser_input *common, struct snapshot *snapshot)
{
	const struct top_job *job = container_of(common, struct top_job, common);
	uint64_t half_life_ns = SLICES_A_HALF_LIFE * job->options.capture.interval_ns;
	const struct catalog *catalog = snapshot->profile->catalog;
	uint64_t samples = snapshot->profile->samples, lost = catalog->census.lost_records;

	vec_for_each(run, &catalog->runs)
		lost += run->unreported_losses;
	snapshot->title = alloc_printf("%s sample%s in the last %.1f s, %s lost: %.200s",
				       text_count(samples).text, plural(samples),
				       (double)catalog_elapsed_ns(catalog) / NS_PER_SECOND,
				       text_count(lost).text, facts_subject(&catalog->facts) ?: "");
	snapshot->status =
		alloc_printf("Counts are per second; recent ones weigh most, halving every %g s.",
			     (double)half_life_ns / NS_PER_SECOND);
	snapshot->is_faded = true;
	slices_fade(snapshot->profile, half_life_ns);
	vec_for_each(warning, &job->warnings)
		warnings_add(&snapshot->warnings, "%s", *warning);
}

/* @path, or the first of PATH.2, PATH.3 and so on that is free. To be freed. */
static char *free_name(const char *path)
{
	char *name = alloc_string(path);
	struct stat status;

	for (unsigned int number = 2; !lstat(name, &status); number++) {
		free(name);
		name = alloc_printf("%s.%u", path, number);
	}
	return name;
}

static char *save(struct browser_source *source, struct error *err)
{
	struct top_job *job = top_job_of(source);
	auto_free char *path = free_name(job->options.output);
	uint64_t span_ns;

	if (check_has_slices(job, err) < 0 ||
	    slices_save(&job->common.input, path, &span_ns, err) < 0)
		return NULL;
	vec_push(&job->saved, alloc_string(path));
	return alloc_printf("Saved the last %.1f s of the whole target, without weights, to %s",
			    (double)span_ns / NS_PER_SECOND, path);
}

static int set_delay(void *field, const char *value, struct error *err)
{
	if (option_seconds(field, value, err) < 0)
		return error_result(err);
	if (*(uint64_t *)field < SHORTEST_DELAY_NS || *(uint64_t *)field > LONGEST_DELAY_NS)
		return fail(err, ERANGE, "give 0.01 to 60 seconds");
	return 0;
}

static int refuse_live(void *field maybe_unused, const char *value maybe_unused, struct error *err)
{
	return fail(err, EINVAL, "this cannot be shown live; use 'record', and then 'browse'");
}

#define AT(field) offsetof(struct record_options, field)

static const struct option_spec top_specs[] = {
	{ "delay", 'd', "SECONDS", set_delay, AT(capture.interval_ns),
	  "refresh this often (default 1); 16 times this is kept" },
	{ "output", 'o', "FILE", option_text, AT(output),
	  "where S saves (default " DEFAULT_NAME "); if it exists, FILE.2 and so on" },
	{ "input", 0, "FILE", option_text, AT(capture.input), "the command's standard input" },
	{ "user", 0, "NAME", option_text, AT(capture.user), "run the command as this user" },
	{ "pin", 0, "CPUS", option_cpus, AT(capture.pin), "run the command on these CPUs" },
	{ "collector-cpu", 0, "N", option_cpus, AT(capture.collector_cpus), "collect on this CPU" },
	{ "off-cpu", 0, NULL, refuse_live, 0, NULL },
	{ "rotate", 0, "[=MS]", refuse_live, 0, NULL },
	{ "strobe", 0, "[=CYCLES]", refuse_live, 0, NULL },
	{ 0 }
};

static int parse(struct top_job *job, const struct command *command, int argc, char **argv,
		 struct error *err)
{
	struct capture_options *capture = &job->options.capture;
	const struct option_group groups[] = {
		{ "Options", top_specs, &job->options },
		{ NULL, browser_specs, &job->common },
		{ "Sampling", capture_event_specs, capture },
		{ NULL, record_sampling_specs, &job->options },
		{ "Target (default: every task; or a command and its descendants)",
		  capture_target_specs, capture },
		{ "Finding binaries", reader_lookup_specs, &job->common.options },
	};
	int first = options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err);

	if (first < 0)
		return first;
	capture->argv = first < argc ? argv + first : NULL;
	capture->all |= !capture->argv && !capture->pids.count && !capture->cgroup;
	job->options.binary = job->common.options.lookup.binary;
	job->options.own_metrics = &job->common.definitions;
	if (!strcmp(job->options.output, "-"))
		return fail(err, EINVAL, "-o -: standard output is the screen; name a file");
	return lookup_check(&job->common.options.lookup, err);
}

static int run_top(const struct command *command, int argc, char **argv, struct error *err)
{
	scoped(job_fini) struct top_job job = {
		.common = { .source = { read_recent, .receive = receive, .advance = advance,
					.forget = forget, .save = save },
			    .browsing.source = &job.common.source,
			    .adjust = fade },
		.options = { .capture = CAPTURE_DEFAULTS, .output = DEFAULT_NAME },
	};
	int ending, status;

	job.options.capture.interval_ns = NS_PER_SECOND;
	if (parse(&job, command, argc, argv, err) < 0 ||
	    display_check("'pmccollect record', and then 'report'", err) < 0 ||
	    collector_start(&job.collector, &job.options, err) < 0)
		return error_result(err);
	job.common.source.fds[0] = job.collector.slice_fd;
	job.common.source.fds[1] = job.collector.output_fd;
	ending = browser_run(&job.common.browsing, err);
	status = collector_finish(&job.collector);
	vec_for_each(path, &job.saved)
		say("wrote %s", *path);
	return ending > 0 ? STATUS_SIGNALLED + ending : ending ?: status;
}

const struct command top_command = {
	.name = "top",
	.summary = "Show what is running now, function by function",
	.operands = "[-- COMMAND [ARG...]]",
	.details =
		"The screens are those of browse, and ? lists the keys. Recent samples weigh most.\n"
		"S saves the seconds that are shown as a recording.",
	.example = "pmccollect top\n"
		   "pmccollect top -e cycles,instructions -p 1234",
	.runs_workload = true,
	.run = run_top,
};
