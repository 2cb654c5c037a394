// SPDX-License-Identifier: GPL-2.0-or-later
/* shapes CASE: calls probe() once, from a stack of that shape. */
#include <alloca.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "probe.h"

#define KB 1024L
#define OWN_STACK_SIZE (256 * KB)

#ifndef SS_AUTODISARM
#define SS_AUTODISARM (1U << 31)
#endif

static volatile long hundred = 100;
static int handler_flags = SA_ONSTACK;

static FRAME void inner(void)
{
	probe();
	NO_TAIL_CALL();
}

static FRAME void plain(void)
{
	inner();
	NO_TAIL_CALL();
}

static FRAME void recurse(int depth) // NOLINT(misc-no-recursion)
{
	char block[64];

	ESCAPE(block);
	if (depth > 1)
		recurse(depth - 1);
	else
		probe();
	NO_TAIL_CALL();
}

static FRAME void deep(void)
{
	recurse(2000);
	NO_TAIL_CALL();
}

static FRAME void large(void)
{
	char block[256 * KB];

	memset(block, 1, sizeof(block));
	ESCAPE(block);
	inner();
	NO_TAIL_CALL();
}

static FRAME void untouched(void)
{
	char block[400 * KB];

	ESCAPE(block);
	inner();
	NO_TAIL_CALL();
}

static FRAME void realigned(void)
{
	char aligned[256] __attribute__((aligned(256)));
	char *block = alloca(100 * hundred);

	ESCAPE(aligned);
	ESCAPE(block);
	inner();
	NO_TAIL_CALL();
}

static FRAME void handler(int number)
{
	(void)number;
	probe();
	_exit(0);
}

/* The signal interrupts its first instruction. One byte earlier is another function. */
void traps_at_once(void);
__asm__(".text\n"
	".type before_trap, %function\n"
	"before_trap: .cfi_startproc; .cfi_def_cfa_offset 512; nop; .cfi_endproc\n"
	".size before_trap, . - before_trap\n"
	".type traps_at_once, %function\n"
	"traps_at_once: .cfi_startproc\n"
#ifdef __x86_64__
	"ud2\n"
#else
	"udf #0\n"
#endif
	".cfi_endproc\n"
	".size traps_at_once, . - traps_at_once\n");

static FRAME void signalled(void)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = handler_flags };

	CHECK(!sigaction(SIGILL, &action, NULL));
	traps_at_once();
	NO_TAIL_CALL();
}

static void *new_stack(void)
{
	void *stack = mmap(NULL, OWN_STACK_SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(stack != MAP_FAILED);
	return stack;
}

static FRAME void alternate(void)
{
	CHECK(!sigaltstack(&(stack_t){ .ss_sp = new_stack(), .ss_size = OWN_STACK_SIZE }, NULL));
	signalled();
	NO_TAIL_CALL();
}

static void set_disarming_stack(void *base)
{
	stack_t stack = { .ss_sp = base, .ss_flags = SS_AUTODISARM, .ss_size = OWN_STACK_SIZE };

	CHECK(!sigaltstack(&stack, NULL));
}

static FRAME void disarmed(void)
{
	set_disarming_stack(new_stack());
	signalled();
	NO_TAIL_CALL();
}

static void nodefer(void)
{
	handler_flags |= SA_NODEFER;
	disarmed();
}

/* The interrupted frames lie below the handler's. */
static FRAME void disarmed_local(void)
{
	char block[OWN_STACK_SIZE];

	set_disarming_stack(block);
	signalled();
	NO_TAIL_CALL();
}

static FRAME void run_coroutine(void (*job)(void))
{
	static ucontext_t here, there;

	CHECK(!getcontext(&there));
	there.uc_stack = (stack_t){ .ss_sp = new_stack(), .ss_size = OWN_STACK_SIZE };
	there.uc_link = &here;
	makecontext(&there, job, 0);
	CHECK(!swapcontext(&here, &there));
}

static void coroutine(void)
{
	run_coroutine(plain);
}

static FRAME void half_untouched(void)
{
	char block[OWN_STACK_SIZE / 2];

	ESCAPE(block);
	inner();
	NO_TAIL_CALL();
}

static void sparse_context(void)
{
	run_coroutine(half_untouched);
}

/* Makes the code that it returns to fault. */
static FRAME void drops_its_caller(void)
{
	char *caller = __builtin_return_address(0);

	CHECK(!madvise(caller - (uintptr_t)caller % (4 * KB), 4 * KB, MADV_DONTNEED));
}

static void context_ends(void)
{
	run_coroutine(drops_its_caller);
}

static FRAME void *worker(void *job)
{
	((void (*)(void))job)();
	return NULL;
}

static void run_thread(void (*job)(void), const pthread_attr_t *attributes)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, attributes, worker, job) && !pthread_join(thread, NULL));
}

