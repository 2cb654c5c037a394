// SPDX-License-Identifier: GPL-2.0-or-later
/* callers ROUNDS: main calls outer, then inner, which computes and reads /dev/zero by turns. */
#include <fcntl.h>
#include <unistd.h>

#include "burn.h"

static char buffer[1 << 18];

BURNER(compute)

static NAMED long read_zeros(int fd)
{
	return read(fd, buffer, sizeof(buffer)) + 1;
}

static NAMED long inner(int fd)
{
	compute(100000);
	return read_zeros(fd) + 1;
}

static NAMED long outer(int fd)
{
	return inner(fd) + 1;
}

int main(int argc, char **argv)
{
	int fd = open("/dev/zero", O_RDONLY);
	long sum = 0;

	for (unsigned long rounds = argc > 1 ? number(argv[1]) : 1; rounds; rounds--)
		sum += outer(fd);
	return !sum;
}
