// SPDX-License-Identifier: GPL-2.0
/* Kernel counters skip the checks of perf_event_open(), so every field is checked here. */
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "config.h"

#define MAX_CPU_MASK_BYTES 8192

/* The id of ftrace's function event, which would fire in all that the sampler calls. */
#define TRACE_FUNCTION_ID 1

#define SESSION_FLAGS                                                                              \
	(PMCSAMPLE_SESSION_IDLE | PMCSAMPLE_SESSION_OFF_CPU | PMCSAMPLE_SESSION_WAKEUPS |          \
	 PMCSAMPLE_SESSION_PAUSED | PMCSAMPLE_SESSION_STRETCH_ALL | PMCSAMPLE_SESSION_TALLY |      \
	 PMCSAMPLE_SESSION_CONTEXTS | PMCSAMPLE_SESSION_WAITS | PMCSAMPLE_SESSION_TOTALS |         \
	 PMCSAMPLE_SESSION_HINTS)
#define FLAGS_NEEDING_SWITCHES                                                                     \
	(PMCSAMPLE_SESSION_OFF_CPU | PMCSAMPLE_SESSION_TALLY | PMCSAMPLE_SESSION_CONTEXTS)
#define COUNTER_FLAGS                                                                              \
	(PMCSAMPLE_COUNTER_EXCLUDE_USER | PMCSAMPLE_COUNTER_EXCLUDE_KERNEL |                       \
	 PMCSAMPLE_COUNTER_EXCLUDE_HV | PMCSAMPLE_COUNTER_EXCLUDE_GUEST |                          \
	 PMCSAMPLE_COUNTER_EXCLUDE_HOST | PMCSAMPLE_COUNTER_FREQUENCY)

enum pmc_source pmc_event_source(const struct pmcsample_event *event)
{
	if (event->type == PMCSAMPLE_TYPE_ABSENT)
		return PMC_SOURCE_NONE;
	if (event->type == PERF_TYPE_TRACEPOINT)
		return PMC_SOURCE_SOFTWARE;
	if (event->type != PERF_TYPE_SOFTWARE)
		return PMC_SOURCE_PMU;
	if (event->config == PERF_COUNT_SW_CPU_CLOCK || event->config == PERF_COUNT_SW_TASK_CLOCK)
		return PMC_SOURCE_CLOCK;
	if (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES)
		return PMC_SOURCE_SWITCHES;
	return PMC_SOURCE_SOFTWARE;
}

static bool session_fields_valid(const struct pmcsample_setup *setup)
{
	if (setup->abi_version != PMCSAMPLE_ABI_VERSION || setup->flags & ~SESSION_FLAGS ||
	    setup->reserved[2] || setup->reserved[3])
		return false;
	if (setup->target > PMCSAMPLE_TARGET_CGROUP || setup->target_id < 0 ||
	    (setup->target == PMCSAMPLE_TARGET_ALL && setup->target_id))
		return false;
	if (!setup->cpu_mask != !setup->cpu_mask_bytes ||
	    setup->cpu_mask_bytes > MAX_CPU_MASK_BYTES)
		return false;
	if (setup->max_stack_bytes > PMCSAMPLE_MAX_STACK_BYTES ||
	    setup->buffer_bytes > PMCSAMPLE_MAX_BUFFER_BYTES)
		return false;
	if (setup->strobe_period > PMCSAMPLE_MAX_PERIOD ||
	    (setup->strobe_period && setup->flags & PMCSAMPLE_SESSION_CONTEXTS))
		return false;
	if (setup->nr_counters > PMCSAMPLE_MAX_COUNTERS)
		return setup->more_counters && setup->nr_counters <= PMC_MAX_COUNTERS;
	if (!setup->nr_counters || setup->more_counters)
		return false;
	return !memchr_inv(setup->counters + setup->nr_counters, 0,
			   (PMCSAMPLE_MAX_COUNTERS - setup->nr_counters) *
				   sizeof(*setup->counters));
}

static int copy_cpus(struct pmc_config *config, struct pmcsample_error *error)
{
	const struct pmcsample_setup *setup = &config->setup;
	unsigned int cpu;
	u8 *mask;

	if (!zalloc_cpumask_var(&config->cpus, GFP_KERNEL))
		return -ENOMEM;
	if (!setup->cpu_mask) {
		cpumask_copy(config->cpus, cpu_possible_mask);
		return 0;
	}
	mask = memdup_user(u64_to_user_ptr(setup->cpu_mask), setup->cpu_mask_bytes);
	if (IS_ERR(mask))
		return PTR_ERR(mask);
	for (cpu = 0; cpu < setup->cpu_mask_bytes * BITS_PER_BYTE && error->cpu < 0; cpu++) {
		if (!(mask[cpu / BITS_PER_BYTE] & BIT(cpu % BITS_PER_BYTE)))
			continue;
		if (cpu < nr_cpu_ids && cpu_possible(cpu))
			cpumask_set_cpu(cpu, config->cpus);
		else
			error->cpu = cpu;
	}
	kfree(mask);
	if (error->cpu >= 0 || !cpumask_intersects(config->cpus, cpu_online_mask))
		return pmc_refuse(error, PMCSAMPLE_CAUSE_CPUS, ENODEV);
	return 0;
}

