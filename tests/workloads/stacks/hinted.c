// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Calls probe() from stacks of several shapes, in rounds, with time between them for the collector to
 * give its hints. Then it calls it twice through a function that makes one of those hints wrong.
 * Build it with frame pointers, and with -fno-toplevel-reorder.
 */
#include <alloca.h>
#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <unistd.h>

#include "probe.h"

#define ROUNDS 3
#define REST_US 700000 /* more than the collector's longest */
#define HINTED_BYTES 512

static volatile long hundred = 100;

static FRAME void inner(void)
{
	probe();
	NO_TAIL_CALL();
}

static FRAME __attribute__((aligned(HINTED_BYTES))) void roomy(void)
{
	char block[4000];

	ESCAPE(block);
	inner();
	NO_TAIL_CALL();
}

/* It shares its hint with the function before it. */
static FRAME __attribute__((optimize("omit-frame-pointer"))) void recordless(void)
{
	char block[100];

	ESCAPE(block);
	inner();
	NO_TAIL_CALL();
}

static FRAME __attribute__((aligned(HINTED_BYTES))) void
recurse(int depth) // NOLINT(misc-no-recursion)
{
	if (depth > 1)
		recurse(depth - 1);
	else
		probe();
	NO_TAIL_CALL();
}

static FRAME void huge(void)
{
	char block[300 << 10];

	ESCAPE(block);
	inner();
	NO_TAIL_CALL();
}

static FRAME void variable(void)
{
	char *block = alloca(100 * hundred);

	ESCAPE(block);
	inner();
	NO_TAIL_CALL();
}

static FRAME int compare(const void *a, const void *b)
{
	inner();
	return a != b;
}

static FRAME void called_back(void)
{
	size_t count = 1;

	lfind(&count, &count, &count, sizeof(count), compare);
	NO_TAIL_CALL();
}

static FRAME void *worker(void *argument)
{
	roomy();
	return argument;
}

static FRAME void handler(int number)
{
	(void)number;
	inner();
	NO_TAIL_CALL();
}

static FRAME void signalled(void)
{
	kill(getpid(), SIGUSR1);
	NO_TAIL_CALL();
}

int main(void)
{
	pthread_t thread;

	signal(SIGUSR1, handler);
	for (int round = 0; round < ROUNDS; round++) {
		roomy();
		recurse(2000);
		huge();
		variable();
		called_back();
		if (pthread_create(&thread, NULL, worker, NULL) || pthread_join(thread, NULL))
			return 1;
		signalled();
		usleep(REST_US);
	}
	for (int round = 0; round < 2; round++) {
		recordless();
		usleep(REST_US);
	}
	return 0;
}
