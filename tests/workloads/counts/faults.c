// SPDX-License-Identifier: GPL-2.0-or-later
/* faults PAGES LENGTH: one function touches each new page, and another then takes the time. */
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

BURNER(compute)

static NAMED void touch(volatile char *page)
{
	*page = 1;
}

int main(int argc, char **argv)
{
	size_t pages = number(argv[1]), size = getpagesize();
	char *memory = mmap(NULL, pages * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	if (argc != 3 || memory == MAP_FAILED)
		return 1;
	madvise(memory, pages * size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++) {
		touch(memory + i * size);
		compute(number(argv[2]));
	}
	return 0;
}
