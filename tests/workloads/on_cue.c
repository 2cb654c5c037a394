// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Obeys a letter at a time from the FIFO that it is given: 'a' and 'b' take PAGES page faults, each in
 * a function of its own and in the region "cued", and a digit is the status to exit with.
 */

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pmcmark.h"

#define PAGES 4000

static inline __attribute__((always_inline)) void touch(void)
{
	size_t page = getpagesize();
	volatile char *memory =
		mmap(NULL, PAGES * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, PAGES * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < PAGES; i++)
		memory[i * page] = 1;
	munmap((void *)memory, PAGES * page);
}

__attribute__((noipa)) static void earlier(void)
{
	touch();
}

__attribute__((noipa)) static void later(void)
{
	touch();
}

int main(int argc, char **argv)
{
	int fd = argc > 1 ? open(argv[1], O_RDWR) : -1;
	char cue = '1';

	puts("ready");
	fflush(stdout);
	pmc_region("cued");
	while (read(fd, &cue, 1) == 1 && cue > '9')
		(cue == 'a' ? earlier : later)();
	return cue - '0';
}
