// SPDX-License-Identifier: GPL-2.0-or-later
/* Spins for 0.1 s, and has the start of a table of Go 1.16 or 1.17. */
#include <time.h>

static const char table[] __attribute__((used, section(".gopclntab"))) = "\xfa\xff\xff\xff\0\0\1\b";

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 10) {
		for (volatile int i = 0; i < 1000000; i++)
			continue;
	}
	return 0;
}
