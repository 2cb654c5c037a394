// SPDX-License-Identifier: GPL-2.0-or-later
/* regions THREADS ENTRIES INSIDE OUTSIDE: a region "hot", half in each of two functions. */
#include <pthread.h>
#include <stdio.h>

#include "burn.h"
#include "pmcmark.h"

#define MAX_THREADS 8

static unsigned long entries, inside, outside;

BURNER(first)
BURNER(second)
BURNER(unmarked)

static void *work(void *unused)
{
	for (unsigned long i = 0; i < entries; i++) {
		unmarked(outside);
		pmc_region("hot");
		first(inside / 2);
		second(inside / 2);
		pmc_region(NULL);
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_THREADS];
	unsigned long started = 0;

	if (argc != 5)
		return 1;
	entries = number(argv[2]);
	inside = number(argv[3]);
	outside = number(argv[4]);
	for (; started < number(argv[1]) && started < MAX_THREADS; started++)
		pthread_create(&threads[started], NULL, work, NULL);
	printf("done: %lu entries\n", started * entries);
	while (started--)
		pthread_join(threads[started], NULL);
	return 0;
}
