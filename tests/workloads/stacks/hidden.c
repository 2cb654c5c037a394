// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Calls probe() in a coroutine whose outer frames are in memory, but fault when they are touched.
 *
 * hidden balanced	waits for NUMA balancing to mark them
 * hidden huge		has them in a huge page, marks that likewise with mprotect(), and prints smaps
 */
#include <alloca.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "probe.h"

#define PAGE 4096L
#define HUGE_PAGE (512 * PAGE)
#define OUTER_SIZE (16 * PAGE)

/* The stack starts OUTER_SIZE above this, and goes on below it. */
static char *outer;
static bool is_huge;

static long faults(void)
{
	struct rusage usage;

	CHECK(!getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_minflt;
}

/* A page above the stack is marked in the same pass, and shows it by a fault. */
static void await_balancing(void)
{
	volatile char *canary = outer + OUTER_SIZE;
	long before;

	*canary = 1;
	do {
		CHECK(clock() < 60 * CLOCKS_PER_SEC);
		before = faults();
		(void)*canary;
	} while (faults() == before);
}

static void print_smaps(void)
{
	int file = open("/proc/self/smaps", O_RDONLY);
	char text[PAGE];
	ssize_t size;

	while ((size = read(file, text, sizeof(text))) > 0)
		CHECK(write(STDOUT_FILENO, text, size) == size);
}

static FRAME void below_the_hidden(void)
{
	char *block = alloca((char *)__builtin_frame_address(0) - outer + PAGE);

	ESCAPE(block);
	if (is_huge) {
		print_smaps();
		CHECK(!mprotect(outer, HUGE_PAGE, PROT_NONE));
	} else {
		await_balancing();
	}
	probe();
	_exit(0);
}

static FRAME void outermost(void)
{
	below_the_hidden();
	NO_TAIL_CALL();
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	char *area = aligned_alloc(HUGE_PAGE, 2 * HUGE_PAGE);
	static ucontext_t context;

	CHECK(argc == 2);
	/* With one thread, pages on its own node would be left alone. */
	CHECK(!pthread_create(&(pthread_t){ 0 }, NULL, idle, NULL));
	is_huge = !strcmp(argv[1], "huge");
	outer = area + HUGE_PAGE;
	madvise(area, 2 * HUGE_PAGE, MADV_NOHUGEPAGE);
	CHECK(!is_huge || !madvise(outer, HUGE_PAGE, MADV_HUGEPAGE));
	CHECK(!getcontext(&context));
	context.uc_stack = (stack_t){ .ss_sp = area, .ss_size = HUGE_PAGE + OUTER_SIZE };
	makecontext(&context, outermost, 0);
	return setcontext(&context);
}
