// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/raw.h"
#include "analyse/views/cautions.h"
#include "cmd/destination.h"
#include "cmd/reader_options.h"
#include "cmd/record_options.h"
#include "elf/symbols/symbolizer.h"
#include "unwind/stage.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/scope.h"

#define STATUS_LINE_NS (150 * NS_PER_MS)

struct record_options {
	struct capture_options capture;
	const char *output;
	bool append;
	bool quiet;
	const char *replay;
	const struct unwinder *unwinder; /* NULL for the default */
};

struct recorder {
	struct record_options options;
	struct catalog catalog;
	struct lookup_options lookup;
	struct capture *capture;
	struct elf_files *files;
	struct symbolizer *symbolizer;
	struct frame_namer namer;
	struct writer *writer;
	struct stack_stage *stacks;
	struct capture_result result;

	struct terminal terminal;
	bool wants_status_line;
	bool status_line_shown;
	uint64_t status_due_ns;
	uint64_t flush_due_ns;
	struct progress total; /* of the runs that have ended */
};

static void recorder_fini(struct recorder *recorder)
{
	stack_stage_free(recorder->stacks);
	writer_free(recorder->writer);
	symbolizer_free(recorder->symbolizer);
	elf_files_free(recorder->files);
	capture_free(recorder->capture);
	catalog_fini(&recorder->catalog);
	capture_options_fini(&recorder->options.capture);
}

static void clear_status_line(struct recorder *recorder)
{
	if (recorder->status_line_shown)
		fputs("\r\033[K", stderr);
	recorder->status_line_shown = false;
}

static void show_status_line(struct recorder *recorder, const struct progress *progress)
{
	uint64_t runs = recorder->options.capture.runs;
	auto_free char *run = runs > 1 ?
				      alloc_printf(" run %zu of %s", recorder->catalog.runs.count,
						   text_count(runs).text) :
				      alloc_string("");
	auto_free char *line = alloc_printf("Recording%s: %.1f s, %s samples, %s, %s lost", run,
					    (double)progress->elapsed_ns / NS_PER_SECOND,
					    text_count(progress->samples).text,
					    text_size(writer_size(recorder->writer)).text,
					    text_count(progress->lost_records).text);
	unsigned int width = recorder->terminal.width ?: 80;

	/* The cursor goes back to the start, so that the command's output overwrites the line. */
	fprintf(stderr, "\r%.*s\033[K\r", (int)width - 1, line);
	recorder->status_line_shown = true;
}

static int tick(void *argument, const struct progress *progress, struct error *err)
{
	struct recorder *recorder = argument;

	if (progress->ended) {
		clear_status_line(recorder);
		recorder->total.samples += progress->samples;
		recorder->total.shed_stacks += progress->shed_stacks;
		recorder->total.lost_records += progress->lost_records;
		recorder->total.lost_mappings += progress->lost_mappings;
	} else if (recorder->wants_status_line && clock_monotonic_ns() >= recorder->status_due_ns &&
		   tcgetpgrp(STDERR_FILENO) == getpgrp()) {
		recorder->status_due_ns = clock_monotonic_ns() + STATUS_LINE_NS;
		show_status_line(recorder, progress);
	}
	return flush_when_due(recorder->writer, progress, &recorder->flush_due_ns, err);
}

static void name_frame(void *symbolizer, uint32_t frame)
{
	symbolizer_symbol(symbolizer, frame);
}

static int open_stages(struct recorder *recorder, struct error *err)
{
	const struct record_options *options = &recorder->options;
	struct catalog *catalog = &recorder->catalog;

	recorder->files = elf_files_new(&catalog->code, &catalog->facts, &catalog->warnings,
					&recorder->lookup, err);
	if (!recorder->files)
		return error_result(err);
	recorder->symbolizer = symbolizer_new(recorder->files);
	recorder->namer = (struct frame_namer){ name_frame, recorder->symbolizer };
	recorder->writer =
		writer_new(options->output, options->append, catalog, &recorder->namer, err);
	if (!recorder->writer)
		return error_result(err);
	if (options->unwinder)
		facts_set(&catalog->facts, "unwinder", "%s", options->unwinder->name);
	recorder->stacks = stack_stage_new(options->unwinder, &catalog->code, recorder->files,
					   writer_sink(recorder->writer));
	return 0;
}

