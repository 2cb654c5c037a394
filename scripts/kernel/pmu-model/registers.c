// SPDX-License-Identifier: GPL-2.0
#include <linux/errno.h>
#include <linux/kernel.h>
#include <asm/msr-index.h>
#include <asm/perf_event.h>

#include "core.h"

#define FULL_WIDTH_WRITES BIT_ULL(13) /* in IA32_PERF_CAPABILITIES */

/* They hold what is written, and change no count. */
static const u32 plain_msrs[MAX_PLAIN_MSRS] = {
	MSR_IA32_DEBUGCTLMSR, MSR_IA32_PEBS_ENABLE,	 MSR_OFFCORE_RSP_0,
	MSR_OFFCORE_RSP_1,    MSR_PEBS_LD_LAT_THRESHOLD, MSR_PEBS_FRONTEND,
};

/* What the fixed counters count, as events of a general one. */
static const u64 fixed_events[MAX_FIXED] = { 0x00c0, 0x003c, 0x013c, 0x01a4 };

static u64 *find_intel(struct core *core, u32 msr)
{
	unsigned int nr_general = pmu_model_processor.nr_general;

	if (msr - MSR_ARCH_PERFMON_EVENTSEL0 < nr_general)
		return &core->counters[msr - MSR_ARCH_PERFMON_EVENTSEL0].select;
	if (msr - MSR_IA32_PMC0 < nr_general)
		return &core->counters[msr - MSR_IA32_PMC0].value;
	if (msr - MSR_CORE_PERF_FIXED_CTR0 < pmu_model_processor.nr_fixed)
		return &core->counters[MAX_GENERAL + msr - MSR_CORE_PERF_FIXED_CTR0].value;
	if (msr == MSR_CORE_PERF_FIXED_CTR_CTRL)
		return &core->fixed_control;
	if (msr == MSR_CORE_PERF_GLOBAL_CTRL)
		return &core->global_control;
	if (msr == MSR_CORE_PERF_GLOBAL_STATUS)
		return &core->overflows;
	for (size_t i = 0; i < MAX_PLAIN_MSRS && plain_msrs[i]; i++)
		if (msr == plain_msrs[i])
			return &core->plain_msrs[i];
	return NULL;
}

static u64 *find_amd(struct core *core, u32 msr)
{
	u32 offset = msr - MSR_F15H_PERF_CTL;

	if (offset / 2 < pmu_model_processor.nr_general)
		return offset % 2 ? &core->counters[offset / 2].value :
				    &core->counters[offset / 2].select;
	if (msr == MSR_AMD64_PERF_CNTR_GLOBAL_CTL)
		return &core->global_control;
	return msr == MSR_AMD64_PERF_CNTR_GLOBAL_STATUS ? &core->overflows : NULL;
}

static u64 *find_register(struct core *core, u32 msr)
{
	return pmu_model_processor.is_intel ? find_intel(core, msr) : find_amd(core, msr);
}

static struct core *begin_access(void)
{
	core_pay_for_access();
	return core_begin();
}

int pmu_model_read_msr(u32 msr, u64 *value)
{
	struct core *core = begin_access();
	u64 capabilities = FULL_WIDTH_WRITES;
	u64 *found = msr == MSR_IA32_PERF_CAPABILITIES ? &capabilities : find_register(core, msr);

	*value = found ? *found : 0;
	core_end(core);
	return found ? 0 : -EIO;
}

/* Each fixed counter has four bits: kernel, user, any thread, and interrupt. */
static void apply_fixed_control(struct core *core)
{
	for (unsigned int i = 0; i < pmu_model_processor.nr_fixed; i++) {
		u64 bits = core->fixed_control >> 4 * i;

		core->counters[MAX_GENERAL + i].select =
			fixed_events[i] | (bits & 3 ? ARCH_PERFMON_EVENTSEL_ENABLE : 0) |
			(bits & 1 ? ARCH_PERFMON_EVENTSEL_OS : 0) |
			(bits & 2 ? ARCH_PERFMON_EVENTSEL_USR : 0) |
			(bits & 8 ? ARCH_PERFMON_EVENTSEL_INT : 0);
	}
}

int pmu_model_write_msr(u32 msr, u64 value)
{
	struct core *core = begin_access();
	u64 *found = find_register(core, msr);
	bool clears = msr == MSR_CORE_PERF_GLOBAL_OVF_CTRL ||
		      msr == MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR;

	if (clears)
		core->overflows &= ~value;
	if (found)
		*found = value;
	if (found && msr == MSR_CORE_PERF_FIXED_CTR_CTRL)
		apply_fixed_control(core);
	core_end(core);
	return found || clears ? 0 : -EIO;
}

u64 pmu_model_rdpmc(u32 index)
{
	struct core *core = begin_access();
	u64 value = core->counters[index & INTEL_PMC_FIXED_RDPMC_BASE ?
					   MAX_GENERAL + index % MAX_FIXED :
					   index % MAX_GENERAL]
			    .value;

	core_end(core);
	return value;
}

void pmu_model_unmask(void)
{
	struct core *core = begin_access();

	core->is_masked = false;
	core_end(core);
}
