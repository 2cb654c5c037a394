// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * waits reasons MS: functions that each wait so long, for different things.
 * waits relay COUNT: the thread "writer" wakes the thread "reader" so many times, from another CPU.
 * waits forever: two threads go to sleep for good, and it prints a line.
 */
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

/* What follows the call keeps it from being a jump. */
#define WAITER(name, call)                                                                         \
	static NAMED void name(void)                                                               \
	{                                                                                          \
		call;                                                                              \
		asm volatile("/* " #name " */");                                                   \
	}

static struct {
	long before;
	pthread_mutex_t mutex;
} gate = { .mutex = PTHREAD_MUTEX_INITIALIZER };
static unsigned long amount;
static int ends[2];
static char byte;
static _Atomic pid_t reader;

WAITER(nap, usleep(amount * 1000))
WAITER(watch, poll(NULL, 0, (int)amount))
WAITER(receive, if (read(ends[0], &byte, 1) < 0) abort())
WAITER(send_one, if (write(ends[1], &byte, 1) < 0) abort())
WAITER(take_gate, pthread_mutex_lock(&gate.mutex))
WAITER(open_gate, pthread_mutex_unlock(&gate.mutex))
WAITER(reap, wait(NULL))

static void become(const char *name, int cpu)
{
	cpu_set_t cpus = { 0 };

	pthread_setname_np(pthread_self(), name);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static void *wait_for_all(void *unused)
{
	become("waiter", 0);
	take_gate();
	receive();
	watch();
	nap();
	return unused;
}

static void show_reasons(void)
{
	pthread_t thread;

	pthread_mutex_lock(&gate.mutex);
	pthread_create(&thread, NULL, wait_for_all, NULL);
	usleep(amount * 1000);
	open_gate();
	usleep(amount * 1000);
	send_one();
	pthread_join(thread, NULL);
	if (!fork()) {
		usleep(amount * 1000);
		_exit(0);
	}
	reap();
}

static void *read_each(void *unused)
{
	become("reader", 1);
	reader = gettid();
	for (unsigned long i = 0; i < amount; i++)
		receive();
	return unused;
}

static int is_reader_asleep(void)
{
	char path[64], state = 0;
	FILE *stat;

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", reader);
	stat = fopen(path, "r");
	if (!stat)
		return 0;
	if (fscanf(stat, "%*s %*s %c", &state) != 1)
		abort();
	fclose(stat);
	return state == 'S';
}

static void relay(void)
{
	pthread_t thread;

	become("writer", 0);
	pthread_create(&thread, NULL, read_each, NULL);
	for (unsigned long i = 0; i < amount; i++) {
		/* A byte that is there before the reader asks for it would wake nobody. */
		while (!is_reader_asleep())
			usleep(10000);
		usleep(10000);
		send_one();
	}
	pthread_join(thread, NULL);
}

static void *nap_long(void *unused)
{
	nap();
	return unused;
}

static void *watch_long(void *unused)
{
	watch();
	return unused;
}

static void wait_with_limits(void)
{
	struct timespec limit = { time(NULL) + amount / 1000 };
	pthread_t thread;

	pthread_mutex_lock(&gate.mutex);
	pthread_create(&thread, NULL, nap_long, NULL);
	pthread_create(&thread, NULL, watch_long, NULL);
	puts("asleep");
	fflush(stdout);
	pthread_mutex_timedlock(&gate.mutex, &limit);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	amount = argc > 2 ? number(argv[2]) : 0;
	if (pipe(ends) < 0)
		return 1;
	if (!strcmp(argv[1], "reasons")) {
		show_reasons();
	} else if (!strcmp(argv[1], "relay")) {
		relay();
	} else if (!strcmp(argv[1], "timed")) {
		wait_with_limits();
	} else {
		pthread_mutex_lock(&gate.mutex);
		pthread_create(&thread, NULL, wait_for_all, NULL);
		puts("asleep");
		fflush(stdout);
		receive();
	}
	return 0;
}
