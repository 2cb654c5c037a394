// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/emulated.h"

#include <linux/perf_event.h>

#include "util/alloc.h"

#define ARM_SW_INCR 0x00
#define ARM_CPU_CYCLES 0x11
#define ARM_INST_RETIRED 0x08

/* Arm requires these events of every core that has a cache or predicts branches. */
static bool is_emulated(const struct pmus *pmus)
{
	const struct pmu *pmu = pmus->all.items;

	return pmus->core_count == 1 && pmu_has_event(pmu, "inst_retired") &&
	       !pmu_has_event(pmu, "l1d_cache") && !pmu_has_event(pmu, "br_mis_pred");
}

static bool is_event(const struct counter_spec *spec, uint64_t generic, uint64_t raw)
{
	const struct event_encoding *event = spec->events;

	return event->type != PERF_TYPE_SOFTWARE &&
	       event->config == (event->type == PERF_TYPE_HARDWARE ? generic : raw);
}

static bool is_cycles(const struct counter_spec *spec)
{
	return is_event(spec, PERF_COUNT_HW_CPU_CYCLES, ARM_CPU_CYCLES);
}

/* Take the event of that name out of @specs, or else make it. */
static struct counter_spec take_cycles(counter_specs *specs, uint32_t flags)
{
	const char *name = flags & COUNTER_EXCLUDE_KERNEL ? "cycles:u" :
			   flags & COUNTER_EXCLUDE_USER	  ? "cycles:k" :
							    "cycles";

	vec_for_each(spec, specs) {
		if (!strcmp(spec->name, name)) {
			free(spec->name);
			memmove(spec, spec + 1, (vec_last(specs) - spec) * sizeof(*spec));
			specs->count--;
			break;
		}
	}
	return (struct counter_spec){ .name = alloc_string(name),
				      .events = { { PERF_TYPE_HARDWARE,
						    .config = PERF_COUNT_HW_CPU_CYCLES } },
				      .flags = flags };
}

static void put_cycles_first(counter_specs *specs)
{
	struct counter_spec cycles = take_cycles(specs, specs->items[0].flags);

	cycles.period = specs->items[0].period;
	specs->items[0].period = 0;
	specs->items[0].flags &= ~COUNTER_FREQUENCY;
	vec_extend(specs, specs->count + 1);
	memmove(specs->items + 1, specs->items, (specs->count - 1) * sizeof(cycles));
	specs->items[0] = cycles;
}

bool emulated_fix_trigger(const struct pmus *pmus, counter_specs *specs, size_t limit)
{
	bool needs_cycles = is_emulated(pmus) && specs->items[0].period && specs->count < limit &&
			    is_event(specs->items, PERF_COUNT_HW_INSTRUCTIONS, ARM_INST_RETIRED);

	if (needs_cycles)
		put_cycles_first(specs);
	return needs_cycles;
}

/* The vendor's table has the events of the real core, and the kernel takes any number. */
static void warn_if_uncounted(const struct pmus *pmus, const struct counter_spec *spec,
			      warning_vec *warnings)
{
	const struct event_encoding *event = spec->events;

	if ((event->type == PERF_TYPE_RAW || event->type == pmus->all.items->type) &&
	    event->config != ARM_CPU_CYCLES && event->config != ARM_INST_RETIRED &&
	    event->config != ARM_SW_INCR)
		warnings_add(warnings,
			     "QEMU does not count '%s', so it reads 0: use cycles or instructions",
			     spec->name);
}

void emulated_warn_of_triggers(const struct pmus *pmus, const counter_specs *specs,
			       warning_vec *warnings)
{
	bool is_taken = false;

	if (!is_emulated(pmus))
		return;
	vec_for_each(spec, specs) {
		if (spec->period && spec->events[0].type != PERF_TYPE_SOFTWARE &&
		    (is_taken || !is_cycles(spec)))
			warnings_add(
				warnings,
				"QEMU interrupts late for '%s', so its samples name the wrong code: put cycles first, and give no other hardware event a period",
				spec->name);
		is_taken |= is_cycles(spec);
		warn_if_uncounted(pmus, spec, warnings);
	}
}
