/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BURN_H
#define BURN_H

#include <stdlib.h>

#define NAMED __attribute__((noinline, noclone))

/* Run @instructions, an even number above 0, in the function that says so. */
static inline __attribute__((always_inline)) void burn(unsigned long instructions)
{
	unsigned long turns = instructions / 2;

#ifdef __aarch64__
	asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
	asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#endif
}

/* The comment keeps the compiler from merging two of these. */
#define BURNER(name)                                                                               \
	static NAMED void name(unsigned long instructions)                                         \
	{                                                                                          \
		burn(instructions);                                                                \
		asm volatile("/* " #name " */");                                                   \
	}

static inline unsigned long number(const char *text)
{
	return strtoul(text, NULL, 0);
}

#endif
