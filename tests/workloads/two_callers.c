// SPDX-License-Identifier: GPL-2.0-or-later
/* Spends its time in one leaf, reached by two paths. The argument is the number of rounds. */

#include <stdlib.h>

static volatile unsigned long sink;

__attribute__((noipa)) static void leaf(unsigned long steps)
{
	while (steps--)
		sink += steps;
}

__attribute__((noipa)) static void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		leaf(200000);
	sink++;
}

__attribute__((noipa)) static void direct(void)
{
	leaf(100000);
	sink++;
}

int main(int argc, char **argv)
{
	for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 100; rounds > 0; rounds--) {
		recurse(5);
		direct();
	}
	return 0;
}
