// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/stat_options.h"

#include <libgen.h>
#include <sys/stat.h>

#include "cmd/reader_options.h"
#include "util/alloc.h"
#include "util/scope.h"

#define FIELD(name) offsetof(struct stat_options, name)

static int option_interval(void *field, const char *value, struct error *err)
{
	if (option_milliseconds(field, value, err) < 0)
		return error_result(err);
	return *(uint64_t *)field >= NS_PER_MS ? 0 : fail(err, EINVAL, "give at least 1 ms");
}

static int option_csv(void *field, const char *value maybe_unused, struct error *err)
{
	return option_format(field, "csv", err);
}

static int option_json(void *field, const char *value maybe_unused, struct error *err)
{
	return option_format(field, "json", err);
}

static const struct option_spec counting_specs[] = {
	{ "passes", 0, NULL, option_true, FIELD(capture.passes),
	  "spread more events than the PMU has over several runs" },
	{ "metric", 0, "NAME=EXPR", option_texts, FIELD(metrics),
	  "add a value, such as cpi=cycles/instructions; repeatable" },
	{ 0 }
};

static const struct option_spec output_specs[] = {
	{ "by", 0, "KEY[,KEY...]", option_grouping, FIELD(grouping),
	  "also show rows by thread, process, cpu, domain or region" },
	{ "interval-print", 'I', "MS", option_interval, FIELD(capture.interval_ns),
	  "also show the counts of each interval" },
	{ "format", 0, "FORMAT", option_format, FIELD(format), "table (default), json or csv" },
	{ "output", 'o', "FILE", option_text, FIELD(output),
	  "write there, away from the command's own output" },
	{ "save", 0, "FILE", option_text, FIELD(save), "keep the counts as a recording, for diff" },
	{ "append", 0, NULL, option_true, FIELD(append), "add the runs to that recording" },
	{ "field-separator", 'x', "SEPARATOR", option_csv, FIELD(format), NULL },
	{ "json-output", 'j', NULL, option_json, FIELD(format), NULL },
	{ 0 }
};

/* Without touching it: a run that is refused must leave the file as it was. */
static int check_writable(const char *path, struct error *err)
{
	auto_free char *copy = alloc_string(path);
	struct stat status;
	bool exists = stat(path, &status) == 0;

	if (exists && S_ISDIR(status.st_mode))
		errno = EISDIR;
	else if ((exists || errno == ENOENT) && !access(exists ? path : dirname(copy), W_OK))
		return 0;
	return fail(err, errno, "cannot write %s: %m; name another file with -o", path);
}

static int check(struct stat_options *options, struct error *err)
{
	bool to_file = options->output && strcmp(options->output, "-") != 0;

	if (grouping_needs_samples(&options->grouping))
		return fail(
			err, EINVAL,
			"--by: only samples tell where in the code a count is; use record and report");
	if (options->append && !options->save)
		return fail(err, EINVAL, "--append adds to a recording: name it with --save");
	if (options->save && !strcmp(options->save, to_file ? options->output : "-"))
		return fail(err, EINVAL,
			    "--save and the output need a file each: name one with -o");
	options->capture.stdout_is_taken = options->save && !strcmp(options->save, "-");
	return to_file ? check_writable(options->output, err) : 0;
}

int stat_options_parse(struct stat_options *options, const struct command *command, int argc,
		       char **argv, struct error *err)
{
	const struct option_group groups[] = {
		{ "Counting", capture_event_specs, &options->capture },
		{ NULL, counting_specs, options },
		CAPTURE_OPTION_GROUPS(&options->capture),
		{ "Output", output_specs, options },
	};
	int first;

	options->capture = CAPTURE_DEFAULTS;
	options->capture.counts_only = true;
	first = options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err);
	if (first < 0)
		return first;
	options->capture.argv = first < argc ? argv + first : NULL;
	return check(options, err);
}

void stat_options_fini(struct stat_options *options)
{
	capture_options_fini(&options->capture);
	vec_fini(&options->metrics);
}
