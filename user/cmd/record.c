// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/reader_options.h"
#include "cmd/recorder.h"
#include "util/scope.h"

#define FIELD(name) offsetof(struct record_options, name)

static int option_workers(void *field, const char *value, struct error *err)
{
	if (option_positive(field, value, err) < 0)
		return error_result(err);
	return *(uint64_t *)field > MAX_WORKERS ?
		       fail(err, ERANGE, "give at most %d", MAX_WORKERS) :
		       0;
}

static const struct option_spec output_specs[] = {
	{ "output", 'o', "FILE", option_text, FIELD(output),
	  "the recording (default " DEFAULT_RECORDING "); one that exists becomes .old" },
	{ "append", 0, NULL, option_true, FIELD(append), "add the runs to the recording instead" },
	{ "binary", 0, "FILE", option_text, FIELD(binary),
	  "the program that a packed one unpacks into memory" },
	{ "quiet", 'q', NULL, option_true, FIELD(quiet), "print only warnings and errors" },
	{ "save-raw", 0, "FILE", option_text, FIELD(capture.raw_path),
	  "also save the buffers' bytes, stack memory included" },
	{ "replay", 0, "FILE", option_text, FIELD(replay),
	  "make the recording from such a file, without the module" },
	{ "workers", 0, "N", option_workers, FIELD(capture.workers),
	  "unwind on this many threads (default: 1, or one for each 64\nof 256 or more live CPUs); the recording is the same" },
	{ 0 }
};

/* Sets *@path to the recording if it is whole, for a report. */
static int record(const struct command *command, int argc, char **argv, const char **path,
		  struct error *err)
{
	scoped(record_options_fini) struct record_options options = { .capture = CAPTURE_DEFAULTS,
								      .output = DEFAULT_RECORDING };
	const struct option_group groups[] = {
		{ "Sampling", capture_event_specs, &options.capture },
		{ NULL, record_sampling_specs, &options },
		CAPTURE_OPTION_GROUPS(&options.capture),
		{ "Output", output_specs, &options },
	};
	int first = options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err);
	struct capture_result result;
	int outcome;

	if (first < 0)
		return first;
	options.capture.argv = first < argc ? argv + first : NULL;
	options.capture.stdout_fd = strcmp(options.output, "-") ? 0 : STDERR_FILENO;
	if (options.capture.stdout_fd && (command->is_default || isatty(STDOUT_FILENO)))
		return fail(err, EINVAL, "-o - is for 'record' into a pipe: name a file");
	if (options.capture.raw_path && !strcmp(options.capture.raw_path, options.output))
		return fail(err, EINVAL,
			    "--save-raw and the recording need a file each: name one with -o");
	outcome = recorder_run(&options, &result, err);
	if (outcome > 0)
		*path = options.output;
	return status_after_capture(outcome, &result, err);
}

static int run_record(const struct command *command, int argc, char **argv, struct error *err)
{
	const char *path;

	return record(command, argc, argv, &path, err);
}

const struct command record_command = {
	.name = "record",
	.summary = "Sample counters and stacks into a recording",
	.operands = "[-- COMMAND [ARG...]]",
	.details =
		"The default is cycles,instructions at 1000 Hz, or cpu-clock without a PMU. Stacks are\n"
		"always taken. With -a, -p or -G, a command only sets the duration.",
	.example = "pmccollect record -e cycles,instructions:u -- xz -k FILE\n"
		   "pmccollect record -a --duration 10",
	.runs_workload = true,
	.run = run_record,
};

static int run_profile(const struct command *command, int argc, char **argv, struct error *err)
{
	const char *path = NULL;
	int status = record(command, argc, argv, &path, err);
	char *report_argv[] = { (char *)"report", (char *)"-i", (char *)path, NULL };

	if (!path)
		return status;
	if (report_command.run(&report_command, ARRAY_SIZE(report_argv) - 1, report_argv, err) < 0)
		return status_after_capture(error_result(err),
					    &(struct capture_result){ .started = true }, err);
	return status;
}

const struct command profile_command = {
	.name = "profile",
	.summary = "Record a command, then report",
	.operands = "-- COMMAND [ARG...]",
	.example = "pmccollect -e cycles,instructions:u -- xz -k FILE",
	.runs_workload = true,
	.is_default = true,
	.run = run_profile,
};
