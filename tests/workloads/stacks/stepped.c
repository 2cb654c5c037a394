// SPDX-License-Identifier: GPL-2.0-or-later
/* Frames of every shape, for the stepper to go through one instruction at a time. */
#include <alloca.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "frames.h"

#ifndef ALIGNMENT
#define ALIGNMENT 128
#endif

static volatile long sink;
static volatile long three = 3;

static FRAME long leaf(long value)
{
	return value * three + 1;
}

static FRAME long saves_registers(long a, long b, long c, long d, long e)
{
	long f = leaf(a);
	long g = leaf(b);

	return leaf(f + c) + a * b + c * d + e * f + g;
}

static FRAME long has_early_exit(long value)
{
	if (value == three)
		return 0;
	return leaf(value) + value;
}

static FRAME long ends_in_tail_call(long value)
{
	return saves_registers(value, leaf(value), 2, 3, 4);
}

static FRAME long uses_alloca(long size)
{
	char *block = alloca(size);

	ESCAPE(block);
	return saves_registers(size, 1, 2, 3, 4) + size;
}

static FRAME long is_realigned(long size)
{
	char aligned[128] __attribute__((aligned(ALIGNMENT)));
	char *block = alloca(size);

	ESCAPE(aligned);
	ESCAPE(block);
	return uses_alloca(size) + size;
}

static FRAME long has_large_frame(long value)
{
	char block[5000];

	ESCAPE(block);
	return leaf(value) + 1;
}

#if defined(__x86_64__) && !defined(NO_ASSEMBLY)
/* Like some of glibc's assembly, it has CFI that does not mention its push. */
void hides_its_push(void);
__asm__(".pushsection .text; .type hides_its_push, @function\n"
	"hides_its_push: .cfi_startproc; push $0; nop; pop %rax; ret; .cfi_endproc\n"
	".size hides_its_push, . - hides_its_push; .popsection");

/* Like OpenSSL's AES-GCM, it trusts a function of its own to leave its CFA in rax. */
void keeps_cfa_in_rax(void);
__asm__(".pushsection .text; .type keeps_cfa_in_rax, @function; .type spares_rax, @function\n"
	"spares_rax: .cfi_startproc; nop; ret; .cfi_endproc; .size spares_rax, . - spares_rax\n"
	"keeps_cfa_in_rax: .cfi_startproc; mov %rsp, %rax; .cfi_def_cfa_register %rax\n"
	"and $-128, %rsp; call spares_rax; mov %rax, %rsp; .cfi_def_cfa_register %rsp; ret\n"
	".cfi_endproc; .size keeps_cfa_in_rax, . - keeps_cfa_in_rax; .popsection");
#else
#define keeps_cfa_in_rax()
#define hides_its_push()
#endif

/* The first call goes through the loader, the second only through the PLT. Both end in the vDSO. */
static FRAME void calls_library(void)
{
	struct timespec resolution;

	clock_getres(CLOCK_MONOTONIC, &resolution);
	clock_getres(CLOCK_MONOTONIC, &resolution);
}

static FRAME void handles_signal(int number)
{
	sink = leaf(number);
}

static FRAME void takes_signal(pid_t self)
{
	kill(self, SIGUSR1);
	NO_TAIL_CALL();
}

static FRAME __attribute__((noreturn)) void never_returns(void)
{
	sink = leaf(1);
	TELL_STEPPER();
	_exit(0);
}

/* Its return address is past its own end. */
static FRAME __attribute__((noreturn)) void ends_in_call(void)
{
	sink = 1;
	never_returns();
}

/* It never returns, and its uninitialised block holds the loader's old return addresses. */
int main(void)
{
	char block[512];
	pid_t self = getpid();

	ESCAPE(block);
	signal(SIGUSR1, handles_signal);
	kill(self, 0);
	if (three) /* Code ends at a trap, so leave a way round it. */
		TELL_STEPPER();
	sink = has_early_exit(3) + has_early_exit(4);
	sink = ends_in_tail_call(three);
	sink = is_realigned(16 * three);
	sink = has_large_frame(three);
	hides_its_push();
	keeps_cfa_in_rax();
	calls_library();
	takes_signal(self);
	ends_in_call();
}
