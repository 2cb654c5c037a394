// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * calls COUNT [LENGTH]: getppid so many times, with LENGTH instructions of user code after each. On
 * x86-64 there is one 32-bit getpid too, whose number is that of the 64-bit writev.
 */
#include <sys/syscall.h>
#include <unistd.h>

#include "burn.h"

#define I386_GETPID 20

BURNER(compute)

static NAMED void call_kernel(unsigned long count, unsigned long length)
{
	while (count--) {
		syscall(SYS_getppid);
		if (length)
			compute(length);
	}
}

int main(int argc, char **argv)
{
#ifdef __x86_64__
	long result = I386_GETPID;

	asm volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11");
#endif
	call_kernel(number(argv[1]), argc > 2 ? number(argv[2]) : 0);
	return 0;
}