static struct capture_client client_of(struct recorder *recorder)
{
	return (struct capture_client){ stack_stage_sink(recorder->stacks), tick, say_note,
					recorder };
}

static int replay(struct recorder *recorder, struct error *err)
{
	struct capture_client client;
	struct stream stream;
	int outcome;

	if (recorder->options.capture.argv || recorder->options.append)
		return fail(err, EINVAL, "--replay takes no command, and cannot --append");
	if (open_stages(recorder, err) < 0 ||
	    stream_open(&stream, recorder->options.replay, err) < 0)
		return error_result(err);
	client = client_of(recorder);
	outcome = raw_replay(&stream, &recorder->catalog, &client, err);
	stream_close(&stream);
	return outcome;
}

static int measure(struct recorder *recorder, struct error *err)
{
	scoped(metrics_fini) metric_vec metrics = { 0 };
	struct capture_client client;

	recorder->capture = capture_new(&recorder->options.capture, &recorder->catalog, err);
	if (!recorder->capture || metrics_init(&metrics, &recorder->catalog, NULL, err) < 0 ||
	    spread_events(recorder->capture, &metrics, err) < 0)
		return error_result(err);
	recorder->lookup.live = true;
	recorder->lookup.kernel_namer = capture_kernel_namer(recorder->capture);
	if (open_stages(recorder, err) < 0)
		return error_result(err);
	recorder->terminal = terminal_for_messages();
	recorder->wants_status_line = !recorder->options.quiet && isatty(STDERR_FILENO) &&
				      strcmp(getenv("TERM") ?: "", "dumb") != 0;
	client = client_of(recorder);
	return capture_run(recorder->capture, &client, writer_earlier_runs(recorder->writer),
			   &recorder->result, err);
}

static void summarise(struct recorder *recorder)
{
	const struct record_options *options = &recorder->options;
	size_t runs = recorder->catalog.runs.count + writer_earlier_runs(recorder->writer);
	auto_free char *of_runs = runs > 1 ? alloc_printf(", %zu runs", runs) : alloc_string("");

	if (recorder->total.lost_records)
		say("warning: %s records were lost; raise --buffer or lower the rate",
		    text_count(recorder->total.lost_records).text);
	if (recorder->total.shed_stacks)
		say("warning: %s stacks were shed for want of space; raise --buffer or lower the rate",
		    text_count(recorder->total.shed_stacks).text);
	if (recorder->total.lost_mappings)
		say("warning: " CAUTION_MAPPINGS, recorder->total.lost_mappings);
	if (options->quiet)
		return;
	if (recorder->capture)
		say_plan_notes(recorder->capture);
	say("wrote %s sample%s to %s (%s%s)", text_count(recorder->total.samples).text,
	    plural(recorder->total.samples),
	    strcmp(options->output, "-") ? options->output : "standard output",
	    text_size(writer_size(recorder->writer)).text, of_runs);
}

static int option_max_stack(void *field, const char *value, struct error *err)
{
	struct capture_options *options = field;

	options->has_max_stack = true;
	return option_size(&options->max_stack, value, err);
}

static int option_frequency(void *field, const char *value, struct error *err)
{
	*(uint64_t *)field = MAX_RATE_HZ;
	return strcmp(value, "max") ? option_positive(field, value, err) : 0;
}

static int option_strobe(void *field, const char *value, struct error *err)
{
	*(uint64_t *)field = DEFAULT_STROBE_PERIOD;
	if (value && option_positive(field, value, err) < 0)
		return error_result(err);
	if (*(uint64_t *)field < SHORTEST_STROBE_PERIOD)
		return fail(err, ERANGE,
			    "the interrupt's own noise would fill it: give at least %d",
			    SHORTEST_STROBE_PERIOD);
	return 0;
}

