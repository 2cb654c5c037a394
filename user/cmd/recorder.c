// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/recorder.h"

#include <malloc.h>

#include "analyse/recent/slicer.h"
#include "analyse/recent/slices.h"
#include "analyse/views/cautions.h"
#include "cmd/destination.h"
#include "elf/symbols/symbolizer.h"
#include "live/raw.h"
#include "unwind/stage.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/scope.h"

#define STATUS_LINE_NS (150 * NS_PER_MS)

/* The tables of code only grow, so a run that is sliced starts them afresh after either of these. */
#define MOST_SLICES_A_CODE 128
#define MOST_STACKS_A_CODE (1U << 18)

struct recorder {
	struct sink sink; /* adds the peak memory, ahead of the stages */
	const struct record_options *options;
	struct catalog catalog;
	struct lookup_options lookup;
	struct capture *capture;
	struct elf_files *files;
	struct symbolizer *symbolizer;
	struct frame_namer namer;
	struct writer *writer; /* or else the next */
	struct slicer *slicer;
	size_t slices_of_code; /* since the tables of code began */
	struct stack_stage *stacks;
	struct capture_result result;

	struct terminal terminal;
	bool wants_status_line;
	bool status_line_shown;
	uint64_t status_due_ns;
	uint64_t flush_due_ns;
	struct progress total; /* of the runs that have ended */
};

static void close_code_stages(struct recorder *recorder)
{
	stack_stage_free(take_pointer(&recorder->stacks));
	symbolizer_free(take_pointer(&recorder->symbolizer));
	elf_files_free(take_pointer(&recorder->files));
}

static void recorder_fini(struct recorder *recorder)
{
	writer_free(recorder->writer);
	slicer_free(recorder->slicer);
	close_code_stages(recorder);
	capture_free(recorder->capture);
	catalog_fini(&recorder->catalog);
}

static void clear_status_line(struct recorder *recorder)
{
	if (recorder->status_line_shown)
		fputs("\r\033[K", stderr);
	recorder->status_line_shown = false;
}

static void show_status_line(struct recorder *recorder, const struct progress *progress)
{
	uint64_t runs = recorder->options->capture.runs;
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
	return recorder->writer ?
		       flush_when_due(recorder->writer, progress, &recorder->flush_due_ns, err) :
		       0;
}

static void name_frame(void *symbolizer, uint32_t frame)
{
	symbolizer_symbol(symbolizer, frame);
}

static uint32_t name_frame_late(void *symbolizer, uint32_t frame)
{
	return symbolizer_name_late(symbolizer, frame);
}

static int open_code_stages(struct recorder *recorder, struct error *err)
{
	struct catalog *catalog = &recorder->catalog;

	recorder->lookup.binary = recorder->options->binary;
	recorder->files = elf_files_new(&catalog->code, &catalog->facts, &catalog->warnings,
					&recorder->lookup, err);
	if (!recorder->files)
		return error_result(err);
	recorder->symbolizer = symbolizer_new(recorder->files);
	recorder->namer = (struct frame_namer){ name_frame, recorder->symbolizer, name_frame_late };
	recorder->stacks = stack_stage_new(
		recorder->options->unwinder, &catalog->code, recorder->files,
		recorder->slicer ? slicer_sink(recorder->slicer) : writer_sink(recorder->writer));
	if (recorder->options->trusts_frame_pointers)
		stack_stage_trust_frame_pointers(recorder->stacks, &catalog->facts);
	if (recorder->capture)
		stack_stage_give_hints(recorder->stacks, capture_plan_of(recorder->capture)->hints);
	return 0;
}

static int pass_slice_on(void *argument, int fd, struct error *err)
{
	struct recorder *recorder = argument;
	const struct record_options *options = recorder->options;
	int status = options->take_slice(options->argument, fd, &recorder->catalog.warnings, err);

	warnings_fini(&recorder->catalog.warnings);
	recorder->slices_of_code++;
	return status;
}

static int open_stages(struct recorder *recorder, struct error *err)
{
	const struct record_options *options = recorder->options;
	struct catalog *catalog = &recorder->catalog;

	if (options->take_slice)
		recorder->slicer = slicer_new(catalog, &recorder->namer, pass_slice_on, recorder);
	else if (!(recorder->writer = writer_new(options->output, options->append, catalog,
						 &recorder->namer, err)))
		return error_result(err);
	if (options->unwinder)
		facts_set(&catalog->facts, "unwinder", "%s", options->unwinder->name);
	return open_code_stages(recorder, err);
}

/* Between two slices, let go of the stacks, frames and binaries of all that has run so far. */
static int renew_code_if_due(void *argument, struct error *err)
{
	struct recorder *recorder = argument;
	struct code *code = &recorder->catalog.code;
	enum arch arch = code->arch;

	if (recorder->slices_of_code < MOST_SLICES_A_CODE &&
	    (code->stacks.count < MOST_STACKS_A_CODE || recorder->slices_of_code < SLICES_KEPT))
		return 0;
	close_code_stages(recorder);
	code_fini(code);
	malloc_trim(0);
	code_init(code, &recorder->catalog.strings);
	code->arch = arch;
	recorder->slices_of_code = 0;
	return open_code_stages(recorder, err) ?: 1;
}

static int add_peak_memory(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct recorder *recorder = container_of(sink, struct recorder, sink);

	if (events->type == EVENT_RUN_END)
		catalog_last_run(&recorder->catalog)->peak_memory = recorder->result.peak_memory;
	return sink_take(stack_stage_sink(recorder->stacks), events, count, err);
}

