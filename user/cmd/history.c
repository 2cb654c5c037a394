// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <sys/stat.h>
#include <time.h>

#include "analyse/compare/suite.h"
#include "cmd/reader.h"
#include "history/output.h"
#include "history/page.h"
#include "history/result_file.h"
#include "history/summarise.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

#define FORMAT_PAGE (FORMAT_MARKDOWN + 1) /* the next of our choices; never a table_format */
#define FORMAT_UNSET (-1)
#define USAGE_ADD "pmccollect history --add FILE --label TEXT DIR"

struct history_request {
	const char *folder;
	text_vec added;
	const char *label;
	uint64_t date_ns;
	struct reader_options reading;
	struct trend_options selection;
	int format;
};

struct addition {
	char *path;
	char *benchmark;
};

typedef vec_of(struct addition) addition_vec;

static int set_format(void *field, const char *value, struct error *err)
{
	static const char *const names[] = { [FORMAT_TABLE] = "table",
					     [FORMAT_JSON] = "json",
					     [FORMAT_CSV] = "csv",
					     [FORMAT_MARKDOWN] = "markdown",
					     [FORMAT_PAGE] = "html" };

	return *(int *)field = option_choose(value, "format", names, ARRAY_SIZE(names), err);
}

static int set_date(void *field, const char *value, struct error *err)
{
	struct tm calendar = { 0 };
	const char *end = strptime(value, "%Y-%m-%dT%H:%M:%S%z", &calendar);
	long offset = calendar.tm_gmtoff;
	uint64_t seconds = end && !*end ? (uint64_t)(timegm(&calendar) - offset) : 0;

	if ((!seconds && !parse_u64(value, &seconds)) || !seconds ||
	    seconds > INT64_MAX / NS_PER_SECOND)
		return fail(
			err, EINVAL,
			"'%s' is neither seconds since 1970 nor a time such as 2025-03-01T12:00:00Z; use \"$(git log -1 --format=%%ct)\"",
			value);
	*(uint64_t *)field = seconds * NS_PER_SECOND;
	return 0;
}

static int set_min_change(void *field, const char *value, struct error *err)
{
	if (!parse_real(value, field) || *(double *)field < 0)
		return fail(err, EINVAL, "'%s' is not a percentage of 0 or more, such as 0.5",
			    value);
	return 0;
}

#define AT(field) offsetof(struct history_request, field)

static const struct option_spec adding_specs[] = {
	{ "add", 0, "FILE", option_texts, AT(added),
	  "store this recording, or each in this folder; repeatable" },
	{ "label", 0, "TEXT", option_text, AT(label), "the commit that was measured" },
	{ "date", 0, "TIME", set_date, AT(date_ns),
	  "the commit's time, which orders it: git's %ct or %cI\n(default: when its label was first added)" },
	{ "benchmark", 0, "NAME", option_text, AT(selection.benchmark),
	  "its name (default: FILE's, without the extension);\nwithout --add, show only this one" },
	{ 0 }
};

static const struct option_spec showing_specs[] = {
	{ "event", 'e', "EVENT", option_text, AT(selection.counter), "show only this counter" },
	{ "last", 0, "N", option_u64, AT(selection.last_commits),
	  "use the last N commits (default: 1000; 0 for all)" },
	{ "min-change", 0, "PERCENT", set_min_change, AT(selection.min_change_percent),
	  "report nothing smaller (default: 0.1)" },
	{ "format", 0, "FORMAT", set_format, AT(format),
	  "table, json, csv, markdown, or html for charts" },
	{ "output", 'o', "FILE", option_text, AT(reading.output),
	  "write here; a name that ends in .html gives charts" },
	{ 0 }
};

static void additions_fini(addition_vec *additions)
{
	vec_for_each(addition, additions) {
		free(addition->path);
		free(addition->benchmark);
	}
	vec_fini(additions);
}

static int check_name(const char *what, const char *name, struct error *err)
{
	if (*name && strlen(name) <= RESULT_MAX_NAME)
		return 0;
	return fail(err, EINVAL, "the %s is %s; give --%s a text of 1 to %d bytes", what,
		    *name ? "too long" : "empty", what, RESULT_MAX_NAME);
}

/* Unless @benchmark is given, it is @name without its extension. */
static int plan_file(addition_vec *additions, const char *path, const char *name,
		     const char *benchmark, struct error *err)
{
	const char *base = file_base_name(name), *dot = strrchr(base, '.');
	const char *end = dot && dot > base ? dot : base + strcspn(base, "/");
	auto_free char *stem = alloc_printf("%.*s", (int)(end - name), name);
	struct addition *addition = vec_add(additions);

	*addition = (struct addition){ alloc_string(path), text_escaped(benchmark ?: stem) };
	if (!benchmark && !strcmp(path, "-"))
		return fail(err, EINVAL, "standard input has no name; give one with --benchmark");
	for (const struct addition *other = additions->items; other < addition; other++) {
		if (!strcmp(other->benchmark, addition->benchmark))
			return fail(
				err, EINVAL,
				"%s and %s would both be the benchmark '%s'; add each alone, with a --benchmark of its own",
				other->path, path, other->benchmark);
	}
	return check_name("benchmark", addition->benchmark, err);
}

static int plan_path(addition_vec *additions, const char *path, const char *benchmark,
		     struct error *err)
{
	scoped(paths_fini) path_vec files = { 0 };
	struct stat status = { 0 };

