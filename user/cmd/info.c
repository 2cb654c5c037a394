// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/info.h"

#include "analyse/views/cautions.h"
#include "cmd/reader.h"
#include "util/scope.h"

static const struct option_spec info_specs[] = {
	{ "top", 0, "N", option_u64, offsetof(struct info, most_rows),
	  "rows in each table for people (default 25; 0 for all)" },
	FORMAT_OPTION(offsetof(struct info, format)),
	{ 0 }
};

static void warn_of_stretch(const struct stack_quality *quality)
{
	scoped(warnings_fini) warning_vec cautions = { 0 };

	for (size_t i = 0; i < quality->catalog->counters.count; i++) {
		struct ledger ledger = accounting_ledger(quality->accounting, i);

		trigger_cautions(quality->catalog, i, &ledger, &cautions);
	}
	say_cautions(&cautions);
}

static int run_info(const struct command *command, int argc, char **argv, struct error *err)
{
	auto_reader struct reader reader = { 0 };
	scoped(stack_quality_fini) struct stack_quality quality = { 0 };
	struct info info = { .quality = &quality, .most_rows = DEFAULT_TOP };
	const struct option_group groups[] = { { "Options", info_specs, &info },
					       READER_OPTION_GROUPS(&reader.options) };
	struct destination destination;

	if (options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err) < 0 ||
	    reader_open(&reader, err) < 0)
		return error_result(err);
	info.source = reader.input.format;
	info.catalog = &reader.catalog;
	if (!info.most_rows || info.format != FORMAT_TABLE)
		info.most_rows = UINT64_MAX;
	stack_quality_init(&quality, &reader.catalog, &reader.filter);
	if (reader_run(&reader, &quality.sink, err) < 0 ||
	    destination_open(&destination, reader.options.output, info.format == FORMAT_TABLE,
			     err) < 0)
		return error_result(err);
	stack_quality_finish(&quality);
	info_write(&info, &destination.terminal);
	if (destination_close(&destination, err) < 0)
		return error_result(err);
	warn_of_stretch(&quality);
	return 0;
}

const struct command info_command = {
	.name = "info",
	.summary = "Show the ledger, losses, and how well stacks were unwound",
	.details =
		"Filters choose the samples and switches. The ledger is always the whole input's.",
	.example = "pmccollect info -i pmc.data --format json",
	.run = run_info,
};
