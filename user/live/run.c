// SPDX-License-Identifier: GPL-2.0-or-later
/* One run, from the fork to the totals. */
#include "live/run_parts.h"
#include "live/scan.h"
#include "util/alloc.h"
#include "util/scope.h"

void client_note(const struct capture_client *client, const char *format, ...)
{
	auto_free char *text = NULL;
	va_list args;

	va_start(args, format);
	text = alloc_vprintf(format, args);
	va_end(args);
	if (client->note)
		client->note(client->argument, text);
}

static void live_run_fini(struct live_run *run)
{
	struct error ignored;

	device_close(&run->device);
	mappings_close(&run->mappings);
	chunks_fini(&run->pending);
	launch_fini(&run->launch);
	output_tap_finish(run->tap);
	if (run->worker)
		worker_finish(run->worker, &ignored);
	supervisor_step_back(&run->capture->supervisor);
}

static int fork_command(struct live_run *run, struct error *err)
{
	struct capture *capture = run->capture;
	const struct capture_options *options = capture->options;
	int output_fd = options->stdout_is_taken ? STDERR_FILENO : STDOUT_FILENO;
	int fds[2] = { output_fd, STDERR_FILENO };

	if (capture->has_pattern) {
		run->tap = output_tap_new(&capture->pattern, output_fd, fds, err);
		if (!run->tap)
			return error_result(err);
	}
	return launch_prepare(&run->launch,
			      &(struct launch_options){ .argv = options->argv,
							.account = &capture->account,
							.cpus = &options->pin,
							.stdout_fd = fds[0],
							.stderr_fd = fds[1],
							.dies_with_us = options->duration_ns },
			      &capture->supervisor, err);
}

/* Watch first and then look, so that no mapping falls between the two. */
static int find_mappings(struct live_run *run, struct error *err)
{
	const struct capture *capture = run->capture;
	uint32_t cpu_count = run->device.info.nr_cpus;
	auto_vec id_vec pids = { 0 };

	if (mappings_open(&run->mappings, cpu_count, err) < 0)
		return error_result(err);
	if (capture->target == PMCSAMPLE_TARGET_COMMAND)
		return 0;
	if (!proc_is_ours())
		warnings_add(
			&capture->catalog->warnings,
			"/proc is not this pid namespace's, so processes that already run get no names: mount it anew");
	else if (capture->target == PMCSAMPLE_TARGET_PROCESS)
		vec_push(&pids, capture->options->pid);
	else
		proc_list(&pids);
	chunks_add(&run->pending, proc_scan(&pids, cpu_count, 0));
	return 0;
}

static int start(struct live_run *run, const struct run_request *request, struct error *err)
{
	struct capture *capture = run->capture;
	const struct capture_options *options = capture->options;
	struct session_request session = { .counters = request->counters, .seed = request->seed };
	struct worker_options worker = { request->catalog, request->client,
					 request->is_warmup ? -1 : capture->raw_fd, true };
	struct chunk *first = chunk_new(CHUNK_BEGIN, 0, sizeof(struct run_begin));
	struct run_begin *begin = (void *)first->data;
	struct pmcsample_status status;

	chunks_add(&run->pending, first);
	/* The fork comes first, so that the command inherits nothing that we set below. */
	if (options->argv && fork_command(run, err) < 0)
		return error_result(err);
	session.command = run->launch.pid;
	if (supervisor_move(&capture->supervisor, &options->collector_cpus, &options->pin, err) <
		    0 ||
	    session_open(capture, &session, &run->device, begin, err) < 0 ||
	    (!options->counts_only && find_mappings(run, err) < 0) ||
	    (run->tap && output_tap_start(run->tap, err) < 0))
		return error_result(err);
	run->worker = worker_start(&worker, err);
	if (!run->worker)
		return error_result(err);
	supervisor_raise_priority();
	if (device_command(&run->device, PMCSAMPLE_START, &run->start_ns, err) < 0 ||
	    device_status(&run->device, &status, err) < 0)
		return error_result(err);
	begin->start_ns = status.start_ns;
	run->confirmed = !options->argv;
	if (options->argv)
		launch_release(&run->launch);
	return 0;
}

