// SPDX-License-Identifier: GPL-2.0-or-later
/* The checks before a series of runs, and the series. */
#include "live/capture.h"

#include <ctype.h>
#include <inttypes.h>
#include <time.h>

#include "live/meter_plan.h"
#include "live/raw.h"
#include "live/run.h"
#include "machine/machine.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"
#include "workload/input.h"

struct capture {
	struct capture_plan plan;
	struct session
		*probe; /* without counters: it holds the series, and names kernel addresses */
	struct supervisor supervisor;
	struct control control;
	struct command_input input;
	bool has_pattern;
	regex_t pattern; /* of --ops-from */
	int raw_fd;
};

/* Add @word to a command line, quoted as a shell would need it. */
static void append_word(byte_vec *text, const char *word)
{
	bool plain = word[0];

	for (const char *at = word; *at; at++)
		plain &= isalnum((unsigned char)*at) || strchr("_-+=/.,:@%", *at);
	if (text->count)
		vec_push(text, ' ');
	if (!plain)
		vec_push(text, '\'');
	for (const char *at = word; *at; at++) {
		if (*at == '\'')
			vec_append(text, "'\\'", strlen("'\\'"));
		vec_push(text, *at);
	}
	if (!plain)
		vec_push(text, '\'');
}

static void describe_processes(const id_vec *pids, struct facts *facts)
{
	auto_free char *list = alloc_printf("%u", pids->items[0]);

	for (size_t i = 1; i < pids->count; i++) {
		auto_free char *before = list;

		list = alloc_printf("%s,%u", before, pids->items[i]);
	}
	facts_set(facts, FACT_TARGET, "process%s %s", pids->count > 1 ? "es" : "", list);
}

static void describe(const struct capture_plan *plan)
{
	const struct capture_options *options = plan->options;
	struct catalog *catalog = plan->catalog;
	auto_vec byte_vec command = { 0 };
	char date[sizeof("2000-01-01T00:00:00Z")] = "";
	time_t now = time(NULL);
	struct tm parts;

	for (char *const *word = options->argv; word && *word; word++)
		append_word(&command, *word);
	if (command.count)
		facts_set(&catalog->facts, FACT_COMMAND, "%.*s", (int)command.count, command.items);
	if (options->pids.count)
		describe_processes(&options->pids, &catalog->facts);
	else if (options->cgroup)
		facts_set(&catalog->facts, FACT_TARGET, "cgroup %s", options->cgroup);
	else if (plan->target.kind == TARGET_ALL)
		facts_set(&catalog->facts, FACT_TARGET, "every task");
	if (gmtime_r(&now, &parts) && strftime(date, sizeof(date), "%FT%TZ", &parts))
		facts_set(&catalog->facts, FACT_DATE, "%s", date);
	if (!options->counts_only)
		facts_set(&catalog->facts, FACT_MAX_STACK, "%" PRIu64, options->max_stack);
	if (!options->counts_only && !(plan->session_flags & SESSION_WAKEUPS))
		facts_set(&catalog->facts, "wakeups", "not recorded");
	machine_describe("", catalog);
}

/* What is wrong with the command line comes before what is wrong with the machine. */
static int prepare(struct capture *capture, struct error *err)
{
	struct capture_plan *plan = &capture->plan;
	const struct capture_options *options = plan->options;

	if (options->input && !options->argv)
		return fail(err, EINVAL,
			    "--input is a command's standard input: give one after --");
	if (control_open(&capture->control, options->control, err) < 0 ||
	    plan_from_options(plan, err) < 0 ||
	    command_input_open(&capture->input, options->input, options->pre, err) < 0 ||
	    (options->user && !launch_find_user(options->user, err)) ||
	    (options->ops_from &&
	     operations_compile(&capture->pattern, options->ops_from, err) < 0))
		return error_result(err);
	capture->has_pattern = options->ops_from;
	capture->probe = plan->backend->open(NULL, err);
	if (!capture->probe)
		return error_result(err);
	plan->hints = options->counts_only || options->no_hints ? NULL : capture->probe->hints;
	describe(plan);
	if (plan_settle_counters(plan, err) < 0 || meter_plan_settle(plan, err) < 0)
		return error_result(err);
	if (options->raw_path &&
	    (capture->raw_fd = raw_create(options->raw_path, plan->backend, err)) < 0)
		return error_result(err);
	return supervisor_init(&capture->supervisor, err);
}

struct capture *capture_new(const struct capture_options *options, struct catalog *catalog,
			    struct error *err)
{
	struct capture *capture = alloc_one(struct capture);

	capture->supervisor.signal_fd = capture->raw_fd = -1;
	capture->plan = (struct capture_plan){ options, backend_choose(options->backend),
					       .catalog = catalog };
	if (prepare(capture, err) == 0)
		return capture;
	capture_free(capture);
	return NULL;
}

void capture_free(struct capture *capture)
{
	if (!capture)
		return;
	supervisor_fini(&capture->supervisor);
	if (capture->probe)
		capture->plan.backend->close(capture->probe);
	plan_fini(&capture->plan);
	control_close(&capture->control);
	command_input_close(&capture->input);
	if (capture->has_pattern)
		regfree(&capture->pattern);
	release_fd(&capture->raw_fd);
	free(capture);
}