	if (strcmp(path, "-") != 0 && stat(path, &status) < 0)
		return fail(err, errno, "cannot read %s: %m; give --add a recording", path);
	if (!S_ISDIR(status.st_mode) || input_is_one_folder(path))
		return plan_file(additions, path, file_base_name(path), benchmark, err);
	if (suite_list_files(path, &files, err) < 0)
		return error_result(err);
	if (!files.count)
		return fail(err, ENOENT, "%s is empty; record into it first", path);
	vec_for_each(name, &files) {
		auto_free char *file = suite_file_path(path, *name);

		if (plan_file(additions, file, *name, benchmark, err) < 0)
			return error_result(err);
	}
	return 0;
}

static int add_recording(const struct history_request *request, const struct addition *addition,
			 const char *label, struct error *err)
{
	const struct grouping by_function = { .keys = { KEY_FUNCTION }, .key_count = 1 };
	const struct profile_options options = grouping_profile_options(&by_function);
	auto_reader struct reader reader = { 0 };
	auto_profile struct profile *profile = NULL;
	scoped(strings_fini) struct strings texts = { 0 };
	scoped(warnings_fini) warning_vec warnings = { 0 };
	scoped(result_fini) struct result result = { .benchmark = addition->benchmark,
						     .label = label,
						     .date_ns = request->date_ns };
	int superseded;

	reader_options_copy(&request->reading, addition->path, &reader.options);
	if (reader_open(&reader, err) < 0)
		return error_result(err);
	profile = reader_profile(&reader, &options, err);
	if (!profile ||
	    result_summarise(&result, profile, reader_name(&reader), &texts, &warnings, err) < 0)
		return error_result(err);
	superseded = history_store(request->folder, &result, err);
	if (superseded < 0)
		return superseded;
	say_cautions(&warnings);
	say("added %s at %s%s", addition->benchmark, label,
	    superseded ? ", in place of its earlier result" : "");
	return 0;
}

/* One bad recording does not keep the others out. */
static int add_recordings(const struct history_request *request, struct error *err)
{
	scoped(additions_fini) addition_vec additions = { 0 };
	auto_free char *label = request->label ? text_escaped(request->label) : NULL;
	int status = 0;

	if (!label)
		return fail(err, EINVAL, "--add needs the commit's name: " USAGE_ADD);
	if (request->format != FORMAT_UNSET || request->reading.output ||
	    request->selection.counter)
		return fail(
			err, EINVAL,
			"--add only stores; give --format, -o and --event to 'pmccollect history DIR' afterwards");
	if (check_name("label", label, err) < 0)
		return error_result(err);
	vec_for_each(path, &request->added) {
		if (plan_path(&additions, *path, request->selection.benchmark, err) < 0)
			return error_result(err);
	}
	vec_for_each(addition, &additions) {
		if (add_recording(request, addition, label, err) < 0) {
			say("%s is not added: %s", addition->benchmark, err->message);
			status = STATUS_REFUSED;
		}
	}
	return status;
}

static int show_history(const struct history_request *request, struct error *err)
{
	const char *output = request->reading.output;
	scoped(history_fini) struct history history = { 0 };
	scoped(trends_fini) struct trends trends = { 0 };
	struct destination destination;
	int format = request->format, status;

	if (request->label || request->date_ns)
		return fail(err, EINVAL, "--label and --date go with --add: " USAGE_ADD);
	if (format == FORMAT_UNSET)
		format = output && !fnmatch("*.html", output, FNM_CASEFOLD) ? FORMAT_PAGE :
									      FORMAT_TABLE;
	status = history_load(&history, request->folder, err) ?:
			 trends_init(&trends, &history, &request->selection, err);
	say_cautions(&history.warnings);
	if (status < 0 || destination_open(&destination, output, format == FORMAT_TABLE, err) < 0)
		return error_result(err);
	if (format == FORMAT_PAGE)
		trends_write_page(&trends, destination.terminal.file);
	else
		trends_write(&trends, format, &destination.terminal);
	return destination_close(&destination, err);
}

static void request_fini(struct history_request *request)
{
	vec_fini(&request->added);
	reader_options_fini(&request->reading);
}

static int run_history(const struct command *command, int argc, char **argv, struct error *err)
{
	scoped(request_fini) struct history_request request = {
		.selection = { .last_commits = DEFAULT_COMMITS,
			       .min_change_percent = DEFAULT_MIN_CHANGE_PERCENT },
		.format = FORMAT_UNSET,
	};
	const struct option_group groups[] = {
		{ "Adding", adding_specs, &request },
		{ "Showing", showing_specs, &request },
		{ "Finding binaries, with --add", reader_lookup_specs, &request.reading },
	};
	int first = options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err);

	if (first < 0)
		return first;
	if (argc - first != 1 || !*argv[first])
		return fail(
			err, EINVAL,
			"history needs one folder, and an --add for each recording: " USAGE_ADD);
	if (result_check_support(err) < 0)
		return error_result(err);
	request.folder = argv[first];
	return request.added.count ? add_recordings(&request, err) : show_history(&request, err);
}

const struct command history_command = {
	.name = "history",
	.summary = "Keep each commit's results, and find where they changed",
	.operands = "DIR",
	.details =
		"With --add, it stores a summary of a recording in DIR, which can be kept in git.\n"
		"Without, it names each step and slow drift, with its commit and functions.",
	.example =
		"pmccollect history --add parse.data --label \"$(git rev-parse --short HEAD)\" results\n"
		"pmccollect history results\n"
		"pmccollect history -o history.html results",
	.run = run_history,
};
