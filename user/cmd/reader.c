// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/reader.h"

#include <sys/stat.h>

#include "analyse/ledger/tagger.h"
#include "unwind/stage.h"
#include "util/scope.h"

static int check_output(const struct reader *reader, struct error *err)
{
	const char *path = reader->options.output;
	struct stat output, input;

	if (!path || stat(path, &output) < 0 || !S_ISREG(output.st_mode))
		return 0;
	vec_for_each(stream, &reader->input.streams) {
		if (!fstat(stream->fd, &input) && input.st_dev == output.st_dev &&
		    input.st_ino == output.st_ino)
			return fail(err, EINVAL,
				    "-o %s would overwrite the input; name another file", path);
	}
	return 0;
}

int reader_open(struct reader *reader, struct error *err)
{
	struct reader_options *options = &reader->options;

	if (!options->inputs.count)
		vec_push(&options->inputs, DEFAULT_RECORDING);
	vec_for_each(path, &options->inputs) {
		if (!strcmp(*path, "-") && isatty(STDIN_FILENO))
			return fail(
				err, EINVAL,
				"standard input is a terminal; pipe a recording in, or name a file");
	}
	if ((!reader->input.format &&
	     input_open(&reader->input, options->inputs.items, options->inputs.count, err) < 0) ||
	    check_output(reader, err) < 0)
		return error_result(err);
	catalog_init(&reader->catalog);
	if ((options->unwinder || options->trusts_frame_pointers) &&
	    reader->input.format->has_runs && !reader->is_quiet)
		say("warning: a recording is already unwound; give %s to record instead",
		    options->unwinder ? "--unwinder" : "--call-graph fp");
	filter_init(&reader->filter, &options->filter, &reader->catalog);
	reader->files = elf_files_new(&reader->catalog.code, &reader->catalog.facts,
				      &reader->catalog.warnings, &options->lookup, err);
	if (!reader->files)
		return error_result(err);
	reader->symbolizer = symbolizer_new(reader->files);
	functions_init(&reader->functions, &reader->catalog, reader->symbolizer);
	return 0;
}

void reader_close(struct reader *reader)
{
	if (reader->files)
		elf_files_explain_unused(reader->files);
	if (!reader->is_quiet)
		say_warnings(&reader->catalog);
	functions_fini(&reader->functions);
	symbolizer_free(reader->symbolizer);
	elf_files_free(reader->files);
	filter_fini(&reader->filter);
	catalog_fini(&reader->catalog);
	input_close(&reader->input);
	reader_options_fini(&reader->options);
}

const char *reader_name(const struct reader *reader)
{
	return reader->input.streams.items[0].path;
}

/* Any number of threads can share one name, and of binaries one path; views repeat them in full. */
static int check_names(const struct reader *reader, struct error *err)
{
	const struct catalog *catalog = &reader->catalog;

	if (!vec_any(thread, &catalog->threads,
		     strlen(catalog_text(catalog, thread->comm)) > PATH_MAX) &&
	    !vec_any(binary, &catalog->code.binaries,
		     strlen(catalog_text(catalog, binary->path)) > PATH_MAX))
		return 0;
	return fail(
		err, E2BIG,
		"%s has a thread's name or a path past the limit of %d bytes; 'pmccollect dump' shows it",
		reader_name(reader), PATH_MAX);
}

static int read_events(struct reader *reader, struct sink *consumer, struct error *err)
{
	struct stack_stage *stacks;
	struct tagger tagger;
	struct sink *first;
	int status;

	tagger_init(&tagger, &reader->catalog, &reader->filter, consumer);
	stacks = stack_stage_new(reader->options.unwinder, &reader->catalog.code, reader->files,
				 &tagger.sink);
	if (reader->options.trusts_frame_pointers && !reader->input.format->has_runs)
		stack_stage_trust_frame_pointers(stacks, &reader->catalog.facts);
	first = stack_stage_sink(stacks);
	if (!reader->no_progress)
		first = progress_line_start(&reader->progress, &reader->input, first);
	status = input_read(&reader->input, &reader->options.source, &reader->catalog, first, err);
	stack_stage_free(stacks);
	tagger_fini(&tagger);
	progress_line_clear(&reader->progress);
	if (!reader->is_quiet && !reader->keeps_warnings)
		say_warnings(&reader->catalog);
	return status < 0 || reader->options.source.wants_named ? status : check_names(reader, err);
}

static int check_code_selection(const struct reader *reader, const struct code_filter *filter,
				struct error *err)
{
	const uint64_t *events = reader->catalog.census.events;
	auto_free char *options = filter_describe_code(&reader->filter);

