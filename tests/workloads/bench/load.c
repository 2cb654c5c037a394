// SPDX-License-Identifier: GPL-2.0-or-later
/* The benchmarks' workloads: "load KIND COUNT". */

#define _GNU_SOURCE
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pmcmark.h"

#define DEPTH 25
#define STEPS_A_MILLION_INSTRUCTIONS 4000

__attribute__((noipa)) static long descend(int depth, long steps)
{
	volatile char locals[128];

	locals[0] = (char)depth;
	if (depth > 1)
		return descend(depth - 1, steps) + locals[0];
	/* An emulator runs long straight code many times faster than a tight loop. */
	while (steps-- > 0)
		__asm__ volatile(".rept 248\nnop\n.endr");
	return locals[0];
}

static int pass_bytes(long round_trips)
{
	int there[2], back[2];
	char byte = 0;

	/* Otherwise chance decides whether a wake-up preempts, which changes the work a switch. */
	if (sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }) || pipe(there) ||
	    pipe(back))
		return 1;
	if (!fork()) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
			continue;
		_exit(0);
	}
	while (round_trips-- > 0) {
		if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			return 1;
	}
	close(there[1]);
	return wait(NULL) < 0;
}

static int mark_regions(long marks)
{
	while (marks-- > 0)
		pmc_region(marks & 1 ? "request" : NULL);
	return 0;
}

static int call_kernel(long calls)
{
	while (calls-- > 0)
		getppid();
	return 0;
}

static int start_processes(const char *self, long count)
{
	char *const words[] = { "load", "processes", "0", NULL };

	while (count-- > 0) {
		pid_t child;

		if (posix_spawn(&child, self, NULL, NULL, words, environ) || wait(NULL) < 0)
			return 1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : -1;

	if (count >= 0 && !strcmp(argv[1], "spin"))
		return descend(DEPTH, count * STEPS_A_MILLION_INSTRUCTIONS) < -10000;
	if (count >= 0 && !strcmp(argv[1], "switches"))
		return pass_bytes(count / 2);
	if (count >= 0 && !strcmp(argv[1], "marks"))
		return mark_regions(count);
	if (count >= 0 && !strcmp(argv[1], "calls"))
		return call_kernel(count);
	if (count >= 0 && !strcmp(argv[1], "processes"))
		return start_processes("/proc/self/exe", count);
	fputs("usage: load spin|switches|marks|calls|processes COUNT\n", stderr);
	return 2;
}
