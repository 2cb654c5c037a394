// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/reader.h"
#include "output/annotation.h"
#include "output/annotation_pair.h"
#include "util/scope.h"

struct annotate_options {
	enum table_format format;
	bool all;
	const char *base;
};

static const struct option_spec specs[] = {
	FORMAT_OPTION(offsetof(struct annotate_options, format)),
	{ "all", 0, NULL, option_true, offsetof(struct annotate_options, all),
	  "show the whole of a long function, not only the parts with counts" },
	{ "base", 0, "FILE", option_text, offsetof(struct annotate_options, base),
	  "show this earlier recording's counts beside the input's" },
	{ 0 },
};

static const struct profile_options leaves_only;

static int annotate_one(struct reader *reader, const struct annotate_options *options,
			const char *name, struct error *err)
{
	auto_profile struct profile *profile = reader_profile(reader, &leaves_only, err);
	scoped(annotation_fini) struct annotation annotation = { 0 };
	scoped(warnings_fini) warning_vec cautions = { 0 };
	int function = profile ? annotation_find(profile, name, err) : -1;
	struct destination destination;

	if (function < 0 ||
	    annotation_init(&annotation, profile, &reader->options.lookup, function, err) < 0 ||
	    destination_open(&destination, reader->options.output, true, err) < 0)
		return error_result(err);
	annotation_write(&annotation, options->format, options->all, &destination.terminal);
	if (destination_close(&destination, err) < 0)
		return error_result(err);
	say_warnings(&reader->catalog);
	vec_for_each(note, &annotation.missing)
		say("%s", *note);
	profile_cautions(profile, &cautions);
	say_cautions(&cautions);
	return 0;
}

static int annotate_both(struct reader *reader, const struct annotate_options *options,
			 const char *name, struct error *err)
{
	auto_reader struct reader base_reader = { 0 };
	auto_profile struct profile *base = NULL, *new = NULL;
	scoped(annotation_pair_fini) struct annotation_pair pair = { 0 };
	scoped(warnings_fini) warning_vec cautions = { 0 };
	struct destination destination;

	if (!strcmp(options->base, "-") &&
	    vec_any(path, &reader->options.inputs, !strcmp(*path, "-")))
		return fail(err, EINVAL, "only one side can be standard input; name a file");
	reader_options_copy(&reader->options, options->base, &base_reader.options);
	if (reader_open(&base_reader, err) < 0 ||
	    !(base = reader_profile(&base_reader, &leaves_only, err)) ||
	    !(new = reader_profile(reader, &leaves_only, err)))
		return error_result(err);
	pair.matching =
		(struct matching){ .profiles = { base, new },
				   .names = { reader_name(&base_reader), reader_name(reader) } };
	if (annotation_pair_init(&pair, &reader->options.lookup, name, err) < 0 ||
	    destination_open(&destination, reader->options.output, true, err) < 0)
		return error_result(err);
	annotation_pair_write(&pair, options->format, options->all, &destination.terminal);
	if (destination_close(&destination, err) < 0)
		return error_result(err);
	say_warnings(&base_reader.catalog);
	say_warnings(&reader->catalog);
	vec_for_each(note, &pair.missing)
		say("%s", *note);
	matching_cautions(&pair.matching, &cautions);
	say_cautions(&cautions);
	return 0;
}

static int run_annotate(const struct command *command, int argc, char **argv, struct error *err)
{
	auto_reader struct reader reader = { 0 };
	struct annotate_options options = { .format = FORMAT_TABLE };
	const struct option_group groups[] = { { "Options", specs, &options },
					       READER_OPTION_GROUPS(&reader.options) };
	int first = options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err);

	if (first < 0)
		return first;
	if (argc - first != 1 || !*argv[first])
		return fail(
			err, EINVAL,
			"annotate takes one FUNCTION, by the name that 'pmccollect report' shows");
	if (reader_open(&reader, err) < 0)
		return error_result(err);
	return (options.base ? annotate_both : annotate_one)(&reader, &options, argv[first], err);
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "Show a function's source lines and instructions with their counts",
	.operands = "FUNCTION",
	.details =
		"A C++ name needs no parameters. FUNCTION@MODULE or FUNCTION@FILE picks among namesakes.",
	.example = "pmccollect annotate parse\n"
		   "pmccollect annotate parse --base old.data -i new.data\n"
		   "pmccollect annotate parse --substitute /build/app=$HOME/app",
	.run = run_annotate,
};
