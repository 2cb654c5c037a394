// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "cmd/reader.h"
#include "import/perf/aux_decoder.h"
#include "import/perf/aux_extract.h"
#include "import/perf/survey.h"
#include "output/table.h"
#include "util/file.h"
#include "util/scope.h"

struct aux_options {
	enum table_format format;
	const char *extract;
	id_vec cpus;
	id_vec tids;
};

typedef vec_of(const struct aux_stream *) stream_vec;

static void aux_options_fini(struct aux_options *options)
{
	vec_fini(&options->cpus);
	vec_fini(&options->tids);
}

#define AT(field) offsetof(struct aux_options, field)

static const struct option_spec aux_specs[] = {
	FORMAT_OPTION(AT(format)),
	{ "extract", 0, "FOLDER", option_text, AT(extract),
	  "also write each stream's bytes there; '-' writes one stream to the output, and no list" },
	{ "cpu", 'C', "CPUS", option_cpus, AT(cpus), "only the streams of these CPUs" },
	{ "tid", 0, "TID,...", option_ids, AT(tids), "only the streams of these threads" },
	{ 0 }
};

static int select_streams(const struct aux_index *index, const struct aux_options *options,
			  const char *name, stream_vec *out, struct error *err)
{
	bool all = !options->cpus.count && !options->tids.count;

	if (!index->streams.count)
		return fail(
			err, ENODATA,
			"%s has no AUX streams; perf records them with events such as intel_pt//, arm_spe// and cs_etm//",
			name);
	vec_for_each(stream, &index->streams) {
		if (all || ids_contain(&options->cpus, stream->cpu) ||
		    ids_contain(&options->tids, stream->tid))
			vec_push(out, stream);
	}
	if (!out->count)
		return fail(
			err, ENODATA,
			"%s has no stream of that CPU or thread; without --cpu and --tid, all are listed",
			name);
	return 0;
}

static void add_decoded(struct table *table, struct stream *file, const struct aux_index *index,
			const struct aux_stream *stream)
{
	scoped(aux_decoder_fini) struct aux_decoder decoder;

	aux_decoder_init(&decoder, file, index, stream);
	while (aux_decoder_next(&decoder))
		continue;
	table_count(table, decoder.items);
	if (index->type == AUX_ARM_SPE)
		table_count(table, decoder.dropped_records);
	table_count(table, decoder.unconverted_times);
}

static void add_columns(struct table *table, uint32_t type)
{
	table_column(table, "type", "type", COLUMN_LEFT);
	table_column(table, "cpu", "cpu", 0);
	table_column(table, "tid", "tid", 0);
	table_column(table, "bytes", "bytes", 0);
	table_column(table, "missing_bytes", "missing", 0);
	table_column(table, "truncated", "truncated", 0);
	table_column(table, "gaps", "gaps", 0);
	table_column(table, "repeated_bytes", NULL, 0);
	table_column(table, "collisions", NULL, 0);
	if (!aux_type_has_decoder(type))
		return;
	if (type == AUX_ARM_SPE) {
		table_column(table, "records", "records", COLUMN_OPTIONAL);
		table_column(table, "dropped_records", "dropped", COLUMN_OPTIONAL);
	} else {
		table_column(table, "packets", "packets", COLUMN_OPTIONAL);
	}
	table_column(table, "unconverted_times", "unconverted times", COLUMN_OPTIONAL);
}

static void write_list(const struct terminal *terminal, enum table_format format,
		       struct stream *file, const struct aux_index *index,
		       const stream_vec *streams)
{
	auto_table struct table table = { 0 };
	struct json json;

	add_columns(&table, index->type);
	for (size_t i = 0; i < streams->count; i++) {
		const struct aux_stream *stream = streams->items[i];

		table_text(&table, aux_type_name(index->type));
		table_signed(&table, MAX(stream->cpu, -1), -1);
		table_signed(&table, MAX(stream->tid, -1), -1);
		table_count(&table, stream->bytes);
		table_count(&table, stream->missing_bytes);
		table_count(&table, stream->truncated);
		table_count(&table, stream->gaps);
		table_count(&table, stream->repeated_bytes);
		table_count(&table, stream->collisions);
		if (aux_type_has_decoder(index->type))
			add_decoded(&table, file, index, stream);
	}
	if (format != FORMAT_JSON) {
		table_write(&table, format, terminal);
		return;
	}
	json = json_begin_document(terminal->file);
	table_write_json(&table, "streams", &json);
	json_end_object(&json);
}

