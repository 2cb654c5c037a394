// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/stat.h>

#include "cmd/browser_input.h"
#include "util/alloc.h"
#include "util/scope.h"
#include "workload/launch.h"

/*
 * Lists and narrowings read the files again. They stay open, so a new recording that takes the name of one
 * changes nothing.
 */
struct browse_job {
	struct browser_input common;
	struct input base;
	char *base_path;
	uint64_t stamps[SIDE_COUNT];
};

#define browse_job_of(pointer) container_of(browser_input_of(pointer), struct browse_job, common)

static void job_fini(struct browse_job *job)
{
	browser_input_fini(&job->common);
	input_close(&job->base);
	free(job->base_path);
}

/* It changes when a file of @input is written. */
static uint64_t stamp_of(const struct input *input)
{
	uint64_t stamp = 0;

	vec_for_each(stream, &input->streams) {
		struct stat status = { 0 };

		fstat(stream->fd, &status);
		stamp = hash_mix(hash_mix(stamp, status.st_size),
				 pair_key(status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
	}
	return stamp;
}

static int open_for_good(struct input *input, const text_vec *paths, uint64_t *stamp,
			 struct error *err)
{
	if (vec_any(path, paths, !strcmp(*path, "-")) && isatty(STDIN_FILENO))
		return fail(err, EINVAL, "standard input is the keyboard; name a file");
	if (input_open(input, paths->items, paths->count, err) < 0)
		return error_result(err);
	vec_for_each(stream, &input->streams) {
		if (stream_make_seekable(stream, err) < 0)
			return error_result(err);
	}
	*stamp = stamp_of(input);
	return 0;
}

static int check_unchanged(const struct input *input, uint64_t stamp, struct error *err)
{
	if (stamp_of(input) == stamp)
		return 0;
	return fail(err, ESTALE, "%s has been written since it was opened; start browse again",
		    input->streams.items[0].path);
}

static struct snapshot *compare_inputs(struct browse_job *job, struct reading *reading,
				       struct error *err)
{
	const char *base = reading->base;

	/* The base changes only if the one before was never shown. */
	if (!job->base_path || strcmp(base, job->base_path) != 0) {
		input_close(&job->base);
		free(job->base_path);
		job->base_path = alloc_string(base);
		if (open_for_good(&job->base, &(text_vec){ (const char **)&job->base_path, 1, 1 },
				  &job->stamps[SIDE_BASE], err) < 0) {
			free(take_pointer(&job->base_path));
			return NULL;
		}
	}
	if (check_unchanged(&job->base, job->stamps[SIDE_BASE], err) < 0 ||
	    check_unchanged(&job->common.input, job->stamps[SIDE_NEW], err) < 0)
		return NULL;
	return browser_input_compare(&job->common, reading, &job->base, err);
}

static struct snapshot *read_input(void *source, struct reading *reading, struct error *err)
{
	struct browse_job *job = browse_job_of(source);

	if (reading->question.compares)
		return compare_inputs(job, reading, err);
	/* The first reading may be of a file that is still being recorded. */
	if (reading->is_in_background &&
	    check_unchanged(&job->common.input, job->stamps[SIDE_NEW], err) < 0)
		return NULL;
	return browser_input_read(&job->common, reading, err);
}

/* Before the screen opens, so that a mistake on the command line is an error like any other. */
static int read_first(struct browsing *browsing, struct error *err)
{
	struct snapshot *snapshot;
	struct ranking ranking;

	browsing->is_comparing = browsing->base;
	snapshot = browsing_read_first(browsing, err);
	if (!snapshot)
		return error_result(err);
	return ranking_choose(snapshot->profile, &snapshot->metrics, browsing->measure, &ranking,
			      err);
}

static int refuse_output(void *field maybe_unused, const char *value maybe_unused,
			 struct error *err)
{
	return fail(err, EINVAL, "browse writes no file; use 'pmccollect report' or 'export'");
}

static const struct option_spec browse_specs[] = {
	{ "metrics", 'M', "NAME[,...]", option_texts, offsetof(struct browser_input, selected),
	  "show only these of the metrics that were recorded" },
	{ "base", 0, "FILE", option_owned_text, offsetof(struct browser_input, browsing.base),
	  "start with the changes from this earlier recording" },
	{ "output", 'o', "FILE", refuse_output, 0, NULL },
	{ 0 }
};

static int run_browse(const struct command *command, int argc, char **argv, struct error *err)
{
	scoped(job_fini) struct browse_job job = {
		.common = { .source = { read_input, .fds = { -1, -1 } },
			    .browsing.source = &job.common.source }
	};
	struct browser_input *common = &job.common;
	const struct option_group groups[] = { { "Options", browser_specs, common },
					       { NULL, browse_specs, common },
					       READER_OPTION_GROUPS(&common->options) };
	int first = options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err), ending;

	if (first < 0 || display_check("'pmccollect report'", err) < 0)
		return error_result(err);
	while (first < argc)
		vec_push(&common->options.inputs, argv[first++]);
	common->filters_callers = common->browsing.children;
	if (!common->options.inputs.count)
		vec_push(&common->options.inputs, DEFAULT_RECORDING);
	if (open_for_good(&common->input, &common->options.inputs, &job.stamps[SIDE_NEW], err) <
		    0 ||
	    read_first(&common->browsing, err) < 0)
		return error_result(err);
	ending = browser_run(&common->browsing, err);
	return ending > 0 ? STATUS_SIGNALLED + ending : ending;
}

const struct command browse_command = {
	.name = "browse",
	.summary = "Explore a profile in the terminal",
	.operands = "[FILE]",
	.details =
		"Enter shows a function's callers and callees, a its source and instructions, and F a\n"
		"flame graph. ? lists all the keys.",
	.example = "pmccollect browse\n"
		   "pmccollect browse --base old.data -i new.data",
	.run = run_browse,
};
