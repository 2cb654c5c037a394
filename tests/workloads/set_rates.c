// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * set_rates CONFIG: for "pmc-vm --pmu". Two functions of equal length, in one of which the raw event
 * CONFIG happens nine times as often. It prints each one's true count.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "../../scripts/kernel/pmu-model/pmu_model.h"
#include "pmcmark.h"

#define ROUNDS 20
#define TURNS 1000000
#define OFTEN_PER_US 90
#define SELDOM_PER_US 10

static __attribute__((noipa)) void often(void)
{
	for (volatile int i = 0; i < TURNS; i++)
		;
}

static __attribute__((noipa)) void seldom(void)
{
	for (volatile int i = TURNS; i; i--)
		;
}

/* Returns for how long the previous rate held. */
static unsigned long long set_rate(int device, __u64 config, __u64 per_us)
{
	struct pmu_model_rates rates = { .each = { { config, per_us } } };

	if (ioctl(device, PMU_MODEL_SET_RATES, &rates))
		exit(1);
	return rates.user_ns;
}

int main(int argc, char **argv)
{
	int device = open(PMU_MODEL_DEVICE, O_RDWR);
	__u64 config = strtoull(argv[argc - 1], NULL, 0);
	unsigned long long often_ns = 0, seldom_ns = 0;

	set_rate(device, config, 0);
	pmc_region("set");
	for (int round = 0; round < ROUNDS; round++) {
		set_rate(device, config, OFTEN_PER_US);
		often();
		often_ns += set_rate(device, config, SELDOM_PER_US);
		seldom();
		seldom_ns += set_rate(device, config, 0);
	}
	pmc_region(NULL);
	printf("{\"often\": %llu, \"seldom\": %llu}\n", often_ns * OFTEN_PER_US / 1000,
	       seldom_ns * SELDOM_PER_US / 1000);
	return 0;
}
