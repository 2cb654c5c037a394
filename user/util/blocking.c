// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/blocking.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"

#define STEP_MS 100
#define PATIENT_STEPS 20

/* Both atomic, since any thread may write. */
static bool has_taken_stop;
static bool has_given_up;

void blocking_note_stop(void)
{
	__atomic_store_n(&has_taken_stop, true, __ATOMIC_RELAXED);
}

static bool is_stopping(void)
{
	sigset_t pending;

	sigpending(&pending);
	return __atomic_load_n(&has_taken_stop, __ATOMIC_RELAXED) ||
	       sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
	       sigismember(&pending, SIGHUP);
}

/* Call it after each step of a wait. Having given up once, it never waits again. */
static bool gives_up(int *steps)
{
	if (!__atomic_load_n(&has_given_up, __ATOMIC_RELAXED) &&
	    (!is_stopping() || ++*steps < PATIENT_STEPS))
		return false;
	__atomic_store_n(&has_given_up, true, __ATOMIC_RELAXED);
	errno = ECANCELED;
	return true;
}

int blocking_open(const char *path, int flags, mode_t mode)
{
	struct stat status;
	int fd, steps = 0;

	if (stat(path, &status) < 0 || !S_ISFIFO(status.st_mode))
		return open(path, flags, mode);
	while ((fd = open(path, flags | O_NONBLOCK, mode)) < 0 && errno == ENXIO &&
	       !gives_up(&steps))
		poll(NULL, 0, STEP_MS);
	if (fd >= 0)
		fcntl(fd, F_SETFL, flags);
	return fd;
}

/* The descriptor is shared, so it cannot be made non-blocking. A ready pipe takes PIPE_BUF bytes. */
int blocking_write(int fd, const void *data, size_t size)
{
	struct stat status;

	if (fstat(fd, &status) < 0 || S_ISREG(status.st_mode))
		return file_write_all(fd, data, size);
	for (size_t done = 0; done < size; done += PIPE_BUF) {
		for (int steps = 0; !poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, STEP_MS);) {
			if (gives_up(&steps))
				return -1;
		}
		if (file_write_all(fd, (const char *)data + done, MIN(size - done, PIPE_BUF)) < 0)
			return -1;
	}
	return 0;
}

static ssize_t write_stream(void *fd, const char *data, size_t size)
{
	return blocking_write(*(int *)fd, data, size) < 0 ? 0 : (ssize_t)size;
}

FILE *blocking_stream(int *fd)
{
	FILE *file = fopencookie(fd, "w", (cookie_io_functions_t){ .write = write_stream });

	if (!file)
		memory_exhausted();
	return file;
}