#define FIELD(name) offsetof(struct record_options, name)

static const struct option_spec sampling_specs[] = {
	{ "freq", 'F', "HZ", option_frequency, FIELD(capture.frequency_hz),
	  "sample the first event this often (default 1000)" },
	{ "count", 'c', "PERIOD", option_positive, FIELD(capture.period),
	  "sample it once in this many counts. Another event\nsamples too when written EVENT/period=N/" },
	{ "strobe", 0, "[=CYCLES]", option_strobe, FIELD(capture.strobe_period),
	  "take functions' ratios from a short window before each\nsample, of this many counts (default 8000)" },
	{ "off-cpu", 0, NULL, option_true, FIELD(capture.off_cpu),
	  "also take a stack when a thread blocks, and count its wait" },
	{ "no-wakeups", 0, NULL, option_true, FIELD(capture.no_wakeups),
	  "leave out wake-ups: switches cost less, but sched cannot tell waiting from blocking" },
	{ "max-stack", 0, "BYTES", option_max_stack, FIELD(capture),
	  "unwind at most this much stack (default 512K)" },
	{ "unwinder", 0, "NAME", option_unwinder, FIELD(unwinder),
	  "cached (default), or libdwfl, the slower reference" },
	{ "stacks", 'g', NULL, option_ignore, 0, NULL },
	{ "call-graph", 0, "MODE", option_ignore, 0, NULL },
	{ "compress", 'z', NULL, option_ignore, 0, NULL },
	{ 0 }
};

static const struct option_spec output_specs[] = {
	{ "output", 'o', "FILE", option_text, FIELD(output),
	  "the recording (default " DEFAULT_RECORDING "); one that exists becomes .old" },
	{ "append", 0, NULL, option_true, FIELD(append), "add the runs to the recording instead" },
	{ "quiet", 'q', NULL, option_true, FIELD(quiet), "print only warnings and errors" },
	{ "save-raw", 0, "FILE", option_text, FIELD(capture.raw_path),
	  "also save the buffers' bytes, stack memory included" },
	{ "replay", 0, "FILE", option_text, FIELD(replay),
	  "make the recording from such a file, without the module" },
	{ 0 }
};

/* Sets *@path to the recording if it is whole, for a report. */
static int record(const struct command *command, int argc, char **argv, const char **path,
		  struct error *err)
{
	scoped(recorder_fini) struct recorder recorder = {
		.options = { .capture = CAPTURE_DEFAULTS, .output = DEFAULT_RECORDING }
	};
	struct record_options *options = &recorder.options;
	const struct option_group groups[] = {
		{ "Sampling", capture_event_specs, &options->capture },
		{ NULL, sampling_specs, options },
		CAPTURE_OPTION_GROUPS(&options->capture),
		{ "Output", output_specs, options },
	};
	int first = options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err);
	int outcome;

	if (first < 0)
		return first;
	options->capture.argv = first < argc ? argv + first : NULL;
	options->capture.stdout_is_taken = !strcmp(options->output, "-");
	if (options->capture.stdout_is_taken && (command->is_default || isatty(STDOUT_FILENO)))
		return fail(err, EINVAL, "-o - is for 'record' into a pipe: name a file");
	if (options->capture.raw_path && !strcmp(options->capture.raw_path, options->output))
		return fail(err, EINVAL,
			    "--save-raw and the recording need a file each: name one with -o");
	catalog_init(&recorder.catalog);
	outcome = options->replay ? replay(&recorder, err) : measure(&recorder, err);
	clear_status_line(&recorder);
	say_warnings(&recorder.catalog);
	if (recorder.writer)
		outcome = finish_recording(recorder.writer, outcome, err);
	if (outcome >= 0 && recorder.catalog.runs.count) {
		summarise(&recorder);
		*path = options->output;
	}
	return status_after_capture(outcome, &recorder.result, err);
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
