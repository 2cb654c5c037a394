// SPDX-License-Identifier: GPL-2.0-or-later
/* mishaps WORK [ARGUMENT...]: programs that make a profiler lose track of them. */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "pmcmark.h"

#define MAPPINGS 4000

static void spin(long ms)
{
	for (clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
		for (volatile int i = 0; i < 100000; i++)
			;
}

#ifdef LIBRARY_FUNCTION

void LIBRARY_FUNCTION(long ms);
__attribute__((flatten)) void LIBRARY_FUNCTION(long ms)
{
	spin(ms);
}

#else

/* Between two regions it closes every descriptor, and another file takes the marks' number. */
static int act_as_daemon(void)
{
	pmc_region("before");
	spin(20);
	closefrom(0);
	for (int fd = 0; fd < 8; fd++) {
		if (open("/dev/null", O_RDWR) != fd)
			return 1;
	}
	pmc_region("after");
	spin(20);
	return 0;
}

/* While its parent is stopped, it floods the kernel's ring of mappings, and then swaps libraries. */
static int swap_libraries(const char *old_path, const char *new_path)
{
	void *library = dlopen(old_path, RTLD_NOW);
	void (*old)(long) = dlsym(library, "old_work"), (*new)(long);
	int self = open("/proc/self/exe", O_RDONLY);

	kill(getppid(), SIGSTOP);
	for (int i = 0; i < MAPPINGS; i++)
		munmap(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE, self, 0), 1);
	dlclose(library);
	new = dlsym(dlopen(new_path, RTLD_NOW), "new_work");
	new (200);
	kill(getppid(), SIGCONT);
	new (800);
	return old != new;
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "daemon"))
		return act_as_daemon();
	return argc == 4 && !strcmp(argv[1], "swap") ? swap_libraries(argv[2], argv[3]) : 2;
}

#endif
