/* SPDX-License-Identifier: GPL-2.0 */
/* What the collector asked for in SETUP, copied in and checked. */
#ifndef PMC_CONFIG_H
#define PMC_CONFIG_H

#include <linux/cpumask.h>

#include "pmcsample.h"

#define PMC_MAX_COUNTERS PMCSAMPLE_MAX_WIDE_COUNTERS

/* Where a counter's value comes from. */
enum pmc_source {
	PMC_SOURCE_NONE, /* this CPU lacks the event, it failed to open, or it awaits its turn */
	PMC_SOURCE_PMU,
	PMC_SOURCE_SOFTWARE,
	PMC_SOURCE_CLOCK, /* the reading's own time; a perf event only serves as the timer */
	PMC_SOURCE_SWITCHES, /* our switch probe, since perf's count would go to the next thread */
};

struct pmc_config {
	struct pmcsample_setup setup; /* its user pointers are not used: see the copies below */
	struct pmcsample_counter counters[PMC_MAX_COUNTERS];
	struct pmcsample_event *cpu_events[PMC_MAX_COUNTERS]; /* NULL, or one for each CPU */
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
	return &config->counters[counter].event;
}

static inline bool pmc_config_has_trigger(const struct pmc_config *config)
{
	unsigned int i;

	for (i = 0; i < config->setup.nr_counters; i++)
		if (config->counters[i].period)
			return true;
	return false;
}

/* Note why set-up fails, and return -@errno. */
static inline int pmc_refuse(struct pmcsample_error *error, enum pmcsample_cause cause, int errno)
{
	error->cause = cause;
	return -errno;
}

#endif
