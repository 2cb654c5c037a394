// SPDX-License-Identifier: GPL-2.0-or-later
/* Sleeps 10 times 10 ms in one function and 300 ms in another, and then for ever in a third. */
#include <unistd.h>

#include "burn.h"

#define SLEEPER(name, microseconds)                                                                \
	static NAMED int name(void)                                                                \
	{                                                                                          \
		return usleep(microseconds) + 1;                                                   \
	}

SLEEPER(short_nap, 10000)
SLEEPER(long_nap, 300000)
SLEEPER(last_nap, 1000000000)

int main(void)
{
	for (int i = 0; i < 10; i++)
		short_nap();
	long_nap();
	return last_nap() - 1;
}