static int extract_one(const char *output, struct stream *file, const stream_vec *streams,
		       struct error *err)
{
	struct destination destination;
	int status;

	if (streams->count != 1)
		return fail(
			err, EINVAL,
			"there are %zu streams; choose one with --cpu or --tid, or use --extract FOLDER",
			streams->count);
	if (!streams->items[0]->bytes)
		return fail(err, ENODATA, "none of the stream's data is in %s", file->path);
	if (!output && isatty(STDOUT_FILENO))
		return fail(err, EINVAL,
			    "the stream is binary; name a file with -o, or use a pipe");
	if (destination_open(&destination, output, false, err))
		return error_result(err);
	status = aux_extract_to_fd(file, streams->items[0], fileno(destination.terminal.file),
				   destination.path, err);
	return destination_end(&destination, status, err);
}

static int extract_all(const char *folder, struct stream *file, const stream_vec *streams,
		       struct error *err)
{
	uint64_t files = 0;

	if (file_make_folders(folder, err))
		return error_result(err);
	for (size_t i = 0; i < streams->count; i++) {
		if (aux_extract_to_folder(file, streams->items[i], folder, err))
			return error_result(err);
		files += streams->items[i]->bytes ? streams->items[i]->gaps + 1 : 0;
	}
	say("wrote %" PRIu64 " file%s in %s", files, plural(files), folder);
	return 0;
}

static int show_streams(struct reader *reader, const struct aux_options *options, struct error *err)
{
	struct stream *input = reader->input.streams.items;
	scoped(perf_file_close) struct perf_file file = { 0 };
	scoped(perf_survey_fini) struct perf_survey survey = { 0 };
	auto_vec stream_vec streams = { 0 };
	struct destination destination;

	if (stream_make_seekable(input, err) ||
	    perf_file_open(&file, input, &reader->catalog, err) ||
	    perf_survey_take(&survey, &file, true, err))
		return error_result(err);
	if (select_streams(&survey.aux, options, input->path, &streams, err))
		return error_result(err);
	if (options->extract && !strcmp(options->extract, "-"))
		return extract_one(reader->options.output, input, &streams, err);
	if ((options->extract && extract_all(options->extract, input, &streams, err)) ||
	    destination_open(&destination, reader->options.output, false, err))
		return error_result(err);
	write_list(&destination.terminal, options->format, input, &survey.aux, &streams);
	return destination_close(&destination, err);
}

static int run_aux(const struct command *command, int argc, char **argv, struct error *err)
{
	scoped(aux_options_fini) struct aux_options options = { 0 };
	auto_reader struct reader reader = { 0 };
	const struct option_group groups[] = {
		{ "Streams", aux_specs, &options },
		{ "Input and output", reader_input_specs, &reader.options },
	};

	if (options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err) < 0 ||
	    reader_open(&reader, err))
		return error_result(err);
	if (reader.input.format != &perf_format)
		return fail(err, ENODATA,
			    "%s (%s) has no AUX streams; only a perf.data file can have them",
			    reader_name(&reader), reader.input.format->name);
	return show_streams(&reader, &options, err);
}

const struct command aux_command = {
	.name = "aux",
	.summary = "List or extract the AUX streams of a perf.data file",
	.details =
		"An AUX stream is the hardware's own trace of one CPU or thread: Intel PT, Arm SPE,\n"
		"CoreSight or another. 'report' ranks Arm SPE records; 'dump' shows Intel PT packets.",
	.example = "pmccollect aux -i perf.data\n"
		   "pmccollect aux -i perf.data --extract streams\n"
		   "pmccollect aux -i perf.data --cpu 3 --extract - -o cpu3.pt",
	.run = run_aux,
};
