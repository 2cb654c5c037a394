// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/collector.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "analyse/recent/slices.h"
#include "cmd/recorder.h"
#include "util/file.h"
#include "util/scope.h"
#include "workload/launch.h"

#define MAX_MESSAGE_BYTES 16384
#define MOST_WARNINGS 50
#define OUTPUT_KEPT_BYTES ((size_t)64 << 10)
#define OUTPUT_PIPE_BYTES (1 << 20)
#define EXIT_POLL_MS 20

/* A message has a slice's descriptor, and a text: a NUL, and then each new warning with its NUL. */
struct slice_message {
	struct msghdr header;
	struct iovec data;
	char text[MAX_MESSAGE_BYTES];
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void message_init(struct slice_message *message)
{
	*message = (struct slice_message){ .header = { .msg_iov = &message->data,
						       .msg_iovlen = 1,
						       .msg_control = message->control,
						       .msg_controllen = sizeof(message->control) },
					   .data = { message->text, sizeof(message->text) - 1 } };
}

static int send_slice(void *socket, int fd, const warning_vec *warnings, struct error *err)
{
	struct slice_message message;
	struct cmsghdr *rights;
	char *end = message.text + 1;

	message_init(&message);
	vec_for_each(warning, warnings) {
		if (end - message.text + strlen(*warning) + 1 < sizeof(message.text))
			end = stpcpy(end, *warning) + 1;
	}
	message.data.iov_len = end - message.text;
	rights = (struct cmsghdr *)message.control;
	*rights = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(fd)),
				    .cmsg_level = SOL_SOCKET,
				    .cmsg_type = SCM_RIGHTS };
	memcpy(CMSG_DATA(rights), &fd, sizeof(fd));
	/* Once the screen has closed its end, a signal to stop is on the way. */
	if (TEMP_FAILURE_RETRY(sendmsg(*(int *)socket, &message.header, MSG_NOSIGNAL)) < 0 &&
	    errno != EPIPE && errno != ECONNRESET)
		return fail(err, errno, "cannot pass samples to the screen: %m");
	return 0;
}

/* The terminal is the screen's, so nothing here or in the command may read or write it. */
static __attribute__((noreturn)) void run_collector(struct record_options *options, pid_t parent,
						    int socket, int output_fd)
{
	struct capture_result result;
	struct error err;
	int status;

	if (prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 || getppid() != parent)
		_exit(STATUS_OWN_FAILURE);
	if (isatty(STDIN_FILENO))
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(output_fd, STDOUT_FILENO);
	if (isatty(STDERR_FILENO))
		dup2(output_fd, STDERR_FILENO);
	options->take_slice = send_slice;
	options->argument = &socket;
	status = status_after_capture(recorder_run(options, &result, &err), &result, &err);
	if (status < 0)
		say("%s", err.message);
	_exit(status < 0 ? STATUS_REFUSED : status);
}

int collector_start(struct collector *collector, struct record_options *options, struct error *err)
{
	int sockets[2] = { -1, -1 }, output[2] = { -1, -1 };
	pid_t parent = getpid();

	*collector = (struct collector){ .pid = -1 };
	/* Our caller may ignore it, and we would then never learn the exit status. */
	signal(SIGCHLD, SIG_DFL);
	if (!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) &&
	    !pipe2(output, O_CLOEXEC))
		collector->pid = fork();
	if (!collector->pid) {
		close(sockets[0]);
		close(output[0]);
		run_collector(options, parent, sockets[1], output[1]);
	}
	release_fd(&sockets[1]);
	release_fd(&output[1]);
	if (collector->pid < 0) {
		release_fd(&sockets[0]);
		release_fd(&output[0]);
		return fail(err, errno, "cannot start the collector: %m");
	}
	collector->slice_fd = sockets[0];
	collector->output_fd = output[0];
	fcntl(output[0], F_SETFL, O_NONBLOCK);
	/* So that a command which writes much need not wait while the screen is busy. */
	fcntl(output[0], F_SETPIPE_SZ, OUTPUT_PIPE_BYTES);
	return 0;
}

static bool receive_slice(struct collector *collector)
{
	struct slice_message message;
	ssize_t size;
	int fd;

	message_init(&message);
	size = recvmsg(collector->slice_fd, &message.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return false;
	if (size <= 0 || !CMSG_FIRSTHDR(&message.header)) {
		close(take_fd(&collector->slice_fd));
		return false;
	}
	memcpy(&fd, CMSG_DATA((struct cmsghdr *)message.control), sizeof(fd));
	slices_add(&collector->slices, fd);
	collector->slice_count++;
	for (const char *at = message.text + 1; at < message.text + size; at += strlen(at) + 1) {
		if (collector->warnings.count == MOST_WARNINGS)
			warnings_fini(&collector->warnings);
		warnings_add(&collector->warnings, "%s", at);
	}
	return true;
}

/* One read, so that a command that never stops writing cannot hold up the keys. */
static bool receive_output(struct collector *collector)
{
	byte_vec *output = &collector->output;
	ssize_t size;

	vec_reserve(output, output->count + OUTPUT_PIPE_BYTES);
	size = read(collector->output_fd, output->items + output->count, OUTPUT_PIPE_BYTES);
	if (!size)
		close(take_fd(&collector->output_fd));
	output->count += MAX(size, 0);
	if (output->count > OUTPUT_KEPT_BYTES) {
		memmove(output->items, output->items + output->count - OUTPUT_KEPT_BYTES,
			OUTPUT_KEPT_BYTES);
		output->count = OUTPUT_KEPT_BYTES;
		collector->has_dropped_output = true;
	}
	return size > 0;
}

void collector_receive(struct collector *collector)
{
	while (collector->slice_fd >= 0 && receive_slice(collector))
		;
	if (collector->output_fd >= 0)
		receive_output(collector);
}

int collector_finish(struct collector *collector)
{
	bool is_stopped_by_us = collector->slice_fd >= 0;
	int status = 0;

	if (is_stopped_by_us) {
		close(take_fd(&collector->slice_fd));
		kill(collector->pid, SIGTERM);
	}
	/* What the command leaves behind may hold the pipe open, so its end is not waited for. */
	while (!waitpid(collector->pid, &status, WNOHANG)) {
		poll(&(struct pollfd){ collector->output_fd, POLLIN, 0 }, 1, EXIT_POLL_MS);
		collector_receive(collector);
	}
	collector_receive(collector);
	if (collector->has_dropped_output)
		say("the command wrote more than this, but top keeps only the end; redirect its output");
	file_write_all(STDERR_FILENO, collector->output.items, collector->output.count);
	release_fd(&collector->output_fd);
	vec_fini(&collector->output);
	warnings_fini(&collector->warnings);
	input_close(&collector->slices);
	if (WIFSIGNALED(status) && !(is_stopped_by_us && WTERMSIG(status) == SIGTERM)) {
		say("the collector was ended by signal %d", WTERMSIG(status));
		return STATUS_OWN_FAILURE;
	}
	status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
	return is_stopped_by_us && status != STATUS_OWN_FAILURE && status != STATUS_REFUSED ?
		       0 :
		       status;
}
