// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * hinted [CASE]: calls probe() from stacks of several shapes, in rounds, with time between them for the
 * collector to give its hints. With a case, it has one short round, and then goes twice through code for which
 * a careless hint would be wrong. Build it with frame pointers, and with -fno-toplevel-reorder.
 */
#include <alloca.h>
#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <sys/syscall.h>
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

/* Each of these starts a block of code that shares one hint. */
#define BLOCK_FRAME FRAME __attribute__((aligned(HINTED_BYTES)))
#define RECORDLESS __attribute__((optimize("omit-frame-pointer")))

static BLOCK_FRAME void before_recordless(void)
{
	inner();
	NO_TAIL_CALL();
}

static FRAME RECORDLESS void recordless(void)
{
	char block[100];

	ESCAPE(block);
	inner();
	NO_TAIL_CALL();
}

/* A signal finds its return address on the stack, but no frame record. */
static BLOCK_FRAME RECORDLESS void unready(long pid)
{
#ifdef __x86_64__
	long number = SYS_kill;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(pid), "S"(SIGUSR2)
			 : "rcx", "r11", "memory");
#else
	register long first __asm__("x0") = pid, second __asm__("x1") = SIGUSR2;
	register long number __asm__("x8") = SYS_kill;

	__asm__ volatile("svc #0" : "+r"(first) : "r"(second), "r"(number) : "memory");
#endif
	getpid();
	NO_TAIL_CALL();
}

/* On x86-64, gcc keeps its true return address above its frame record. It takes its own fault. */
static BLOCK_FRAME void realigned(int round)
{
	static volatile char pages[2][4096] __attribute__((aligned(4096)));
	char aligned[64] __attribute__((aligned(64))), *block = alloca(hundred);

	ESCAPE(aligned);
	ESCAPE(block);
	pages[round][0] = 1;
}

static BLOCK_FRAME void before_bare(void)
{
	inner();
	NO_TAIL_CALL();
}

/* It calls @callee with no frame record, and no CFI to show that. */
void bare(void (*callee)(void));
__asm__(".text\n.type bare, %function\nbare:\n"
#ifdef __x86_64__
	"sub $40, %rsp; call *%rdi; add $40, %rsp; ret\n"
#else
	"str x30, [sp, #-48]!; blr x0; ldr x30, [sp], #48; ret\n"
#endif
	".size bare, . - bare");

static BLOCK_FRAME void roomy(void)
{
	char block[4000];

	ESCAPE(block);
	inner();
	NO_TAIL_CALL();
}

static BLOCK_FRAME void recurse(int depth) // NOLINT(misc-no-recursion)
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

static FRAME void leaf_handler(int number)
{
	static volatile char pages[2][4096] __attribute__((aligned(4096)));
	static int used __attribute__((section(".data")));

	pages[used++][0] = (char)number;
}

static FRAME void run_case(const char *name)
{
	before_recordless();
	before_bare();
	for (int round = 0; round < 2; round++) {
		usleep(REST_US);
		if (!strcmp(name, "bare")) {
			bare(inner);
			continue;
		}
		realigned(round);
		unready(getpid());
		if (round)
			recordless();
	}
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	pthread_t thread;

	signal(SIGUSR1, handler);
	signal(SIGUSR2, leaf_handler);
	if (argc > 1)
		run_case(argv[1]);
	for (int round = 0; argc == 1 && round < ROUNDS; round++) {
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
	return 0;
}
