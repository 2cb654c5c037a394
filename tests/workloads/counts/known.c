// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Loops of known length in a region, a thread, a child before and after its exec, two libraries that
 * take one address in turn, and across page faults. Usage: known FIRST_LIBRARY SECOND_LIBRARY
 */

#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "known.h"
#include "pmcmark.h"

#define PAGES 200UL
#define BYTES (PAGES * 4096)

FUNCTION(spin, SPIN);
FUNCTION(touch, TOUCH);
FUNCTION(fill_new, FILL);
FUNCTION(fill_again, FILL);
void spin(unsigned long loops);
void touch(void *memory, unsigned long pages);
void fill_new(void *memory, unsigned long bytes);
void fill_again(void *memory, unsigned long bytes);

static void *in_thread(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	spin(30000);
	return unused;
}

static void in_library(const char *path, const char *name, unsigned long loops)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		errx(1, "%s", dlerror());
	((void (*)(unsigned long))dlsym(library, name))(loops);
	dlclose(library);
}

static void *guarded;

static void allow(int number)
{
	(void)number;
	/* NOLINTNEXTLINE(bugprone-signal-handler): it is a plain system call */
	mprotect(guarded, 4096, PROT_READ | PROT_WRITE);
}

static void across_faults(void)
{
	char *memory =
		mmap(NULL, 2 * BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	touch(memory, PAGES);
	/* This time a handler runs before the second try. */
	signal(SIGSEGV, allow);
	mprotect(guarded = memory, 4096, PROT_NONE);
	touch(memory, 1);
	fill_new(memory + BYTES, BYTES);
	fill_again(memory + BYTES, BYTES);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc == 1) {
		spin(500);
		return 0;
	}
	spin(2000000);
	for (int i = 0; i < 10; i++) {
		pmc_region("hot");
		spin(7000);
		pmc_region(NULL);
	}
	pthread_create(&thread, NULL, in_thread, NULL);
	/* A join that has to wait runs other code, so make sure that it never does. */
	sleep(1);
	pthread_join(thread, NULL);
	if (!fork()) {
		spin(4000);
		execl("/proc/self/exe", "known", NULL);
		err(1, "exec");
	}
	wait(NULL);
	in_library(argv[1], "in_first", 60);
	in_library(argv[2], "in_second", 80);
	across_faults();
	return 0;
}
