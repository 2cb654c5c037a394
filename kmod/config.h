/* SPDX-License-Identifier: GPL-2.0 */
/* What the user asked for, copied in and checked. */
#ifndef PMC_CONFIG_H
#define PMC_CONFIG_H

#include <linux/cpumask.h>

#include "pmcsample.h"

enum pmc_source {
	PMC_SOURCE_NONE, /* absent, or failed */
	PMC_SOURCE_PMU,
	PMC_SOURCE_SOFTWARE,
	PMC_SOURCE_CLOCK, /* the reading's own time; a perf event only serves as the timer */
	PMC_SOURCE_SWITCHES, /* perf counts a switch after our reading: for the wrong thread */
};

struct pmc_config {
	struct pmcsample_setup setup; /* its addresses have been followed, and are not used again */
	struct pmcsample_event *cpu_events[PMCSAMPLE_MAX_COUNTERS]; /* NULL, or nr_cpu_ids */
	cpumask_var_t cpus;
};

/* @config starts zeroed, and needs pmc_config_fini() whatever the result. */
int pmc_config_init(struct pmc_config *config, const struct pmcsample_setup *setup,
		    struct pmcsample_error *error);
void pmc_config_fini(struct pmc_config *config);

enum pmc_source pmc_event_source(const struct pmcsample_event *event);

static inline const struct pmcsample_event *pmc_config_event(const struct pmc_config *config,
							     unsigned int counter, unsigned int cpu)
{
	if (config->cpu_events[counter])
		return &config->cpu_events[counter][cpu];
	return &config->setup.counters[counter].event;
}

/* Note why set-up fails, and return -@errno. */
static inline int pmc_refuse(struct pmcsample_error *error, enum pmcsample_cause cause, int errno)
{
	error->cause = cause;
	return -errno;
}

#endif
