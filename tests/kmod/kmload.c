// SPDX-License-Identifier: GPL-2.0-or-later
/* kmload WORK COUNT: workloads for the module's tests. */
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "client/audit.h"
#include "pmcmark.h"

#define KB 1024L

static void keep(const volatile void *memory)
{
	__asm__ volatile("" : : "r"(memory) : "memory");
}

static long clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static long cpu_ms(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) / 1000000;
}

static void spin(long ms)
{
	for (long end = cpu_ms() + ms; cpu_ms() < end;)
		for (int i = 0; i < 100000; i++)
			keep(NULL);
}

static void count_turns(long thousands)
{
	for (long i = 0; i < thousands * 1000; i++)
		keep(NULL);
}

static void call_kernel(long ms)
{
	for (long end = cpu_ms() + ms; cpu_ms() < end;)
		for (int i = 0; i < 100; i++)
			syscall(SYS_getppid);
}

static __attribute__((noinline)) void spin_below_hole(long ms)
{
	char untouched[200 * KB];

	keep(untouched);
	spin(ms);
	keep(untouched);
}

static void spin_below_megabytes(long ms)
{
	char filled[3 * KB * KB];

	memset(filled, 1, sizeof(filled));
	keep(filled);
	spin(ms);
	keep(filled);
}

static void run_coroutine(int ms)
{
	volatile uint64_t marker = STACK_MARKER;

	spin(ms);
	keep(&marker);
}

static void spin_in_coroutine(void *stack, size_t size, long ms)
{
	ucontext_t caller, coroutine;

	if (stack == MAP_FAILED || getcontext(&coroutine))
		exit(1);
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
	coroutine.uc_link = &caller;
	makecontext(&coroutine, (void (*)(void))run_coroutine, 1, (int)ms);
	swapcontext(&caller, &coroutine);
}

static void spin_on_huge_page(long ms)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB;

	spin_in_coroutine(mmap(NULL, 2 * KB * KB, PROT_READ | PROT_WRITE, flags, -1, 0),
			  2 * KB * KB, ms);
}

/* Standard input is a device's registers. This reads one byte of them, once. */
static void spin_below_device(long ms)
{
	size_t size = 64 * KB;
	char *stack =
		mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	volatile char *registers = mmap(stack + size, getpagesize(), PROT_READ,
					MAP_SHARED | MAP_FIXED, STDIN_FILENO, 0);

	if (registers == MAP_FAILED)
		exit(1);
	(void)*registers;
	spin_in_coroutine(stack, size, ms);
}

static void *run_thread(void *ms)
{
	volatile uint64_t marker = STACK_MARKER;

	spin_below_hole(*(long *)ms);
	keep(&marker);
	return NULL;
}

static void spin_in_thread(long ms)
{
	pthread_t thread;

	pthread_create(&thread, NULL, run_thread, &ms);
	pthread_join(thread, NULL);
}

static void spin_for_signal(int signal, siginfo_t *info, void *context)
{
	(void)signal, (void)context;
	spin(info->si_value.sival_int);
}

static void spin_on_signal_stack(long ms)
{
	stack_t stack = { .ss_sp = malloc(64 * KB), .ss_size = 64 * KB };
	struct sigaction action = { .sa_sigaction = spin_for_signal,
				    .sa_flags = SA_ONSTACK | SA_SIGINFO };

	sigaltstack(&stack, NULL);
	sigaction(SIGUSR1, &action, NULL);
	sigqueue(getpid(), SIGUSR1, (union sigval){ .sival_int = (int)ms });
}

static void touch_pages(long count)
{
	long page = getpagesize();
	char *pages = mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(pages, count * page, MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++)
		pages[i * page] = 1;
	munmap(pages, count * page);
}

static __attribute__((noinline)) void touch_below_megabytes(char *page, bool fills)
{
	char filled[3 * KB * KB];

	if (fills)
		memset(filled, 1, sizeof(filled));
	keep(filled);
	*page = 1;
	keep(filled);
}