	if (!options || filter->has_selected)
		return 0;
	if (!events[EVENT_SAMPLE] && !events[EVENT_WAIT] && !events[EVENT_TALLY])
		return fail(err, ENODATA, "%s has no samples to filter; leave out %s",
			    reader_name(reader), options);
	if (filter->has_refused && !reader->is_quiet)
		say("the selection is empty: no sample is in %s itself; 'pmccollect report --children' shows what there is",
		    options);
	return 0;
}

/* @code_filter may be NULL. */
static int check_selection(const struct reader *reader, const struct filter_history *history,
			   const struct code_filter *code_filter, struct error *err)
{
	auto_free char *explanation = filter_explain(&reader->filter, history);

	if (filter_check(&reader->filter, history, err) < 0)
		return fail_within(err, "%s", reader_name(reader));
	if (explanation && !reader->is_quiet)
		say("%s", explanation);
	return code_filter && !explanation ? check_code_selection(reader, code_filter, err) : 0;
}

int reader_refuse_code_filters(const struct reader *reader, const char *what, struct error *err)
{
	auto_free char *options = filter_describe_code(&reader->filter);

	if (!options && !reader->options.filter.no_kernel)
		return 0;
	return fail(
		err, EINVAL,
		"%s is about samples' stacks, and %s is not made from those; leave it out, or use 'pmccollect report'",
		options ?: "--no-kernel", what);
}

int reader_run_stacks(struct reader *reader, struct sink *consumer,
		      const struct code_filter *code_filter, struct error *err)
{
	if (read_events(reader, consumer, err) < 0)
		return error_result(err);
	return check_selection(reader, &reader->filter.events, code_filter, err);
}

int reader_run(struct reader *reader, struct sink *consumer, struct error *err)
{
	if (reader_refuse_code_filters(reader, "this view", err) < 0)
		return error_result(err);
	return reader_run_stacks(reader, consumer, NULL, err);
}

static int check_has_counts(const struct reader *reader, struct error *err)
{
	const struct catalog *catalog = &reader->catalog;
	const char *remedy = catalog->census.events[EVENT_SWITCH] ? "sched" : "dump";

	if (catalog->census.events[EVENT_SAMPLE] || catalog_has_readings(catalog))
		return 0;
	if (!catalog->runs.count)
		return fail(err, ENODATA, "%s is incomplete, and has no run in it; record again",
			    reader_name(reader));
	return fail(err, ENODATA, "%s (%s) has no samples or counts; try 'pmccollect %s' or 'info'",
		    reader_name(reader), catalog->format, remedy);
}

struct profile *reader_profile(struct reader *reader, const struct profile_options *options,
			       struct error *err)
{
	auto_profile struct profile *profile =
		profile_new(&reader->functions, &reader->filter, options);

	if (read_events(reader, &profile->sink, err) < 0 || check_has_counts(reader, err) < 0 ||
	    check_selection(reader, &reader->filter.charges, profile->code_filter, err) < 0)
		return NULL;
	return take_pointer(&profile);
}

static int compare_paths(const void *first, const void *second, void *argument)
{
	const struct catalog *catalog = argument;
	uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
	int order = strcmp(catalog_text(catalog, catalog->code.binaries.items[a].path),
			   catalog_text(catalog, catalog->code.binaries.items[b].path));

	return order ?: ORDER(a, b);
}

static void add_binary(uint32_t binary, byte_vec *seen, id_vec *out)
{
	if (binary && !*vec_slot(seen, binary))
		vec_push(out, binary);
	*vec_slot(seen, binary) = true;
}

int reader_binaries(struct reader *reader, id_vec *out, struct error *err)
{
	const struct profile_options options = { .stacks = true };
	auto_profile struct profile *profile = reader_profile(reader, &options, err);
	const struct code *code = &reader->catalog.code;
	auto_vec byte_vec stack_seen = { 0 }, binary_seen = { 0 };

	if (!profile)
		return error_result(err);
	vec_extend(&stack_seen, code->stacks.count);
	vec_for_each(entry, &profile->entries) {
		for (uint32_t stack = entry->owner.stack; stack && !stack_seen.items[stack];
		     stack = code->stacks.items[stack].parent) {
			uint32_t frame = code_leaf(code, stack);

			add_binary(code->frames.items[frame].binary, &binary_seen, out);
			/* Only its symbol says that a frame is in a kernel module. */
			if (code_frame_in_kernel(code, frame)) {
				uint32_t symbol = symbolizer_symbol(reader->symbolizer, frame);

				add_binary(code->symbols.items[symbol].binary, &binary_seen, out);
			}
			stack_seen.items[stack] = true;
		}
	}
	if (out->count)
		qsort_r(out->items, out->count, sizeof(*out->items), compare_paths,
			&reader->catalog);
	return 0;
}
