// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/run.h"

#include <poll.h>

#include "live/drainer.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/scope.h"

#define NEVER UINT64_MAX
#define TURN_PER_PASSING 4
#define LONGEST_FORCED_TURN_NS (50 * NS_PER_MS)

enum ending {
	ENDING_NONE,
	ENDING_COMMAND, /* it exited */
	ENDING_PLANNED, /* the duration, the exit of the last process of -p, or a "stop" */
	ENDING_SIGNAL,
	ENDING_FAILURE, /* of the collector */
};

enum watched {
	WATCH_BUFFERS,
	WATCH_MAPPINGS,
	WATCH_SIGNALS,
	WATCH_EXEC,
	WATCH_PROCESS,
	WATCH_CONTROL,
	WATCH_COUNT
};

struct live_run {
	const struct run_request *request;
	const struct capture_plan *plan;
	struct launch launch;
	struct output_tap *tap;
	struct drainer drainer; /* held until the exec, so a bad command touches no output */
	struct pollfd fds[WATCH_COUNT];
	int process_fd; /* of a process of -p that was alive when we last looked; or -1 */
	enum ending ending;
	bool unknown_command;
	warning_vec notes; /* the backend's */

	/* When each is due, or NEVER. */
	uint64_t enable_ns;
	uint64_t interval_ns;
	uint64_t end_ns;
	uint64_t turn_ns;

	uint32_t set; /* that has the turn */
	unsigned short random[3];
	double turn_factor; /* of this round of the sets */
};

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
	drainer_fini(&run->drainer);
	launch_fini(&run->launch);
	output_tap_finish(run->tap);
	warnings_fini(&run->notes);
	supervisor_step_back(run->request->supervisor);
}

static int fork_command(struct live_run *run, struct error *err)
{
	const struct run_request *request = run->request;
	const struct capture_options *options = run->plan->options;
	int output_fd = options->stdout_fd ?: STDOUT_FILENO;
	int fds[2] = { output_fd, STDERR_FILENO };

	if (request->pattern) {
		run->tap = output_tap_new(request->pattern, output_fd, fds, err);
		if (!run->tap)
			return error_result(err);
	}
	return launch_prepare(
		&run->launch,
		&(struct launch_options){ .argv = options->argv,
					  .keeps_peak_memory = options->keeps_peak_memory,
					  .user = options->user,
					  .cpus = &options->pin,
					  .stdin_fd = request->input_fd,
					  .stdout_fd = fds[0],
					  .stderr_fd = fds[1],
					  .dies_with_us = options->duration_ns },
		request->supervisor, err);
}

/* @length_ns after @start_ns; never, for a length of 0. */
static uint64_t due_after(uint64_t start_ns, uint64_t length_ns)
{
	return length_ns && length_ns < NEVER - start_ns ? start_ns + length_ns : NEVER;
}

/* On the clock of the records. */
static uint64_t time_now_ns(const struct live_run *run)
{
	return clock_monotonic_ns() + run->drainer.session->clock_offset_ns;
}

/*
 * Each round has turns of a random length, so that the sets cannot fall into step with a loop. Within a
 * round they are equal, so that each set sees as much of a long phase.
 */
static int pass_turn(struct live_run *run, struct error *err)
{
	uint64_t start_ns = time_now_ns(run), end_ns, mean_ns;

	run->set = run->set % run->plan->set_count + 1;
	if (run->plan->backend->rotate(run->drainer.session, run->set, err) < 0)
		return error_result(err);
	end_ns = time_now_ns(run);
	/* With many CPUs, passing the turn takes long itself. */
	mean_ns = MAX(run->plan->options->slice_ns,
		      MIN(TURN_PER_PASSING * (end_ns - start_ns), LONGEST_FORCED_TURN_NS));
	if (run->set == 1 || !run->turn_factor)
		run->turn_factor = 0.5 + erand48(run->random);
	run->turn_ns = end_ns + (uint64_t)(run->turn_factor * (double)mean_ns);
	return 0;
}

