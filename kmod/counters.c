// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "compat/perf.h"
#include "counters.h"

/* Haswell and Broadwell refuse shorter periods of some events. No driver asks for more. */
#define SAFE_PMU_PERIOD 128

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
	return source == PMC_SOURCE_PMU ? 2 * SAFE_PMU_PERIOD : 1;
}

static void init_period(struct pmc_counter *counter, const struct pmcsample_counter *asked,
			const struct pmcsample_event *event, u64 seed)
{
	u32 hz = asked->flags & PMCSAMPLE_COUNTER_FREQUENCY ? asked->period : 0;

	pmc_period_init(&counter->period,
			hz ? guess_mean(counter->source, event, hz) : asked->period,
			counter->source == PMC_SOURCE_CLOCK ? 0 : hz, seed);
}

static u64 draw_period(struct pmc_counter *counter)
{
	return max(pmc_period_draw(&counter->period, counter->share.stretch), counter->min_period);
}

/* The blank windows serve the budget as its trials. */
static u64 next_strobe_period(struct pmc_counters *counters, u64 count, u64 time_ns)
{
	struct pmc_counter *counter = counters->each;
	struct pmc_strobe *strobe = &counters->strobe;

	if (strobe->queued == PMC_PHASE_LONG)
		return draw_period(counter);
	pmc_period_update(&counter->period, count, time_ns);
	return max(strobe->queued == PMC_PHASE_SHORT ? pmc_strobe_short_period(strobe) : 0,
		   counter->min_period);
}

u64 pmc_counters_next_period(struct pmc_counters *counters, struct pmc_counter *counter, u64 count,
			     u64 start_ns)
{
	u64 end_ns = ktime_get_mono_fast_ns();

	pmc_budget_charge(&counters->budget, &counter->share, start_ns, end_ns);
	if (unlikely(pmc_counter_strobes(counters, counter)))
		return next_strobe_period(counters, count, end_ns);
	pmc_period_update(&counter->period, count, end_ns);
	return pmc_share_begins_trial(&counter->share) ? counter->min_period : draw_period(counter);
}

static struct perf_event *create_event(struct pmc_counter *counter, u32 flags,
				       const struct pmcsample_event *event, unsigned int cpu,
				       perf_overflow_handler_t overflow)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = event->type,
		.config = counter->source == PMC_SOURCE_CLOCK ? PERF_COUNT_SW_CPU_CLOCK :
								event->config,
		.config1 = event->config1,
		.config2 = event->config2,
		.sample_period = counter->min_period,
		.pinned = 1,
		.disabled = 1, /* until we have seen which PMU took it */
		.exclude_user = !!(flags & PMCSAMPLE_COUNTER_EXCLUDE_USER),
		.exclude_kernel = !!(flags & PMCSAMPLE_COUNTER_EXCLUDE_KERNEL),
		.exclude_hv = !!(flags & PMCSAMPLE_COUNTER_EXCLUDE_HV),
		.exclude_guest = !!(flags & PMCSAMPLE_COUNTER_EXCLUDE_GUEST),
		.exclude_host = !!(flags & PMCSAMPLE_COUNTER_EXCLUDE_HOST),
	};

	/*
	 * Some tracepoints add millions at a time, and perf would call the handler once for each period
	 * in that, with IRQs off. This makes it call once for each hit, and we count the period down.
	 */
	if (event->type == PERF_TYPE_TRACEPOINT)
		attr.sample_type = PERF_SAMPLE_PERIOD;
	return perf_event_create_kernel_counter(&attr, cpu, NULL, overflow, counter);
}

/*
 * A driver does not say what it demands, so try each concession: a longer minimum period, and
 * leaving out guests, as Apple's cores and a host with a mediated PMU require.
 */
