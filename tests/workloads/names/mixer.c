// SPDX-License-Identifier: GPL-2.0-or-later
/* With second.c, a program that has inlined calls, static namesakes and a call through the PLT. */
#undef _GNU_SOURCE /* with it, glibc 2.38 gives strtoul another name */
#include <stdlib.h>

#include "mixer.h"

#ifndef SEED
#define SEED 1
#endif

volatile unsigned long sink;

static apart unsigned long helper(unsigned long value)
{
	return scramble(value) ^ 0x55;
}

apart unsigned long mix(unsigned long rounds);

unsigned long mix(unsigned long rounds)
{
	unsigned long value = SEED;

	while (rounds--)
		value = scramble_twice(value);
	return helper(value) + 1;
}

int main(int argc, char **argv)
{
	unsigned long rounds = argc > 1 ? strtoul(argv[1], NULL, 0) : 1;

	sink = mix(rounds);
	sink = second_file(rounds / 8);
	return 0;
}