static void thread(void)
{
	run_thread(plain, NULL);
}

static void thread_alternate(void)
{
	run_thread(alternate, NULL);
}

static void thread_disarmed(void)
{
	run_thread(disarmed, NULL);
}

static void thread_untouched(void)
{
	run_thread(untouched, NULL);
}

static void own_stack(void)
{
	pthread_attr_t attributes;

	CHECK(!pthread_attr_init(&attributes) &&
	      !pthread_attr_setstack(&attributes, malloc(OWN_STACK_SIZE), OWN_STACK_SIZE));
	run_thread(plain, &attributes);
}

static FRAME void vforked(void)
{
	pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)

	if (!child) {
		inner(); // NOLINT(clang-analyzer-unix.Vfork)
		_exit(0);
	}
	CHECK(waitpid(child, NULL, 0) == child);
}

static void exec_plain(void)
{
	CHECK(!execl(program_invocation_name, "shapes", "plain", NULL));
}

static void thread_exec(void)
{
	run_thread(exec_plain, NULL);
}

static pthread_t main_thread;

static FRAME void survivor(void)
{
	CHECK(!pthread_join(main_thread, NULL));
	inner();
	_exit(0);
}

static void main_exits(void)
{
	pthread_t other;

	main_thread = pthread_self();
	CHECK(!pthread_create(&other, NULL, worker, survivor));
	syscall(SYS_exit, 0);
}

static FRAME void secret(void)
{
	char block[4096];

	for (size_t at = 0; at + 64 <= sizeof(block); at += 64)
		(void)snprintf(block + at, 64, "hunter%ld-is-on-the-stack", hundred);
	ESCAPE(block);
	inner();
	NO_TAIL_CALL();
}

/* Says that it is ready, and probes when told to. */
static FRAME void waits(void)
{
	char byte;

	CHECK(write(STDOUT_FILENO, "\n", 1) == 1 && read(STDIN_FILENO, &byte, 1) == 1);
	inner();
	NO_TAIL_CALL();
}

static FRAME void reads_clock(void)
{
	struct timespec now;

	for (int i = 0; i < 200000; i++)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

static FRAME void calls_kernel(void)
{
	for (int i = 0; i < 20000; i++)
		syscall(SYS_getppid);
}

#define CASE(function)                                                                             \
	{                                                                                          \
#function, function                                                                \
	}

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	CASE(plain),
	CASE(deep),
	CASE(large),
	CASE(untouched),
	CASE(realigned),
	CASE(signalled),
	CASE(alternate),
	CASE(disarmed),
	CASE(nodefer),
	CASE(disarmed_local),
	CASE(coroutine),
	CASE(sparse_context),
	CASE(context_ends),
	CASE(thread),
	CASE(thread_alternate),
	CASE(thread_untouched),
	CASE(thread_disarmed),
	CASE(own_stack),
	CASE(vforked),
	CASE(thread_exec),
	CASE(main_exits),
	CASE(secret),
	CASE(waits),
	CASE(reads_clock),
	CASE(calls_kernel),
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(cases[0]); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			return 0;
		}
	}
	errx(2, "usage: shapes CASE");
}
