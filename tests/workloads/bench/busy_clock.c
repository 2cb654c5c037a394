// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints the nanoseconds for which the one CPU has been busy: the clock, less its idle time. Under
 * QEMU's -icount those are instructions. With PMC_BENCH_ELAPSED set, it prints the clock alone.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static long long idle_ns(void)
{
	FILE *file = fopen("/proc/timer_list", "r");
	char line[256];

	while (file && fgets(line, sizeof(line), file)) {
		if (strstr(line, ".idle_sleeptime") && strchr(line, ':')) {
			fclose(file);
			return strtoll(strchr(line, ':') + 1, NULL, 10);
		}
	}
	fputs("busy_clock: /proc/timer_list has no idle time\n", stderr);
	exit(1);
}

int main(void)
{
	long long idle = getenv("PMC_BENCH_ELAPSED") ? 0 : idle_ns();
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	printf("%lld\n", now.tv_sec * 1000000000LL + now.tv_nsec - idle);
	return 0;
}
