// SPDX-License-Identifier: GPL-2.0-or-later
/* Preloaded, it holds a program up before each read(), as a preemption might. */

#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
ssize_t read(int fd, void *buffer, size_t size)
{
	usleep(8000);
	return syscall(SYS_read, fd, buffer, size);
}
