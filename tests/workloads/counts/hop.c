// SPDX-License-Identifier: GPL-2.0-or-later
/* hop THREADS ROUNDS LENGTH CPU...: each thread visits those CPUs in turn, and works on each. */
#include <pthread.h>
#include <sched.h>

#include "burn.h"

#define MAX_THREADS 8

BURNER(visit)

static void *hop(void *argument)
{
	char **argv = argument;

	for (unsigned long rounds = number(argv[2]); rounds; rounds--) {
		for (char **cpu = &argv[4]; *cpu; cpu++) {
			cpu_set_t set;

			CPU_ZERO(&set);
			CPU_SET(number(*cpu), &set);
			if (sched_setaffinity(0, sizeof(set), &set) < 0)
				abort();
			visit(number(argv[3]));
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_THREADS];
	unsigned long started = 0;

	for (; argc > 4 && started < number(argv[1]) && started < MAX_THREADS; started++)
		pthread_create(&threads[started], NULL, hop, argv);
	while (started--)
		pthread_join(threads[started], NULL);
	return 0;
}
