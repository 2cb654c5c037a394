// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "counters.h"

/* These PMUs pass the other tests in counts_own_cpu(), but have no count to read. */
static const char *const unchargeable_pmus[] = { "kprobe", "uprobe", "ibs_op", "ibs_fetch" };

static bool runs_near_clock_rate(const struct pmcsample_event *event)
{
	u64 id = event->config & PERF_HW_EVENT_MASK;

	return event->type == PERF_TYPE_HARDWARE &&
	       (id == PERF_COUNT_HW_CPU_CYCLES || id == PERF_COUNT_HW_INSTRUCTIONS ||
		id == PERF_COUNT_HW_REF_CPU_CYCLES);
}

/* A first mean period for @hz, until the rate of the event is known. */
static u64 guess_mean(enum pmc_source source, const struct pmcsample_event *event, u32 hz)
{
	if (source == PMC_SOURCE_CLOCK || runs_near_clock_rate(event))
		return NSEC_PER_SEC / hz;

	/* Some Intel cores refuse to open an event with a period under 128. */
	return source == PMC_SOURCE_PMU ? 256 : 1;
}

static void init_period(struct pmc_counter *counter, const struct pmcsample_counter *asked,
			const struct pmcsample_event *event, u64 seed)
{
	u32 hz = asked->flags & PMCSAMPLE_COUNTER_FREQUENCY ? asked->period : 0;

	pmc_period_init(&counter->period,
			hz ? guess_mean(counter->source, event, hz) : asked->period,
			counter->source == PMC_SOURCE_CLOCK ? 0 : hz, seed);
}

static struct perf_event *create_event(struct pmc_counter *counter, u32 flags,
				       const struct pmcsample_event *event, u64 period,
				       unsigned int cpu, perf_overflow_handler_t overflow)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = event->type,
		.config = counter->source == PMC_SOURCE_CLOCK ? PERF_COUNT_SW_CPU_CLOCK :
								event->config,
		.config1 = event->config1,
		.config2 = event->config2,
		.sample_period = period,
		.pinned = 1,
		.disabled = 1, /* until we have seen which PMU took it */
		.exclude_user = !!(flags & PMCSAMPLE_COUNTER_EXCLUDE_USER),
		.exclude_kernel = !!(flags & PMCSAMPLE_COUNTER_EXCLUDE_KERNEL),
		.exclude_hv = !!(flags & PMCSAMPLE_COUNTER_EXCLUDE_HV),
		.exclude_guest = !!(flags & PMCSAMPLE_COUNTER_EXCLUDE_GUEST),
		.exclude_host = !!(flags & PMCSAMPLE_COUNTER_EXCLUDE_HOST),
	};

	return perf_event_create_kernel_counter(&attr, cpu, NULL, overflow, counter);
}

/* False for uncore and trace PMUs, whose counts are not the work of @cpu's running thread. */
static bool counts_own_cpu(const struct perf_event *event, unsigned int cpu)
{
	const struct pmu *pmu = event->pmu;

	if (event->cpu != cpu || pmu->task_ctx_nr == perf_invalid_context ||
	    pmu->capabilities & (PERF_PMU_CAP_ITRACE | PERF_PMU_CAP_EXCLUSIVE))
		return false;
	return !pmu->name ||
	       match_string(unchargeable_pmus, ARRAY_SIZE(unchargeable_pmus), pmu->name) < 0;
}

static int open_counter(struct pmc_counter *counter, const struct pmc_config *config,
			unsigned int cpu, perf_overflow_handler_t overflow,
			struct pmcsample_error *error)
{
	const struct pmcsample_counter *asked = &config->setup.counters[counter->index];
	const struct pmcsample_event *wanted = pmc_config_event(config, counter->index, cpu);
	struct perf_event *event;
	u64 period = 0;

	counter->source = pmc_event_source(wanted);
	if (asked->period) {
		init_period(counter, asked, wanted,
			    config->setup.seed ^ (u64)cpu << 40 ^ (u64)counter->index << 56);
		period = pmc_counter_next_period(counter);
	}
	if (counter->source == PMC_SOURCE_SWITCHES)
		counter->switches_left = period;
	if (counter->source == PMC_SOURCE_NONE || counter->source == PMC_SOURCE_SWITCHES ||
	    (counter->source == PMC_SOURCE_CLOCK && !period))
		return 0;

	event = create_event(counter, asked->flags, wanted, period, cpu, overflow);
	if (event == ERR_PTR(-ENOMEM))
		return -ENOMEM;
	if (IS_ERR(event))
		return pmc_refuse(error, PMCSAMPLE_CAUSE_EVENT, -PTR_ERR(event));
	counter->event = event;
	if (!counts_own_cpu(event, cpu))
		return pmc_refuse(error, PMCSAMPLE_CAUSE_UNCHARGEABLE, EOPNOTSUPP);

	/* A pinned event that does not fit gives no error: it just never runs. */
	perf_event_enable(event);
	if (READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE)
		return pmc_refuse(error, PMCSAMPLE_CAUSE_NO_FIT, ENOSPC);
	return 0;
}

static void close_counter(struct pmc_counter *counter)
{
	if (counter->event)
		perf_event_release_kernel(counter->event);
	counter->event = NULL;
	counter->source = PMC_SOURCE_NONE;
}

int pmc_counters_open(struct pmc_counters *counters, const struct pmc_config *config,
		      unsigned int cpu, perf_overflow_handler_t overflow,
		      struct pmcsample_error *error)
{
	struct pmc_counter *counter;
	int result, first_failure = 0;
	unsigned int i;

	pmc_counters_close(counters);
	for (i = 0; i < counters->count; i++) {
		struct pmcsample_error detail = { .counter = i, .cpu = cpu };

		counter = &counters->each[i];
		counter->index = i;
		result = open_counter(counter, config, cpu, overflow, &detail);
		if (result) {
			close_counter(counter);
			pmc_counters_flag(counters, &counters->health.invalid, i);
		} else if (counter->source == PMC_SOURCE_NONE) {
			pmc_counters_flag(counters, &counters->health.absent, i);
		} else if (counter->source == PMC_SOURCE_SWITCHES) {
			counters->counts_switches = true;
		}
		if (result && !first_failure) {
			first_failure = result;
			*error = detail;
		}
	}
	return first_failure;
}

void pmc_counters_close(struct pmc_counters *counters)
{
	unsigned int i;

	for (i = 0; i < counters->count; i++)
		close_counter(&counters->each[i]);
}

void pmc_counters_resume(struct pmc_counters *counters, u64 time_ns)
{
	struct pmc_counter *counter;

	for (counter = counters->each; counter < counters->each + counters->count; counter++)
		counter->offset = counter->value - pmc_counter_raw(counters, counter, time_ns);
}
