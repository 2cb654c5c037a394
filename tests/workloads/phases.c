// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * phases ROUNDS NS:CONFIG=RATE,... ...: for "pmc-vm --pmu --exact". In each round the functions
 * phase_0, phase_1 and so on each run for NS nanoseconds, while each raw event CONFIG happens RATE
 * times a microsecond. It prints the true time of each phase, as a JSON list.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "../../scripts/kernel/pmu-model/pmu_model.h"
#include "pmcmark.h"

#define MAX_PHASES 4

/* Two instructions a turn, and each takes a nanosecond. */
#define PHASE(number)                                                                              \
	static __attribute__((noipa)) void phase_##number(unsigned long ns)                        \
	{                                                                                          \
		__asm__ volatile("1: sub $2, %0; jg 1b" : "+r"(ns) : : "cc");                      \
	}

PHASE(0)
PHASE(1)
PHASE(2)
PHASE(3)

static struct phase {
	void (*run)(unsigned long ns);
	unsigned long length_ns;
	unsigned long long total_ns;
	struct pmu_model_rates rates;
} phases[MAX_PHASES] = {
	{ .run = phase_0 }, { .run = phase_1 }, { .run = phase_2 }, { .run = phase_3 }
};

static void parse(struct phase *phase, char *text)
{
	phase->length_ns = strtoul(text, &text, 0);
	for (int i = 0; *text && i < PMU_MODEL_MAX_RATES; i++) {
		phase->rates.each[i].config = strtoull(text + 1, &text, 0);
		phase->rates.each[i].per_us = strtoull(text + 1, &text, 0);
	}
}

/* Returns for how long the previous rates held. */
static unsigned long long enter(int device, struct phase *phase)
{
	if (ioctl(device, PMU_MODEL_SET_RATES, &phase->rates))
		err(1, PMU_MODEL_DEVICE);
	return phase->rates.user_ns;
}

int main(int argc, char **argv)
{
	int device = open(PMU_MODEL_DEVICE, O_RDWR), count = argc - 2;

	if (count < 1 || count > MAX_PHASES)
		errx(2, "usage: phases ROUNDS NS:CONFIG=RATE,... ...");
	for (int i = 0; i < count; i++)
		parse(&phases[i], argv[i + 2]);
	enter(device, phases);
	pmc_region("phases");
	for (long left = strtol(argv[1], NULL, 0); left; left--) {
		for (int i = 0; i < count; i++) {
			phases[i].run(phases[i].length_ns);
			phases[i].total_ns += enter(device, &phases[(i + 1) % count]);
		}
	}
	pmc_region(NULL);
	for (int i = 0; i < count; i++)
		printf("%s%llu", i ? ", " : "[", phases[i].total_ns);
	puts("]");
	return 0;
}