static bool start(struct live_run *run, struct error *err)
{
	const struct capture_options *options = run->plan->options;
	struct session_request session = run->request->session;
	uint64_t start_ns;

	/* The fork comes first, so that the command inherits nothing that we set below. */
	if (options->argv && fork_command(run, err) < 0)
		return false;
	session.command = run->launch.pid;
	if (supervisor_move(run->request->supervisor, &options->collector_cpus, &options->pin,
			    err) < 0 ||
	    (run->tap && output_tap_start(run->tap, err) < 0) ||
	    drainer_start(&run->drainer, &session, &run->request->worker, err) < 0)
		return false;
	start_ns = run->drainer.session->read_ns;
	run->enable_ns = due_after(start_ns, options->delay_ns);
	run->interval_ns = due_after(start_ns, options->interval_ns);
	run->end_ns = due_after(start_ns, options->duration_ns);
	run->turn_ns = NEVER;
	run->process_fd = options->pids.count ? run->plan->target.fds.items[0] : -1;
	run->random[1] = (unsigned short)session.seed;
	/* Runs begin with different sets, so that none always has the program's start. */
	run->set = session.seed;
	if (run->plan->set_count && pass_turn(run, err) < 0)
		return false;
	run->drainer.held = options->argv;
	if (options->argv)
		launch_release(&run->launch);
	return true;
}

static int end_interval(struct live_run *run, struct error *err)
{
	uint64_t late_ns;

	if (drainer_end_interval(&run->drainer, err) < 0)
		return error_result(err);
	/* Intervals that we slept through become part of this one. */
	late_ns = MAX(run->drainer.session->read_ns, run->interval_ns) - run->interval_ns;
	run->interval_ns += roundup(late_ns + 1, run->plan->options->interval_ns);
	return 0;
}

static int set_counting(struct live_run *run, bool enabled, struct error *err)
{
	run->enable_ns = NEVER;
	return drainer_set_paused(&run->drainer, !enabled, err);
}

static int obey_control(struct live_run *run, struct error *err)
{
	struct control *control = run->request->control;

	control_read(control);
	for (enum control_command command; (command = control_next(control));) {
		if ((command == CONTROL_ENABLE || command == CONTROL_DISABLE) &&
		    set_counting(run, command == CONTROL_ENABLE, err) < 0)
			return error_result(err);
		if (command == CONTROL_STOP)
			run->ending = ENDING_PLANNED;
		run->unknown_command |= command == CONTROL_UNKNOWN;
		control_acknowledge(control);
	}
	return 0;
}

static void wait_for_work(struct live_run *run)
{
	const struct drainer *drainer = &run->drainer;
	const struct mappings *mappings = &drainer->session->mappings;
	bool maps = !drainer->backlogged && mappings->rings.count;
	const int fds[WATCH_COUNT] = {
		[WATCH_BUFFERS] = drainer->backlogged ? -1 : drainer->session->poll_fd,
		[WATCH_MAPPINGS] = maps ? mappings->poll_fd : -1,
		[WATCH_SIGNALS] = run->request->supervisor->signal_fd,
		[WATCH_EXEC] = drainer->held ? run->launch.exec_fd : -1,
		[WATCH_PROCESS] = run->process_fd,
		[WATCH_CONTROL] = run->request->control->fd,
	};
	uint64_t due_ns = MIN(MIN(MIN(drainer->due_ns, run->turn_ns), run->enable_ns),
			      MIN(run->interval_ns, run->end_ns));
	uint64_t now_ns = time_now_ns(run);
	struct timespec timeout = { .tv_nsec = (long)(due_ns - MIN(due_ns, now_ns)) };

	for (size_t i = 0; i < WATCH_COUNT; i++)
		run->fds[i] = (struct pollfd){ .fd = fds[i], .events = POLLIN };
	ppoll(run->fds, WATCH_COUNT, &timeout, NULL);
}

static void look_for_ending(struct live_run *run, uint64_t now_ns)
{
	if (run->fds[WATCH_SIGNALS].revents) {
		if (supervisor_read_signals(run->request->supervisor))
			run->ending = ENDING_SIGNAL;
		else if (run->launch.pid && launch_reap(&run->launch))
			run->ending = ENDING_COMMAND;
	}
	if (run->fds[WATCH_PROCESS].revents)
		run->process_fd = target_living_process(&run->plan->target);
	if (!run->ending &&
	    (now_ns >= run->end_ns || (run->fds[WATCH_PROCESS].revents && run->process_fd < 0)))
		run->ending = ENDING_PLANNED;
	if (worker_failed(run->drainer.worker))
		run->ending = ENDING_FAILURE;
}

