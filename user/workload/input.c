// SPDX-License-Identifier: GPL-2.0-or-later
#include "workload/input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_path(struct command_input *input, struct error *err)
{
	struct stat status;
	int fd = open(input->path, O_RDONLY | O_NOCTTY | O_CLOEXEC);

	if (fd >= 0) {
		command_input_close(input);
		input->fd = fd;
		input->start = lseek(fd, 0, SEEK_CUR);
		if (fstat(fd, &status) < 0 || !S_ISDIR(status.st_mode))
			return 0;
		errno = EISDIR;
	}
	return fail(err, errno, "--input: cannot read %s: %m; name another file", input->path);
}

int command_input_open(struct command_input *input, const char *path, bool may_come_later,
		       struct error *err)
{
	*input = (struct command_input){ path,
					 .start = path ? 0 : lseek(STDIN_FILENO, 0, SEEK_CUR) };
	if (!path || (may_come_later && access(path, F_OK) < 0))
		return 0;
	return open_path(input, err);
}

bool command_input_drains(const struct command_input *input)
{
	struct pollfd state = { input->fd, POLLIN, 0 };

	if (input->start >= 0 || isatty(input->fd))
		return false;
	/* A pipe that is empty and closed gives every run the same. */
	return poll(&state, 1, 0) == 0 || state.revents & POLLIN;
}

int command_input_rewind(struct command_input *input, struct error *err)
{
	struct stat status;

	if (input->start < 0)
		return 0;
	if (!input->path) {
		lseek(STDIN_FILENO, input->start, SEEK_SET);
		return 0;
	}
	if (!stat(input->path, &status) && S_ISFIFO(status.st_mode))
		return fail(err, ESPIPE, "--input: %s has become a pipe; have --pre write a file",
			    input->path);
	return open_path(input, err);
}

void command_input_close(struct command_input *input)
{
	if (input->fd)
		close(input->fd);
	input->fd = 0;
}
