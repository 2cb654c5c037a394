// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/export_timed.h"

#include "import/aspt/rows.h"
#include "output/firefox/firefox.h"
#include "output/script.h"
#include "output/trace.h"
#include "util/scope.h"

/* A profile runs beside each writer, since it knows the totals, and what is lost or estimated. */
static struct profile_options beside(struct sink *writer)
{
	return (struct profile_options){ .only_symbols = true,
					 .split.threads = true,
					 .observer = writer };
}

/* For a format that is written while the input is read. */
static int open_early(struct reader *reader, struct destination *destination, struct error *err)
{
	if (destination_open(destination, reader->options.output, false, err) < 0)
		return error_result(err);
	reader->no_progress = !destination_is_on_disk(destination);
	return 0;
}

static int write_trace(struct reader *reader, struct trace_writer *writer, warning_vec *cautions,
		       struct error *err)
{
	const struct profile_options options = beside(trace_writer_sink(writer));
	auto_profile struct profile *profile =
		profile_new(&reader->functions, &reader->filter, &options);

	/* Unlike reader_profile(), this takes an input that has only switches. */
	if (reader_run(reader, &profile->sink, err) < 0)
		return error_result(err);
	count_cautions(profile, cautions);
	if (trace_writer_finish(writer, cautions))
		return 0;
	return fail(
		err, ENODATA,
		"%s (%s) has neither context switches nor samples with times; try 'pmccollect info'",
		reader_name(reader), reader->catalog.format);
}

int export_trace(struct reader *reader, const char *event maybe_unused, warning_vec *cautions,
		 struct error *err)
{
	struct destination destination;
	struct trace_writer *writer;
	int status;

	if (open_early(reader, &destination, err) < 0)
		return error_result(err);
	writer = trace_writer_new(destination.terminal.file, &reader->functions, &reader->filter);
	status = write_trace(reader, writer, cautions, err);
	trace_writer_free(writer);
	return destination_end(&destination, status, err);
}

static struct profile *read_samples(struct reader *reader, struct profile_options options,
				    warning_vec *cautions, struct error *err)
{
	auto_profile struct profile *profile = reader_profile(reader, &options, err);
	const uint64_t *events = reader->catalog.census.events;

	if (!profile)
		return NULL;
	if (!events[EVENT_SAMPLE] && !events[EVENT_WAIT])
		warnings_add(cautions, CAUTION_NO_SAMPLES, reader_name(reader));
	profile_cautions(profile, cautions);
	return take_pointer(&profile);
}

static int write_script(struct reader *reader, const char *event, FILE *out, warning_vec *cautions,
			struct error *err)
{
	scoped(script_writer_fini) struct script_writer writer = { out,
								   .functions =
									   &reader->functions };
	const struct sample_client client = { event, script_write_sample, .argument = &writer };
	scoped(sample_stream_fini) struct sample_stream stream;
	auto_profile struct profile *profile = NULL;

	sample_stream_init(&stream, &reader->functions, &reader->filter, &client);
	profile = read_samples(reader, beside(&stream.sink), cautions, err);
	if (!profile || sample_stream_check(&stream, profile, cautions, err) < 0)
		return error_result(err);
	if (writer.lacks_times)
		warnings_add(cautions, "samples in %s have no time, and are written with 0",
			     reader_name(reader));
	script_write_cautions(&writer, cautions);
	return 0;
}

int export_script(struct reader *reader, const char *event, warning_vec *cautions,
		  struct error *err)
{
	struct destination destination;

	if (reader->input.format == &aspt_format)
		return fail(
			err, ENODATA,
			"the script format gives each sample a time and a pid, and an .aspt file has neither; use the folded format");
	if (open_early(reader, &destination, err) < 0)
		return error_result(err);
	return destination_end(
		&destination, write_script(reader, event, destination.terminal.file, cautions, err),
		err);
}

int export_firefox(struct reader *reader, const char *event, warning_vec *cautions,
		   struct error *err)
{
	scoped(firefox_tracks_fini) struct firefox_tracks tracks;
	/* Its stacks say which names to look up. */
	const struct profile_options options = { .stacks = true,
						 .split.threads = true,
						 .observer = &tracks.sink };
	auto_profile struct profile *profile = NULL;
	struct destination destination;

	firefox_tracks_init(&tracks, &reader->functions, &reader->filter, event);
	profile = read_samples(reader, options, cautions, err);
	if (!profile || firefox_tracks_check(&tracks, profile, cautions, err) < 0 ||
	    destination_open(&destination, reader->options.output, false, err) < 0)
		return error_result(err);
	progress_line_find_names(&reader->progress, profile, true);
	return destination_end(
		&destination,
		firefox_write(destination.terminal.file, &tracks, profile, cautions, err), err);
}