static int do_work(struct live_run *run, struct error *err)
{
	uint64_t now_ns = time_now_ns(run);

	if (run->fds[WATCH_CONTROL].revents && obey_control(run, err) < 0)
		return error_result(err);
	look_for_ending(run, now_ns);
	if (run->drainer.held && (run->fds[WATCH_EXEC].revents || run->ending)) {
		if (launch_confirm(&run->launch, err) < 0)
			return error_result(err);
		run->drainer.held = false;
	}
	if (run->ending)
		return 0;
	if (now_ns >= run->enable_ns && set_counting(run, true, err) < 0)
		return error_result(err);
	if (now_ns >= run->turn_ns && pass_turn(run, err) < 0)
		return error_result(err);
	if (now_ns >= run->interval_ns && end_interval(run, err) < 0)
		return error_result(err);
	if (now_ns >= run->drainer.due_ns || run->fds[WATCH_BUFFERS].revents ||
	    run->fds[WATCH_MAPPINGS].revents)
		drainer_round(&run->drainer, now_ns);
	return 0;
}

/* Drain until something ends the run, and then stop counting. */
static int measure(struct live_run *run, struct error *err)
{
	while (!run->ending) {
		wait_for_work(run);
		if (do_work(run, err) < 0) {
			run->ending = ENDING_FAILURE;
			return error_result(err);
		}
	}
	return drainer_stop(&run->drainer, &run->notes, err);
}

/* End the command if it still runs, and judge the run. */
static struct run_end conclude(struct live_run *run)
{
	const struct capture_options *options = run->plan->options;
	bool has_natural_end = options->argv || options->duration_ns;
	struct run_end end = { 0 };

	supervisor_step_back(run->request->supervisor);
	if (run->launch.pid && run->ending != ENDING_COMMAND)
		launch_end(&run->launch, run->request->supervisor);
	end.operations = output_tap_finish(take_pointer(&run->tap));
	end.command_ended_run =
		run->plan->target.kind == TARGET_COMMAND && run->ending == ENDING_COMMAND;
	end.has_exit_status = options->argv && run->ending != ENDING_PLANNED;
	end.exit_status = end.has_exit_status ? run->launch.status : 0;
	end.failed = end.exit_status || run->ending == ENDING_FAILURE ||
		     (run->ending == ENDING_SIGNAL && has_natural_end) ||
		     (options->ops_from && !end.operations);
	return end;
}

static void leave_notes(const struct live_run *run, const struct capture_client *client)
{
	auto_vec descendant_vec left = { 0 };

	if (run->launch.pid)
		launch_survivors(&run->launch, &left);
	if (left.count)
		client_note(client, "the command left %s (pid %u)%s running; not waiting for %s",
			    left.items[0].comm, left.items[0].pid,
			    left.count > 1 ? " and others" : "", left.count > 1 ? "them" : "it");
	vec_for_each(note, &run->notes)
		client_note(client, "%s", *note);
	if (run->unknown_command)
		client_note(client,
			    "--control: a command was ignored; send enable, disable, stop or ping");
}

int run_once(const struct run_request *request, struct capture_result *result, struct error *err)
{
	scoped(live_run_fini) struct live_run run = { request, .plan = request->session.plan };
	struct run_end end;
	bool stopped;

	if (!start(&run, err))
		return error_result(err);
	stopped = measure(&run, err) == 0;
	if (run.drainer.held)
		return error_result(err);
	result->started = true;
	result->whole = false;
	end = conclude(&run);
	result->peak_memory = run.launch.peak_memory;
	if (drainer_finish(&run.drainer, &end, err) < 0 || !stopped)
		return error_result(err);
	result->whole = true;
	leave_notes(&run, request->worker.client);
	result->status = end.exit_status;
	result->interrupted = run.ending == ENDING_SIGNAL;
	if (end.failed && !end.exit_status && !result->interrupted)
		return fail(
			err, ENOMSG,
			"--ops-from: no line of the command's output gives a number above 0 for '%s'",
			run.plan->options->ops_from);
	return !end.failed && !result->interrupted;
}
