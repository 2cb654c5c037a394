// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/trace_rates.h"

#include "util/alloc.h"
#include "util/scope.h"

#define SHORTEST_STEP_NS NS_PER_MS

static void show(struct trace_rates *rates, struct trace_rate *rate, double value)
{
	const char *counter = catalog_counter_name(rates->catalog, rate->counter);
	auto_free char *name = NULL;

	if (value == rate->shown)
		return;
	if (!rates->named)
		trace_name_process(rates->events, RATES_PID, "Counter rates");
	rates->named = true;
	if (rate->cpu != CPU_UNKNOWN)
		name = alloc_printf("CPU %d %s", rate->cpu, counter);
	trace_counter(rates->events, RATES_PID, name ? name : counter, rate->from_ns, "per second",
		      value);
	rate->shown = value;
}

static void end_step(struct trace_rates *rates, struct trace_rate *rate, uint64_t to_ns)
{
	show(rates, rate, (double)rate->sum * NS_PER_SECOND / (double)(to_ns - rate->from_ns));
	rate->from_ns = to_ns;
	rate->sum = 0;
}

void trace_rates_add(struct trace_rates *rates, int32_t cpu, uint32_t counter, uint64_t time_ns,
		     uint64_t count)
{
	uint32_t place = map_number(&rates->places, pair_key(cpu, counter));
	struct trace_rate *rate;

	if (place > rates->all.count)
		vec_push(&rates->all,
			 (struct trace_rate){ cpu, counter, rates->run_start_ns, 0, 0 });
	rate = &rates->all.items[place - 1];
	rate->sum += count;
	if (time_ns >= rate->from_ns + SHORTEST_STEP_NS)
		end_step(rates, rate, time_ns);
}

void trace_rates_end_run(struct trace_rates *rates, uint64_t end_ns, uint64_t next_start_ns)
{
	vec_for_each(rate, &rates->all) {
		if (rate->from_ns < end_ns)
			end_step(rates, rate, end_ns);
		show(rates, rate, 0);
	}
	trace_rates_fini(rates);
	rates->run_start_ns = next_start_ns;
}

void trace_rates_fini(struct trace_rates *rates)
{
	vec_fini(&rates->all);
	map_fini(&rates->places);
}
