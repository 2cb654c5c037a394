// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * remaps transparent|anonymous|memfd|FOLDER: moves its own text onto a huge page of that kind, or
 * from the hugetlbfs at FOLDER, and probes from there. Link it at a fixed address, without lazy
 * binding.
 */
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "probe.h"

#define HUGE_PAGE (2UL << 20)

/* This has a huge page of its own, which the code that replaces it does not run from. */
static FRAME __attribute__((section("huge"), aligned(HUGE_PAGE))) void moved(void)
{
	probe();
	NO_TAIL_CALL();
}

__asm__(".pushsection huge, \"ax\"; .subsection 1; .balign 2 << 20; .popsection");

static void replace(void *text, const char *way)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | (strcmp(way, "anonymous") ? 0 : MAP_HUGETLB);
	int file = -1;

	if (*way == '/' || !strcmp(way, "memfd")) {
		file = *way == '/' ? open(way, O_RDWR | O_TMPFILE, 0700) :
				     memfd_create("text", MFD_HUGETLB);
		CHECK(!ftruncate(file, HUGE_PAGE));
		flags = MAP_SHARED;
	}
	CHECK(mmap(text, HUGE_PAGE, PROT_READ | PROT_WRITE, flags | MAP_FIXED, file, 0) == text);
	madvise(text, HUGE_PAGE, MADV_HUGEPAGE);
}

int main(int argc, char **argv)
{
	char *text = (char *)moved - (uintptr_t)moved % HUGE_PAGE;
	static char copy[4096];

	CHECK(argc == 2);
	memcpy(copy, text, sizeof(copy));
	replace(text, argv[1]);
	memcpy(text, copy, sizeof(copy));
	CHECK(!mprotect(text, HUGE_PAGE, PROT_READ | PROT_EXEC));
	moved();
	return 0;
}
