// SPDX-License-Identifier: GPL-2.0-or-later
/* bursts COUNT LENGTH...: a thread "burst-LENGTH" for each, with a yield or a sleep between bursts. */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "burn.h"

#define MAX_THREADS 8

static unsigned long count;

static void *run_bursts(void *length)
{
	unsigned long instructions = number(length);
	char name[16];

	snprintf(name, sizeof(name), "burst-%s", (const char *)length);
	prctl(PR_SET_NAME, name);
	for (unsigned long i = 0; i < count; i++) {
		burn(instructions);
		if (i % 2)
			syscall(SYS_sched_yield);
		else
			syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 20000 }, NULL);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_THREADS];
	int started = 0;

	count = number(argv[1]);
	for (; started < argc - 2 && started < MAX_THREADS; started++)
		pthread_create(&threads[started], NULL, run_bursts, argv[started + 2]);
	while (started--)
		pthread_join(threads[started], NULL);
	return 0;
}
