// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sleeps 10 times 10 ms in one function and 300 ms in another, prints the nanoseconds that each
 * really took, and then sleeps for ever in a third.
 */
#include <stdio.h>
#include <time.h>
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

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(void)
{
	long long start = now(), between;

	for (int i = 0; i < 10; i++)
		short_nap();
	between = now();
	long_nap();
	dprintf(STDOUT_FILENO, "%lld %lld\n", between - start, now() - between);
	return last_nap() - 1;
}
