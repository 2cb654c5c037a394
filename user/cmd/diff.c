// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/stat.h>

#include "cmd/diff_files.h"
#include "cmd/diff_suite.h"
#include "import/input.h"
#include "util/scope.h"

static bool is_folder(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode) && !input_is_one_folder(path);
}

static int diff_folders(const struct diff_options *options, char *const *paths, struct error *err)
{
	scoped(suite_fini) struct suite suite = { .names = { paths[SIDE_BASE], paths[SIDE_NEW] } };

	for (int side = 0; side < SIDE_COUNT; side++) {
		if (!is_folder(paths[side]))
			return fail(
				err, ENOTDIR,
				"%s is a folder, but %s %s; give two folders, or two recordings",
				paths[!side], paths[side],
				access(paths[side], F_OK) ? "is missing" : "is not");
	}
	if (suite_add_folders(&suite, err) < 0)
		return error_result(err);
	return diff_suite(options, &suite, err);
}

static int refuse_input(void *field maybe_unused, const char *value maybe_unused, struct error *err)
{
	return fail(err, EINVAL, "diff takes its inputs as operands: pmccollect diff BASE NEW");
}

static int run_diff(const struct command *command, int argc, char **argv, struct error *err)
{
	static const struct option_spec refused[] = {
		{ "input", 'i', "FILE", refuse_input, 0, NULL }, { 0 }
	};
	scoped(diff_options_fini) struct diff_options options = DIFF_DEFAULTS;
	const struct option_group groups[] = { { "Comparison", diff_specs, &options },
					       { NULL, refused, &options },
					       READER_OPTION_GROUPS(&options.reader) };
	int first = options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err);

	if (first < 0)
		return first;
	if (argc - first != SIDE_COUNT)
		return fail(err, EINVAL, "diff needs two inputs: pmccollect diff BASE NEW");
	if (diff_options_check(&options, err) < 0)
		return error_result(err);
	if (is_folder(argv[first]) || is_folder(argv[first + 1]))
		return diff_folders(&options, argv + first, err);
	return diff_files(&options, argv + first, err);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Compare two recordings, and fail a build that got slower",
	.operands = "BASE NEW",
	.details =
		"Rows are matched by name. Record with -r, so that run-to-run noise is known.\n"
		"Two folders are a suite: their recordings are paired by name, and judged together.\n"
		"The exit status is 1 when a gate fails, and 2 when it cannot be judged.",
	.example = "pmccollect diff old.data new.data\n"
		   "pmccollect diff --fail-above instructions:u=0.5 --format markdown old/ new/",
	.run = run_diff,
};