/* Whether the event's counts can be charged to the thread that runs on its CPU. */
static bool event_is_chargeable(const struct pmcsample_event *event)
{
	if (event->type == PERF_TYPE_SOFTWARE)
		return event->config <= PERF_COUNT_SW_EMULATION_FAULTS;
	if (event->type == PERF_TYPE_TRACEPOINT)
		return event->config > TRACE_FUNCTION_ID && event->config <= U16_MAX;
	return event->type != PERF_TYPE_BREAKPOINT;
}

static bool rate_valid(const struct pmcsample_counter *counter, const struct pmcsample_event *event)
{
	if (counter->flags & PMCSAMPLE_COUNTER_FREQUENCY)
		return counter->period && counter->period <= PMCSAMPLE_MAX_RATE_HZ;
	if (counter->period && pmc_event_source(event) == PMC_SOURCE_CLOCK &&
	    counter->period < PMCSAMPLE_MIN_CLOCK_PERIOD_NS)
		return false;
	return counter->period <= PMCSAMPLE_MAX_PERIOD;
}

/* Only a PMU's counter may take turns, or strobe; a trigger may only strobe, and any other only turn. */
static bool role_valid(const struct pmcsample_counter *counter, const struct pmcsample_event *event,
		       bool strobes)
{
	enum pmc_source source = pmc_event_source(event);

	if (counter->period ? counter->sets : strobes)
		return false;
	return source == PMC_SOURCE_PMU || source == PMC_SOURCE_NONE ||
	       (!counter->sets && !strobes);
}

static int check_event(const struct pmcsample_counter *counter, const struct pmcsample_event *event,
		       bool strobes, struct pmcsample_error *error)
{
	if (!role_valid(counter, event, strobes))
		return pmc_refuse(error, PMCSAMPLE_CAUSE_FIELD, EINVAL);
	if (event->reserved || (event->type > S32_MAX && event->type != PMCSAMPLE_TYPE_ABSENT))
		return pmc_refuse(error, PMCSAMPLE_CAUSE_FIELD, EINVAL);
	if (!event_is_chargeable(event))
		return pmc_refuse(error, PMCSAMPLE_CAUSE_UNCHARGEABLE, EOPNOTSUPP);
	if (!rate_valid(counter, event))
		return pmc_refuse(error, PMCSAMPLE_CAUSE_RATE, ERANGE);
	return 0;
}

static int copy_counter(struct pmc_config *config, unsigned int index,
			struct pmcsample_error *error)
{
	const struct pmcsample_counter *counter = &config->counters[index];
	bool strobes = !index && config->setup.strobe_period;
	struct pmcsample_event *events;
	unsigned int cpu;
	int result;

	if (counter->flags & ~COUNTER_FLAGS || counter->event.reserved)
		return pmc_refuse(error, PMCSAMPLE_CAUSE_FIELD, EINVAL);
	if (!counter->cpu_events)
		return check_event(counter, &counter->event, strobes, error);

	events = vmemdup_user(u64_to_user_ptr(counter->cpu_events), nr_cpu_ids * sizeof(*events));
	if (IS_ERR(events))
		return PTR_ERR(events);
	config->cpu_events[index] = events;
	for_each_cpu(cpu, config->cpus) {
		result = check_event(counter, &events[cpu], strobes, error);
		if (result) {
			error->cpu = cpu;
			return result;
		}
	}
	return 0;
}

int pmc_config_init(struct pmc_config *config, const struct pmcsample_setup *setup,
		    struct pmcsample_error *error)
{
	unsigned int i;
	int result;

	if (!session_fields_valid(setup))
		return pmc_refuse(error, PMCSAMPLE_CAUSE_FIELD, EINVAL);
	config->setup = *setup;
	memcpy(config->counters, setup->counters, sizeof(setup->counters));
	if (setup->more_counters && copy_from_user(config->counters + PMCSAMPLE_MAX_COUNTERS,
						   u64_to_user_ptr(setup->more_counters),
						   (setup->nr_counters - PMCSAMPLE_MAX_COUNTERS) *
							   sizeof(*setup->counters)))
		return -EFAULT;
	if (setup->flags & PMCSAMPLE_SESSION_TOTALS &&
	    (setup->flags & FLAGS_NEEDING_SWITCHES || pmc_config_has_trigger(config)))
		return pmc_refuse(error, PMCSAMPLE_CAUSE_FIELD, EINVAL);

	result = copy_cpus(config, error);
	for (i = 0; !result && i < setup->nr_counters; i++) {
		result = copy_counter(config, i, error);
		if (result)
			error->counter = i;
	}
	return result;
}

void pmc_config_fini(struct pmc_config *config)
{
	unsigned int i;

	for (i = 0; i < PMC_MAX_COUNTERS; i++)
		kvfree(config->cpu_events[i]);
	free_cpumask_var(config->cpus);
}