/* Samples of these faults are slow and quick in turn. */
static void touch_pages_at_two_depths(long count)
{
	long page = getpagesize();
	char *pages = mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(pages, count * page, MADV_NOHUGEPAGE);
	for (long i = 0; i + 1 < count; i += 2) {
		touch_below_megabytes(pages + i * page, !i);
		pages[(i + 1) * page] = 1;
		count_turns(20);
	}
}

static void ping_pong(long rounds)
{
	int there[2], back[2];
	char byte = 0;

	if (pipe(there) || pipe(back))
		exit(1);
	pid_t child = fork();

	for (long i = 0; i < rounds; i++) {
		if (child && write(there[1], &byte, 1) + read(back[0], &byte, 1) != 2)
			exit(1);
		if (!child && (read(there[0], &byte, 1) != 1 || write(back[1], &byte, 1) != 1))
			exit(1);
	}
	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
	for (int i = 0; i < 2; i++)
		close(there[i]), close(back[i]);
}

/* Prints the least that a switch took: the rounds that differ in number cancel the set-up. */
static void time_switches(long rounds)
{
	long least_ns[2] = { LONG_MAX, LONG_MAX };

	for (int i = 0; i < 10; i++) {
		long start_ns = clock_ns(CLOCK_MONOTONIC);

		ping_pong(rounds << i % 2);
		least_ns[i % 2] = MIN(least_ns[i % 2], clock_ns(CLOCK_MONOTONIC) - start_ns);
	}
	printf("%ld\n", (least_ns[1] - least_ns[0]) / (2 * rounds));
}

static void nap(long count)
{
	for (long i = 0; i < count; i++)
		usleep(20000);
}

static void mark_twice(long count)
{
	for (long i = 0; i < count; i++) {
		pmc_region("first");
		pmc_region(
			"0123456789012345678901234567890123456789012345678901234567890123456789");
		pmc_region(NULL);
	}
}

static void mark_distinct(long count)
{
	char name[32];

	for (long i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "region%ld", i);
		pmc_region(name);
	}
}

static void *exec_self(void *unused)
{
	execl("/proc/self/exe", "kmload", "faults", "4", NULL);
	return unused;
}

/* Forks, execs from a thread that is not the leader, mappings and switches; for ever if 0. */
static void storm(long rounds)
{
	pthread_t thread;

	for (long i = 0; !rounds || i < rounds; i++) {
		pid_t child = fork();

		if (!child) {
			pthread_create(&thread, NULL, exec_self, NULL);
			pthread_join(thread, NULL);
			_exit(1);
		}
		touch_pages(16);
		ping_pong(20);
		waitpid(child, NULL, 0);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long count);
	} works[] = {
		{ "spin", spin },
		{ "turns", count_turns },
		{ "syscalls", call_kernel },
		{ "hole", spin_below_hole },
		{ "deep", spin_below_megabytes },
		{ "huge", spin_on_huge_page },
		{ "device", spin_below_device },
		{ "thread", spin_in_thread },
		{ "altstack", spin_on_signal_stack },
		{ "faults", touch_pages },
		{ "uneven-faults", touch_pages_at_two_depths },
		{ "pingpong", ping_pong },
		{ "nap", nap },
		{ "switch-time", time_switches },
		{ "marks", mark_twice },
		{ "names", mark_distinct },
		{ "storm", storm },
	};
	volatile uint64_t marker = STACK_MARKER;

	for (size_t i = 0; argc == 3 && i < ARRAY_SIZE(works); i++) {
		if (!strcmp(argv[1], works[i].name)) {
			works[i].run(strtol(argv[2], NULL, 0));
			keep(&marker);
			return 0;
		}
	}
	fputs("usage: kmload WORK COUNT\n", stderr);
	return 2;
}
