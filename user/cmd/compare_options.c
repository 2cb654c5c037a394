// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/compare_options.h"

#include <sys/stat.h>

#include "util/clock.h"

#define DEFAULT_TIME_LIMIT_NS (60 * NS_PER_SECOND)
#define DEFAULT_SEEDS 1000000 /* short enough to type again */
#define AT(field) offsetof(struct compare_options, field)

static const struct option_spec round_specs[] = {
	{ "time-limit", 0, "SECONDS", option_duration, AT(time_limit_ns),
	  "start no round after this long (default 60), but make three" },
	{ "repeat", 'r', "RUNS", option_positive, AT(record.capture.runs),
	  "make this many runs a side, however narrow the interval" },
	{ "warmup", 0, "RUNS", option_u64, AT(record.capture.warmups),
	  "unmeasured runs a side (default 1)" },
	{ "seed", 0, "N", option_u64, AT(seed), "of the order of the runs (default: a new one)" },
	{ 0 }
};

static const struct option_spec counting_specs[] = {
	{ "count-only", 0, NULL, option_true, AT(record.capture.counts_only),
	  "count as stat does: less overhead, but no functions" },
	{ 0 }
};

static const struct option_spec output_specs[] = {
	{ "output", 'o', "FILE", option_text, AT(diff.reader.output),
	  "write here, not to standard output" },
	{ "save", 0, "DIR", option_text, AT(folder),
	  "keep the recordings there, as base.data and new.data" },
	{ "save-base", 0, "FILE", option_text, AT(paths[SIDE_BASE]),
	  "keep the base's under this name" },
	{ "save-new", 0, "FILE", option_text, AT(paths[SIDE_NEW]),
	  "keep the new one's under this name" },
	{ "show-output", 0, NULL, option_true, AT(shows_output),
	  "send the commands' output to standard error, not /dev/null" },
	{ "quiet", 'q', NULL, option_true, AT(record.quiet), "show no progress" },
	{ 0 }
};

static int settle_capture(struct compare_options *options, struct error *err)
{
	struct capture_options *capture = &options->record.capture;
	struct stat status;

	capture->counts_only |= capture->passes || capture->detail;
	if (capture->counts_only && (capture->frequency_hz || capture->period ||
				     capture->strobe_period || capture->off_cpu))
		return fail(
			err, EINVAL,
			"--count-only, -d and --passes take no samples; leave out -F, -c, --strobe and --off-cpu");
	if (capture->counts_only && (options->diff.reader.filter.modules.count ||
				     options->diff.reader.filter.functions.count))
		return fail(
			err, EINVAL,
			"--count-only, -d and --passes take no samples; leave out --module and --function");
	if (capture->duration_ns && !capture->ops_from &&
	    vec_any(gate, &options->diff.gates, !strcmp(gate->event, WALL_COUNTER)))
		return fail(
			err, EINVAL,
			"--duration would give a slower command the same wall time; give --ops-from, or leave it out");
	if (capture->runs > MAX_RUNS)
		return fail(err, EINVAL, "-r: a recording holds at most %d runs", MAX_RUNS);
	if (capture->input && !stat(capture->input, &status) &&
	    (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
		return fail(err, ESPIPE,
			    "--input: only the first run could read the pipe %s; give a file",
			    capture->input);
	capture->input = capture->input ?: "/dev/null";
	capture->contexts |= grouping_has(&options->diff.grouping, KEY_CONTEXT);
	if (!capture->runs && !options->time_limit_ns)
		options->time_limit_ns = DEFAULT_TIME_LIMIT_NS;
	return 0;
}

int compare_options_parse(struct compare_options *options, const struct command *command, int argc,
			  char **argv, struct error *err)
{
	struct capture_options *capture = &options->record.capture;
	const struct option_group groups[] = {
		{ "Rounds", round_specs, options },
		{ "Comparison", diff_specs, &options->diff },
		{ "Output", output_specs, options },
		{ "Sampling", capture_event_specs, capture },
		{ NULL, record_sampling_specs, &options->record },
		{ "Counting without samples", counting_specs, options },
		{ NULL, capture_counting_specs, capture },
		CAPTURE_OPTION_GROUPS(capture),
		{ "Filters", reader_filter_specs, &options->diff.reader },
		{ "Finding binaries", reader_lookup_specs, &options->diff.reader },
	};
	int first;

	*capture = CAPTURE_DEFAULTS;
	capture->runs = 0;
	capture->warmups = 1;
	options->diff = DIFF_DEFAULTS;
	options->seed = clock_monotonic_ns() % DEFAULT_SEEDS;
	first = options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err);
	if (first < 0)
		return first;
	if (argc - first != SIDE_COUNT || !*argv[first] || !*argv[first + 1])
		return fail(
			err, EINVAL,
			"compare needs two commands, each in quotes: pmccollect compare 'BASE CMD' 'NEW CMD'");
	for (int side = 0; side < SIDE_COUNT; side++)
		options->commands[side] = argv[first + side];
	if (diff_options_check(&options->diff, err) < 0)
		return error_result(err);
	return settle_capture(options, err);
}

void compare_options_fini(struct compare_options *options)
{
	record_options_fini(&options->record);
	diff_options_fini(&options->diff);
}