static void note(void *argument, const char *text)
{
	const struct recorder *recorder = argument;

	if (recorder->options->notes)
		warnings_add(recorder->options->notes, "%s", text);
	else
		say("%s", text);
}

static struct capture_client client_of(struct recorder *recorder)
{
	/* Under a slicer the stack stage is replaced now and then, so events go through our sink. */
	struct sink *sink = recorder->options->capture.keeps_peak_memory || recorder->slicer ?
				    &recorder->sink :
				    stack_stage_sink(recorder->stacks);
	uint32_t workers = recorder->capture ? capture_plan_of(recorder->capture)->workers :
					       plan_workers(&recorder->options->capture, 1);
	struct scouts *scouts;

	if (recorder->slicer)
		return (struct capture_client){
			sink, tick, note, recorder, renew_code_if_due, NULL
		};
	scouts = stack_stage_add_scouts(recorder->stacks, workers);
	if (!scouts && recorder->options->capture.workers > 1)
		warnings_add(
			&recorder->catalog.warnings,
			"--workers needs the module and the cached unwinder, so one thread unwinds");
	return (struct capture_client){ sink, tick, note, recorder, NULL, scouts };
}

static int replay(struct recorder *recorder, struct error *err)
{
	struct capture_client client;
	struct stream stream;
	int outcome;

	if (recorder->options->capture.argv || recorder->options->append)
		return fail(err, EINVAL, "--replay takes no command, and cannot --append");
	if (open_stages(recorder, err) < 0 ||
	    stream_open(&stream, recorder->options->replay, err) < 0)
		return error_result(err);
	client = client_of(recorder);
	outcome = raw_replay(&stream, &recorder->catalog, &client, err);
	stream_close(&stream);
	return outcome;
}

static uint32_t earlier_runs(const struct recorder *recorder)
{
	return recorder->writer ? writer_earlier_runs(recorder->writer) : 0;
}

static int measure(struct recorder *recorder, struct error *err)
{
	scoped(metrics_fini) metric_vec metrics = { 0 };
	struct capture_client client;

	recorder->capture = capture_new(&recorder->options->capture, &recorder->catalog, err);
	if (!recorder->capture ||
	    metrics_init(&metrics, &recorder->catalog, recorder->options->own_metrics, err) < 0 ||
	    spread_events(recorder->capture, &metrics, err) < 0)
		return error_result(err);
	if (recorder->options->take_slice && recorder->catalog.meters.count)
		return fail(err, EINVAL,
			    "%s is the whole machine's, and no function's; watch it with 'stat -I'",
			    recorder->catalog.meters.items[0].name);
	recorder->lookup.live = true;
	recorder->lookup.kernel_namer = capture_kernel_namer(recorder->capture);
	if (open_stages(recorder, err) < 0)
		return error_result(err);
	recorder->terminal = terminal_for_messages();
	recorder->wants_status_line = !recorder->options->quiet && terminal_is_capable(stderr);
	client = client_of(recorder);
	return capture_run(recorder->capture, &client, earlier_runs(recorder), &recorder->result,
			   err);
}

static void summarise(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	size_t runs = recorder->catalog.runs.count + earlier_runs(recorder);
	auto_free char *of_runs = runs > 1 ? alloc_printf(", %zu runs", runs) : alloc_string("");
	/* With privilege, perf_event_open samples whole CPUs, whatever the target. */
	bool samples_others = (recorder->catalog.gaps & (GAP_MODULE | GAP_READINGS)) == GAP_MODULE;

	if (recorder->total.lost_records)
		say("warning: %s records were lost%s; raise --buffer or lower the rate",
		    text_count(recorder->total.lost_records).text,
		    samples_others ? ", counting those of every program on the machine" : "");
	if (recorder->total.shed_stacks)
		say("warning: %s stacks were shed for want of space; raise --buffer or lower the rate",
		    text_count(recorder->total.shed_stacks).text);
	if (recorder->total.lost_mappings)
		say("warning: " CAUTION_MAPPINGS, recorder->total.lost_mappings);
	if (options->quiet)
		return;
	if (recorder->capture)
		say_plan_notes(recorder->capture);
	if (!recorder->writer)
		return;
	say("wrote %s sample%s to %s (%s%s)", text_count(recorder->total.samples).text,
	    plural(recorder->total.samples),
	    strcmp(options->output, "-") ? options->output : "standard output",
	    text_size(writer_size(recorder->writer)).text, of_runs);
}

/* Losses are left to whoever reads the recording. */
static void hand_over_notes(struct recorder *recorder)
{
	const struct capture_plan *plan =
		recorder->capture ? capture_plan_of(recorder->capture) : NULL;

	if (plan && plan->backend_note)
		note(recorder, plan->backend_note);
	if (plan && plan->note)
		note(recorder, plan->note);
	vec_for_each(warning, &recorder->catalog.warnings)
		warnings_add(recorder->options->notes, "warning: %s", *warning);
}

int recorder_run(const struct record_options *options, struct capture_result *result,
		 struct error *err)
{
	scoped(recorder_fini) struct recorder recorder = { { add_peak_memory },
							   .options = options };
	int outcome;

	catalog_init(&recorder.catalog);
	outcome = options->replay ? replay(&recorder, err) : measure(&recorder, err);
	*result = recorder.result;
	clear_status_line(&recorder);
	if (options->notes)
		hand_over_notes(&recorder);
	else
		say_warnings(&recorder.catalog);
	if (recorder.writer)
		outcome = finish_recording(recorder.writer, outcome, err);
	if (outcome < 0 || !recorder.catalog.runs.count)
		return MIN(outcome, 0);
	if (!options->notes)
		summarise(&recorder);
	return 1;
}
