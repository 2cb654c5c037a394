// SPDX-License-Identifier: GPL-2.0-or-later
#include "workload/errand.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include "util/file.h"
#include "util/scope.h"

/* The notes follow it, each with its NUL. */
struct errand_reply {
	int outcome;
	struct error err;
};

static __attribute__((noreturn)) void serve(int fd, errand_function *function, void *argument)
{
	struct errand_reply reply = { 0 };
	warning_vec notes = { 0 };
	bool is_sent;

	reply.outcome = function(argument, &notes, &reply.err);
	is_sent = !file_write_all(fd, &reply, sizeof(reply));
	vec_for_each(note, &notes)
		is_sent &= !file_write_all(fd, *note, strlen(*note) + 1);
	_exit(!is_sent);
}

static void receive(struct supervisor *supervisor, pid_t child, int fd, byte_vec *out)
{
	for (;;) {
		struct pollfd fds[] = { { fd, POLLIN, 0 }, { supervisor->signal_fd, POLLIN, 0 } };
		char buffer[PIPE_BUF];
		ssize_t size;

		poll(fds, ARRAY_SIZE(fds), -1);
		if (supervisor_read_signals(supervisor) && !supervisor->from_terminal)
			kill(child, supervisor->stop_signal);
		if (!fds[0].revents)
			continue;
		size = read(fd, buffer, sizeof(buffer));
		if (size <= 0)
			return;
		vec_append(out, buffer, (size_t)size);
	}
}

static int check_not_stopped(struct supervisor *supervisor, struct error *err)
{
	supervisor_read_signals(supervisor);
	return supervisor->stop_signal ? fail(err, EINTR, "interrupted") : 0;
}

int errand_run(struct supervisor *supervisor, errand_function *function, void *argument,
	       warning_vec *notes, struct error *err)
{
	auto_vec byte_vec bytes = { 0 };
	auto_close int from_child = -1;
	struct errand_reply reply;
	int ends[2], status = 0;
	pid_t child;

	if (check_not_stopped(supervisor, err) < 0)
		return error_result(err);
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail(err, errno, "cannot make a pipe: %m; raise 'ulimit -n'");
	from_child = ends[0];
	child = fork();
	if (!child) {
		supervisor_restore(supervisor);
		serve(ends[1], function, argument);
	}
	release_fd(&ends[1]);
	if (child < 0)
		return fail(err, errno, "cannot fork: %m; raise 'ulimit -u'");
	receive(supervisor, child, from_child, &bytes);
	waitpid(child, &status, 0);
	if (check_not_stopped(supervisor, err) < 0)
		return error_result(err);
	if (status || bytes.count < sizeof(reply))
		return fail(err, ECHILD,
			    "pmccollect's own child ended with %s %d; check for lack of memory",
			    WIFSIGNALED(status) ? "signal" : "status",
			    WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
	memcpy(&reply, bytes.items, sizeof(reply));
	for (size_t at = sizeof(reply); at < bytes.count;
	     at += strlen((char *)bytes.items + at) + 1)
		warnings_add(notes, "%s", bytes.items + at);
	*err = reply.err;
	return reply.outcome;
}