struct kernel_namer capture_kernel_namer(struct capture *capture)
{
	return (struct kernel_namer){ capture->plan.backend->name_address, capture->probe };
}

struct capture_plan *capture_plan_of(struct capture *capture)
{
	return &capture->plan;
}

/* The --pre command runs as the caller and unpinned, since it may have to drop caches. */
static int run_pre(struct capture *capture, struct error *err)
{
	const struct capture_options *options = capture->plan.options;
	char *argv[] = { (char *)"/bin/sh", (char *)"-c", (char *)options->pre, NULL };
	struct launch_options how = { .argv = argv, .stdout_fd = options->stdout_fd };
	scoped(launch_fini) struct launch launch = { 0 };

	if (launch_prepare(&launch, &how, &capture->supervisor, err) < 0)
		return error_result(err);
	launch_release(&launch);
	if (launch_confirm(&launch, err) < 0)
		return error_result(err);
	if (!launch_wait(&launch, &capture->supervisor, UINT64_MAX))
		launch_end(&launch, &capture->supervisor);
	if (launch.status && !capture->supervisor.stop_signal)
		return fail(err, ECHILD, "--pre '%s' failed with status %d", options->pre,
			    launch.status);
	return 0;
}

/* Fill in the parts of @request that all runs share, and make the run. Returns as run_once() does. */
static int next_run(struct capture *capture, struct run_request *request,
		    struct capture_result *result, struct error *err)
{
	struct supervisor *supervisor = &capture->supervisor;

	request->session.plan = &capture->plan;
	request->supervisor = supervisor;
	request->control = &capture->control;
	request->pattern = capture->has_pattern ? &capture->pattern : NULL;
	supervisor_read_signals(supervisor);
	if (capture->plan.options->pre && !supervisor->stop_signal && run_pre(capture, err) < 0)
		return error_result(err);
	if (supervisor->stop_signal) {
		result->interrupted = true;
		result->status = STATUS_SIGNALLED + supervisor->stop_signal;
		return 0;
	}
	if (command_input_rewind(&capture->input, err) < 0)
		return error_result(err);
	request->input_fd = capture->input.fd;
	return run_once(request, result, err);
}

static int discard(struct sink *sink maybe_unused, struct event *events maybe_unused,
		   size_t count maybe_unused, struct error *err maybe_unused)
{
	return 0;
}

/* Warm-up runs have sessions too, so that they warm the same paths, and --control is answered. */
static int warm_up(struct capture *capture, const struct capture_client *client,
		   struct capture_result *result, struct error *err)
{
	scoped(catalog_fini) struct catalog catalog;
	struct capture_client quiet = { .sink = &(struct sink){ discard },
					.note = client->note,
					.argument = client->argument };
	struct run_request request = { .session.counters = capture->plan.passes.items[0],
				       .session.flags =
					       capture->plan.session_flags & ~SESSION_TALLY,
				       .worker = { &catalog, &quiet, .raw_fd = -1, .live = true } };
	int go_on = 1;

	request.session.meters = meter_plan_of_run(&capture->plan, 0);
	catalog_init(&catalog);
	for (uint64_t i = 0; i < capture->plan.options->warmups && go_on > 0; i++)
		go_on = next_run(capture, &request, result, err);
	if (!go_on && !result->interrupted)
		client_note(client, "a warm-up run failed with status %d, so nothing was measured",
			    result->status);
	return go_on;
}

int capture_run(struct capture *capture, const struct capture_client *client, uint32_t first_run,
		struct capture_result *result, struct error *err)
{
	struct run_request request = { .session.flags = capture->plan.session_flags,
				       .worker = { capture->plan.catalog, client, capture->raw_fd,
						   .live = true } };
	const struct capture_options *options = capture->plan.options;
	const u64_vec *passes = &capture->plan.passes;
	uint64_t total = MIN(options->runs, UINT32_MAX) * passes->count, made = 0;
	int go_on;

	*result = (struct capture_result){ 0 };
	if (options->argv && total + options->warmups > 1 && command_input_drains(&capture->input))
		client_note(
			client,
			"warning: the command's input is a pipe, so later runs miss what the first one reads; give a file with --input, or --input /dev/null");
	go_on = warm_up(capture, client, result, err);
	for (; made < total && go_on > 0; made++) {
		request.session.counters = passes->items[made % passes->count];
		request.session.seed = first_run + made;
		request.session.meters = meter_plan_of_run(&capture->plan, made);
		go_on = next_run(capture, &request, result, err);
	}
	if (!go_on && made && total > 1 && !result->interrupted)
		client_note(client,
			    "run %" PRIu64 " of %" PRIu64
			    " failed with status %d; the series stops, and statistics leave it out",
			    made, total, result->status);
	if (go_on >= 0 && options->raw_path && file_is_removed(capture->raw_fd))
		return fail(err, ENOENT,
			    "%s was removed during the run; name another file with --save-raw",
			    options->raw_path);
	return MIN(go_on, 0);
}
