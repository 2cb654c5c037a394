// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/info.h"

#include "cmd/reader.h"
#include "util/scope.h"

#define DEFAULT_TOP 25

struct info_options {
	uint64_t top;
	enum table_format format;
};

static const struct option_spec info_specs[] = {
	{ "top", 0, "N", option_u64, offsetof(struct info_options, top),
	  "rows in each table for people (default 25; 0 for all)" },
	{ "format", 0, "FORMAT", option_format, offsetof(struct info_options, format),
	  "table (default), json or csv" },
	{ 0 }
};

static int describe_input(struct reader *reader, const struct info_options *options,
			  struct error *err)
{
	scoped(stack_quality_fini) struct stack_quality quality;
	struct info info = { reader->input.format, &reader->catalog, &quality, options->format,
			     options->top && options->format == FORMAT_TABLE ? options->top :
									       SIZE_MAX };
	struct destination destination;

	stack_quality_init(&quality, &reader->catalog, &reader->filter);
	if (reader_run(reader, &quality.sink, err) < 0 ||
	    destination_open(&destination, reader->options.output, options->format == FORMAT_TABLE,
			     err) < 0)
		return error_result(err);
	stack_quality_finish(&quality);
	info_write(&info, &destination.terminal);
	return destination_close(&destination, err);
}

static int run_info(const struct command *command, int argc, char **argv, struct error *err)
{
	struct info_options options = { .top = DEFAULT_TOP };
	auto_reader struct reader reader = { 0 };
	const struct option_group groups[] = { { "Options", info_specs, &options },
					       READER_OPTION_GROUPS(&reader.options) };

	if (options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err) < 0 ||
	    reader_open(&reader, err) < 0)
		return error_result(err);
	return describe_input(&reader, &options, err);
}

const struct command info_command = {
	.name = "info",
	.summary = "Show the ledger, losses, and how well stacks were unwound",
	.details =
		"Filters choose the samples and switches. The ledger is always the whole input's.",
	.example = "pmccollect info -i pmc.data --format json",
	.run = run_info,
};
