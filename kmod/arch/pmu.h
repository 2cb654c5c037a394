/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading a counter's register without its driver, whose read is most of a reading's cost on arm64.
 * Nothing is written, so the driver's state stays its own. Whatever is unusual is left to it.
 */
#ifndef PMC_ARCH_PMU_H
#define PMC_ARCH_PMU_H

#include <linux/perf_event.h>

#ifdef CONFIG_ARM64
#include <linux/sizes.h>
#include <asm/sysreg.h>

#include "compat/arm_pmu.h"

/* Whether pmc_arch_peek_count() may be given @event. */
bool pmc_arch_can_peek(const struct perf_event *event);

/* Each register has its own instruction. Selecting one by PMSELR_EL0 would not be safe in an NMI. */
static __always_inline bool pmc_pmuv3_read(int index, u32 *value)
{
	if (index == PMC_PMUV3_CYCLE_INDEX) {
		*value = read_sysreg(pmccntr_el0);
		return true;
	}
	switch (index) {
#define READ(n)                                                                                    \
	case PMC_PMUV3_EVENT_INDEX(n):                                                             \
		*value = read_sysreg(pmevcntr##n##_el0);                                           \
		return true
		/* clang-format off */
	READ(0); READ(1); READ(2); READ(3); READ(4); READ(5); READ(6); READ(7);
	READ(8); READ(9); READ(10); READ(11); READ(12); READ(13); READ(14); READ(15);
	READ(16); READ(17); READ(18); READ(19); READ(20); READ(21); READ(22); READ(23);
	READ(24); READ(25); READ(26); READ(27); READ(28); READ(29); READ(30);
		/* clang-format on */
#undef READ
	default:
		return false;
	}
}

/*
 * What event->count would be after the driver's read. Call on the event's CPU, with IRQs off.
 * Returns false if the event is not running, or the driver has to read it.
 */
static __always_inline bool pmc_arch_peek_count(struct perf_event *event, u64 *count)
{
	u64 counted = local64_read(&event->count);
	u64 previous = local64_read(&event->hw.prev_count);
	u32 present, added;

	if (unlikely(event->state != PERF_EVENT_STATE_ACTIVE || event->hw.state & PERF_HES_STOPPED))
		return false;
	if (unlikely(!pmc_pmuv3_read(event->hw.idx, &present)))
		return false;
	added = present - (u32)previous;
	*count = counted + added;

	/*
	 * Let the driver catch up long before the 32 bits wrap. An overflow's pseudo-NMI may also have
	 * changed all three values meanwhile. It runs on this CPU, so volatile accesses order enough.
	 */
	return likely(added < SZ_1G && local64_read(&event->hw.prev_count) == previous &&
		      local64_read(&event->count) == counted);
}
#else
static inline bool pmc_arch_can_peek(const struct perf_event *event)
{
	return false;
}

static inline bool pmc_arch_peek_count(struct perf_event *event, u64 *count)
{
	return false;
}
#endif

#endif
