// SPDX-License-Identifier: GPL-2.0-or-later
/* For each CPU named: move there, then sleep 20 ms in a region. Prints the kernel's own count. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "pmcmark.h"

static long voluntary_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw;
}

int main(int argc, char **argv)
{
	long voluntary = 0;

	for (int i = 1; i < argc; i++) {
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		CPU_SET(strtol(argv[i], NULL, 10), &cpus);
		if (sched_setaffinity(0, sizeof(cpus), &cpus) < 0)
			return 1;
		voluntary -= voluntary_switches();
		pmc_region("nap");
		usleep(20000);
		pmc_region(NULL);
		voluntary += voluntary_switches();
	}
	printf("%ld\n", voluntary);
	return 0;
}
