// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * loads plugins LIBRARY...	probes through each library in turn, and prints where it lay
 * loads memfd PROGRAM ARG...	runs a copy of PROGRAM that is in no file system
 * loads huge			moves its own text to anonymous memory, and probes from there
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "probe.h"

static FRAME void through_plugin(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*run)(void (*)(void));

	if (!library)
		errx(1, "%s", dlerror());
	run = dlsym(library, "plugin_run");
	run(probe);
	CHECK(printf("%p\n", run) > 0 && !dlclose(library));
}

static void exec_from_memory(char **argv)
{
	int file = open(argv[0], O_RDONLY | O_CLOEXEC);
	int copy = memfd_create("copy", MFD_CLOEXEC);

	CHECK(sendfile(copy, file, NULL, INT_MAX) > 0);
	CHECK(!fexecve(copy, argv, environ));
}

/* These have pages of their own, which the code that replaces them does not run from. */
#define MOVED __attribute__((section("moved")))
extern char __start_moved[], __stop_moved[]; // NOLINT(bugprone-reserved-identifier,cert-dcl*)

static FRAME MOVED void moved_inner(void)
{
	probe();
	NO_TAIL_CALL();
}

static FRAME MOVED __attribute__((aligned(4096))) void moved_outer(void)
{
	moved_inner();
	NO_TAIL_CALL();
}

__asm__(".pushsection moved, \"ax\"; .subsection 1; .balign 4096; .popsection");

static void move_text(void)
{
	size_t size = (uintptr_t)__stop_moved - (uintptr_t)__start_moved;
	void *copy = malloc(size);

	memcpy(copy, __start_moved, size);
	CHECK(mmap(__start_moved, size, PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
	madvise(__start_moved, size, MADV_HUGEPAGE);
	memcpy(__start_moved, copy, size);
	CHECK(!mprotect(__start_moved, size, PROT_READ | PROT_EXEC));
	free(copy);
}

int main(int argc, char **argv)
{
	CHECK(argc > 1);
	if (!strcmp(argv[1], "memfd"))
		exec_from_memory(argv + 2);
	if (!strcmp(argv[1], "huge")) {
		move_text();
		moved_outer();
	}
	for (int i = 2; i < argc; i++)
		through_plugin(argv[i]);
	return 0;
}
