// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * loads plugins LIBRARY...	probes through each library in turn, and prints where it lay
 * loads memfd PROGRAM ARG...	runs a copy of PROGRAM that is in no file system
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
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

int main(int argc, char **argv)
{
	CHECK(argc > 1);
	if (!strcmp(argv[1], "memfd"))
		exec_from_memory(argv + 2);
	for (int i = 2; i < argc; i++)
		through_plugin(argv[i]);
	return 0;
}
