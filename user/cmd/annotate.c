// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/reader.h"
#include "output/annotation.h"
#include "util/scope.h"

struct annotate_options {
	enum table_format format;
	bool all;
};

static const struct option_spec specs[] = {
	FORMAT_OPTION(offsetof(struct annotate_options, format)),
	{ "all", 0, NULL, option_true, offsetof(struct annotate_options, all),
	  "show the whole of a long function, not only the parts with counts" },
	{ 0 },
};

static int run_annotate(const struct command *command, int argc, char **argv, struct error *err)
{
	auto_reader struct reader reader = { 0 };
	struct annotate_options options = { .format = FORMAT_TABLE };
	const struct option_group groups[] = { { "Options", specs, &options },
					       READER_OPTION_GROUPS(&reader.options) };
	const struct profile_options profile_options = { 0 };
	int first = options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err);
	auto_profile struct profile *profile = NULL;
	scoped(annotation_fini) struct annotation annotation = { 0 };
	scoped(warnings_fini) warning_vec cautions = { 0 };
	struct destination destination;

	if (first < 0)
		return first;
	if (argc - first != 1 || !*argv[first])
		return fail(
			err, EINVAL,
			"annotate takes one FUNCTION, by the name that 'pmccollect report' shows");
	if (reader_open(&reader, err) < 0 ||
	    !(profile = reader_profile(&reader, &profile_options, err)) ||
	    annotation_init(&annotation, profile, &reader.options.lookup, argv[first], err) < 0 ||
	    destination_open(&destination, reader.options.output, true, err) < 0)
		return error_result(err);
	annotation_write(&annotation, options.format, options.all, &destination.terminal);
	if (destination_close(&destination, err) < 0)
		return error_result(err);
	say_warnings(&reader.catalog);
	vec_for_each(note, &annotation.missing)
		say("%s", *note);
	profile_cautions(profile, &cautions);
	say_cautions(&cautions);
	return 0;
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "Show a function's source lines and instructions with their counts",
	.operands = "FUNCTION",
	.details =
		"A C++ name needs no parameters. FUNCTION@MODULE or FUNCTION@FILE picks among namesakes.",
	.example = "pmccollect annotate parse\n"
		   "pmccollect annotate parse --substitute /build/app=$HOME/app",
	.run = run_annotate,
};