/* Stop counting, and send what is left. */
static int stop(struct live_run *run, struct pmcsample_status *status, struct error *err)
{
	uint64_t stop_ns;

	if (device_command(&run->device, PMCSAMPLE_STOP, &stop_ns, err) < 0 ||
	    device_status(&run->device, status, err) < 0)
		return error_result(err);
	watch_drain(run, CHUNK_WATERMARK, stop_ns);
	return 0;
}

static void judge(struct live_run *run, struct run_end *end)
{
	const struct capture_options *options = run->capture->options;
	bool is_target = run->capture->target == PMCSAMPLE_TARGET_COMMAND;
	bool has_natural_end = options->argv || options->duration_ns;

	end->operations = output_tap_finish(take_pointer(&run->tap));
	end->command_ended_run = is_target && run->ending == ENDING_COMMAND;
	end->has_exit_status = options->argv && run->ending != ENDING_PLANNED;
	end->exit_status = end->has_exit_status ? run->launch.status : 0;
	end->failed = end->exit_status || run->ending == ENDING_FAILURE ||
		      (run->ending == ENDING_SIGNAL && has_natural_end) ||
		      (options->ops_from && !end->operations);
}

static void leave_notes(const struct live_run *run, const struct capture_client *client,
			const struct pmcsample_status *status)
{
	auto_vec descendant_vec left = { 0 };

	if (run->launch.pid)
		launch_survivors(&run->launch, &left);
	if (left.count)
		client_note(client, "the command left %s (pid %u)%s running; not waiting for %s",
			    left.items[0].comm, left.items[0].pid,
			    left.count > 1 ? " and others" : "", left.count > 1 ? "them" : "it");
	if (status->rate_cap_lowered)
		client_note(
			client,
			"the kernel lowered kernel.perf_event_max_sample_rate from %u to %u; %s",
			status->rate_cap_before, status->rate_cap_lowered,
			status->rate_cap_after >= status->rate_cap_before ?
				"it has been restored" :
				"restore it with sysctl");
	if (run->unknown_command)
		client_note(client,
			    "--control: a command was ignored; send enable, disable, stop or ping");
}

/* Unless @stopped, the run stays without its totals. */
static int finish(struct live_run *run, struct run_end *end, bool stopped, struct error *err)
{
	supervisor_step_back(&run->capture->supervisor);
	if (run->launch.pid && run->ending != ENDING_COMMAND)
		launch_end(&run->launch, &run->capture->supervisor);
	judge(run, end);
	if (stopped)
		chunks_add(&run->pending, chunk_of(CHUNK_END, 0, end, sizeof(*end)));
	worker_send(run->worker, &run->pending);
	/* Closing waits for the kernel, which the worker need not. */
	device_close(&run->device);
	mappings_close(&run->mappings);
	return worker_finish(take_pointer(&run->worker), err);
}

int run_once(struct capture *capture, const struct run_request *request,
	     struct capture_result *result, struct error *err)
{
	scoped(live_run_fini) struct live_run run = { .capture = capture, .device = DEVICE_CLOSED };
	struct run_end end = { 0 };
	bool stopped;

	if (start(&run, request, err) < 0)
		return error_result(err);
	stopped = watch_run(&run, err) == 0 && stop(&run, &end.status, err) == 0;
	if (!run.confirmed)
		return error_result(err);
	result->started = true;
	result->whole = false;
	if (finish(&run, &end, stopped, err) < 0 || !stopped)
		return error_result(err);
	result->whole = true;
	leave_notes(&run, request->client, &end.status);
	result->status = end.exit_status;
	result->interrupted = run.ending == ENDING_SIGNAL;
	if (end.failed && !end.exit_status && !result->interrupted)
		return fail(
			err, ENOMSG,
			"--ops-from: no line of the command's output gives a number above 0 for '%s'",
			capture->options->ops_from);
	return !end.failed && !result->interrupted;
}
