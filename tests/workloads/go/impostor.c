// SPDX-License-Identifier: GPL-2.0-or-later
/* A C program that looks ever more like Go, with junk where the runtime's structures would be. */
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../stacks/probe.h"

#ifdef __x86_64__
#define GO_REGISTER "r14"
#else
#define GO_REGISTER "x28"
#endif

struct g {
	uintptr_t low, high, unused[4];
	struct m *m;
	uintptr_t sp, pc;
	struct g *self;
	uintptr_t others[4];
};

struct m {
	struct g *system;
	uintptr_t unused[7], tid, more[14];
	struct g *goroutine;
};

static struct g goroutine, system_stack;
static struct m thread;

static FRAME void pretend(void *g)
{
	register void *held __asm__(GO_REGISTER) = g;

	__asm__ volatile("" : "+r"(held));
	probe();
	__asm__ volatile("" : "+r"(held));
}

int main(void)
{
	static char alternate[65536];
	struct sigaction action = { .sa_handler = SIG_IGN, .sa_flags = SA_ONSTACK };
	char *pages =
		mmap(NULL, 8192, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	uintptr_t here = (uintptr_t)&action;

	CHECK(!sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = sizeof(alternate) }, NULL));
	CHECK(!sigaction(SIGURG, &action, NULL) && !munmap(pages + 4096, 4096));
	pretend((void *)-8);
	pretend(pages + 4096 - 8);

	/* Bounds that would cut this stack short, but the thread does not point back. */
	goroutine = (struct g){ here - 4096, here, .m = &thread, .self = &goroutine };
	system_stack = (struct g){ 4096, 8192, .m = &thread };
	pretend(&goroutine);
	thread = (struct m){ &system_stack, .tid = gettid() };
	pretend(&goroutine);

	/* Every check passes, for a vast goroutine that is nowhere. */
	thread.goroutine = &goroutine;
	goroutine = (struct g){ 4096, 1UL << 36, .m = &thread, .sp = 8192, .self = &goroutine };
	system_stack.sp = UINTPTR_MAX;
	pretend(&goroutine);
	return 0;
}
