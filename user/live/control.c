// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/control.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

/* Opened for writing too, so that open() waits for no writer, and read() sees no end when one goes. */
static int open_fifo(const char *path, struct error *err)
{
	struct stat status;
	int fd;

	if (stat(path, &status) < 0)
		return fail(err, errno, "--control: cannot use %s (%m): create it with mkfifo",
			    path);
	if (!S_ISFIFO(status.st_mode))
		return fail(err, EINVAL, "--control: %s is not a FIFO: create it with mkfifo",
			    path);
	fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? fail(err, errno, "--control: cannot open %s: %m", path) : fd;
}

/* A copy, since the workload may be the harness and need the original. */
static int copy_descriptor(const char *text, struct error *err)
{
	uint64_t number;
	int fd = -1;

	if (parse_u64(text, &number) && number <= INT_MAX)
		fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? fail(err, EBADF, "--control: '%s' is not an open descriptor", text) : fd;
}

int control_open(struct control *control, const char *spec, struct error *err)
{
	auto_free char *copy = spec ? alloc_string(spec) : NULL;
	int (*open_end)(const char *text, struct error *err);
	char *ack = copy;
	const char *kind = strsep(&ack, ":");
	const char *commands = strsep(&ack, ",");

	*control = (struct control){ .fd = -1, .ack_fd = -1 };
	if (!spec)
		return 0;
	if (!commands || (strcmp(kind, "fifo") != 0 && strcmp(kind, "fd") != 0))
		return fail(err, EINVAL, "--control: '%s' is not fifo:CTL[,ACK] or fd:CTL[,ACK]",
			    spec);
	open_end = strcmp(kind, "fd") ? open_fifo : copy_descriptor;
	if (ack && open_end == open_fifo && !strcmp(commands, ack))
		return fail(err, EINVAL, "--control: %s cannot carry both commands and answers",
			    ack);
	/* If ACK is not open, the copy of CTL could take its number: so check it first. */
	if (ack && open_end == copy_descriptor) {
		auto_close int probe = copy_descriptor(ack, err);

		if (probe < 0)
			return probe;
	}
	control->fd = open_end(commands, err);
	if (control->fd < 0)
		return control->fd;
	if (ack && (control->ack_fd = open_end(ack, err)) < 0)
		return control->ack_fd;
	return 0;
}

void control_close(struct control *control)
{
	release_fd(&control->fd);
	release_fd(&control->ack_fd);
	control->fd = control->ack_fd = -1;
}

void control_read(struct control *control)
{
	ssize_t got = read(control->fd, control->text + control->used,
			   sizeof(control->text) - 1 - control->used);

	if (got > 0)
		control->used += got;
	else if (got == 0 || errno != EAGAIN)
		close(take_fd(&control->fd));
}

static enum control_command command_named(const char *line)
{
	static const char *const names[] = { [CONTROL_ENABLE] = "enable",
					     [CONTROL_DISABLE] = "disable",
					     [CONTROL_STOP] = "stop",
					     [CONTROL_PING] = "ping" };

	for (size_t i = CONTROL_ENABLE; i < ARRAY_SIZE(names); i++) {
		if (!strncmp(line, names[i], strlen(names[i])))
			return i;
	}
	return line[0] ? CONTROL_UNKNOWN : CONTROL_NONE;
}

enum control_command control_next(struct control *control)
{
	while (control->used) {
		enum control_command command;
		size_t length;

		/* As for perf, a command ends at a newline or a NUL, or with what was written. */
		control->text[control->used] = '\0';
		length = strcspn(control->text, "\n");
		control->text[length] = '\0';
		command = command_named(control->text);
		if (length == control->used && command == CONTROL_UNKNOWN &&
		    length < sizeof(control->text) - 1)
			break;
		length = MIN(length + 1, control->used);
		control->used -= length;
		memmove(control->text, control->text + length, control->used);
		if (command != CONTROL_NONE)
			return command;
	}
	return CONTROL_NONE;
}

void control_acknowledge(const struct control *control)
{
	/* perf sends the NUL too, and harnesses read five bytes. */
	static const char answer[] = "ack\n";
	struct pollfd room = { .fd = control->ack_fd, .events = POLLOUT };

	if (poll(&room, 1, 0) == 1 && room.revents == POLLOUT)
		file_write_all(control->ack_fd, answer, sizeof(answer));
}