static struct perf_event *negotiate_event(struct pmc_counter *counter,
					  const struct pmcsample_event *wanted, unsigned int cpu,
					  perf_overflow_handler_t overflow)
{
	const u32 about_guests = PMCSAMPLE_COUNTER_EXCLUDE_GUEST | PMCSAMPLE_COUNTER_EXCLUDE_HOST;
	/* perf would hide a clock's interrupts in an excluded mode from the budget. */
	u32 flags = counter->source == PMC_SOURCE_CLOCK ? 0 : counter->flags;
	struct perf_event *event;

	for (;;) {
		event = create_event(counter, flags, wanted, cpu, overflow);
		if (counter->source != PMC_SOURCE_PMU)
			return event;
		if (event == ERR_PTR(-EINVAL) && counter->min_period == PMC_MIN_PMU_PERIOD)
			counter->min_period = SAFE_PMU_PERIOD;
		else if (event == ERR_PTR(-EOPNOTSUPP) && !(flags & about_guests))
			flags |= PMCSAMPLE_COUNTER_EXCLUDE_GUEST;
		else
			return event;
	}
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

/* The event was created with the shortest period, to learn whether its driver allows that. */
static void set_first_period(struct perf_event *event, u64 period)
{
	event->hw.sample_period = period;
	event->hw.last_period = period;
	local64_set(&event->hw.period_left, period);
}

static void update_peekable(struct pmc_counter *counter)
{
	bool can_peek = counter->source == PMC_SOURCE_PMU && pmc_arch_can_peek(counter->event);

	counter->peekable = can_peek ? counter->event : NULL;
}

static int open_counter(struct pmc_counters *counters, struct pmc_counter *counter,
			const struct pmc_config *config, unsigned int cpu,
			perf_overflow_handler_t overflow, struct pmcsample_error *error)
{
	const struct pmcsample_counter *asked = &config->counters[counter->index];
	const struct pmcsample_event *wanted = pmc_config_event(config, counter->index, cpu);
	struct perf_event *event;

	counter->source = pmc_event_source(wanted);
	counter->flags = asked->flags;
	counter->sets = asked->sets;
	counter->due = 0;
	if (counter->source == PMC_SOURCE_NONE ||
	    (counter->source == PMC_SOURCE_CLOCK && !asked->period))
		return 0;
	if (asked->period) {
		init_period(counter, asked, wanted,
			    config->setup.seed ^ (u64)cpu << 40 ^ (u64)counter->index << 56);
		pmc_budget_join(&counters->budget, &counter->share, counter->source);
		counter->min_period = counter->source == PMC_SOURCE_PMU ? PMC_MIN_PMU_PERIOD : 1;
	}
	if (counter->source == PMC_SOURCE_SWITCHES) {
		counter->switches_left = asked->period ? draw_period(counter) : 0;
		return 0;
	}

	event = negotiate_event(counter, wanted, cpu, overflow);
	if (event == ERR_PTR(-ENOMEM))
		return -ENOMEM;
	if (IS_ERR(event))
		return pmc_refuse(error, PMCSAMPLE_CAUSE_EVENT, -PTR_ERR(event));
	counter->event = event;
	if (!counts_own_cpu(event, cpu))
		return pmc_refuse(error, PMCSAMPLE_CAUSE_UNCHARGEABLE, EOPNOTSUPP);
	update_peekable(counter);
	if (event->attr.exclude_guest && !(asked->flags & PMCSAMPLE_COUNTER_EXCLUDE_GUEST))
		pmc_counters_flag(counters, &counters->health.host_only, counter->index);
	if (asked->period)
		set_first_period(event, draw_period(counter));
	if (asked->period && wanted->type == PERF_TYPE_TRACEPOINT)
		counter->due = event->hw.sample_period;

	if (counter->sets)
		return 0;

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
	counter->peekable = NULL;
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
	pmc_budget_init(&counters->budget, config->setup.flags & PMCSAMPLE_SESSION_STRETCH_ALL);
	counters->strobe = (struct pmc_strobe){ .period = config->setup.strobe_period };
	for (i = 0; i < counters->count; i++) {
		struct pmcsample_error detail = { .counter = i, .cpu = cpu };

		counter = &counters->each[i];
		counter->index = i;
		result = open_counter(counters, counter, config, cpu, overflow, &detail);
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
	pmc_counters_turn(counters, 0, 0);
	return first_failure;
}

void pmc_counters_close(struct pmc_counters *counters)
{
	unsigned int i;

	for (i = 0; i < counters->count; i++)
		close_counter(&counters->each[i]);
}

static bool is_in_set(const struct pmc_counter *counter, unsigned int set)
{
	return set && counter->sets & BIT(set - 1);
}

void pmc_counters_load(struct pmc_counters *counters, unsigned int set)
{
	struct pmc_counter *counter, *end = counters->each + counters->count;

	for (counter = counters->each; counter < end; counter++)
		if (counter->sets && counter->event && !is_in_set(counter, set))
			perf_event_disable(counter->event);
	for (counter = counters->each; counter < end; counter++)
		if (counter->event && is_in_set(counter, set))
			perf_event_enable(counter->event);
}

void pmc_counters_turn(struct pmc_counters *counters, unsigned int set, u64 time_ns)
{
	struct pmc_counter *counter;

	counters->set = set;
	for (counter = counters->each; counter < counters->each + counters->count; counter++) {
		if (!counter->sets || !counter->event)
			continue;
		counter->source = is_in_set(counter, set) ? PMC_SOURCE_PMU : PMC_SOURCE_NONE;
		update_peekable(counter);
		counter->offset = counter->value - pmc_counter_raw(counters, counter, time_ns);
	}
}

void pmc_counters_resume(struct pmc_counters *counters, u64 time_ns)
{
	struct pmc_counter *counter;

	for (counter = counters->each; counter < counters->each + counters->count; counter++)
		counter->offset = counter->value - pmc_counter_raw(counters, counter, time_ns);
}
