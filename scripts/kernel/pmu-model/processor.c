// SPDX-License-Identifier: GPL-2.0
#include <linux/init.h>
#include <linux/string.h>
#include <asm/cpufeature.h>
#include <asm/perf_event.h>

#include "hooks.h"
#include "processor.h"

#define INTEL_LEAF 0xa
#define ARCHITECTURAL_EVENTS 8

static const struct processor processors[] __initconst = {
	{ "sapphire-rapids", .is_intel = true, .version = 5, .nr_general = 8, .nr_fixed = 4 },
	{ "broadwell", .is_intel = true, .version = 3, .nr_general = 4, .nr_fixed = 3 },
	{ "zen3", .version = 1, .nr_general = 6 },
	{ "zen4", .version = 2, .nr_general = 6 },
};

struct processor pmu_model_processor;

/* QEMU refuses to show these features, as it does not emulate them. */
static int __init choose_processor(char *name)
{
	struct processor *chosen = &pmu_model_processor;

	for (size_t i = 0; i < ARRAY_SIZE(processors); i++)
		if (!strcmp(name, processors[i].name))
			*chosen = processors[i];
	if (!chosen->name)
		return -EINVAL;
	if (chosen->is_intel) {
		setup_force_cpu_cap(X86_FEATURE_ARCH_PERFMON);
		setup_force_cpu_cap(X86_FEATURE_PDCM);
		return 0;
	}
	setup_force_cpu_cap(X86_FEATURE_PERFCTR_CORE);
	if (chosen->version >= 2)
		setup_force_cpu_cap(X86_FEATURE_PERFMON_V2);
	return 0;
}
early_param("pmu_model", choose_processor);

void pmu_model_cpuid(u32 leaf, u32 *eax, u32 *ebx, u32 *ecx, u32 *edx)
{
	const struct processor *chosen = &pmu_model_processor;

	cpuid(leaf, eax, ebx, ecx, edx);
	if (leaf == INTEL_LEAF) {
		*eax = chosen->version | chosen->nr_general << 8 | COUNTER_BITS << 16 |
		       ARCHITECTURAL_EVENTS << 24;
		*ebx = 0;
		*ecx = BIT(chosen->nr_fixed) - 1;
		*edx = chosen->nr_fixed | COUNTER_BITS << 5;
	} else if (leaf == EXT_PERFMON_DEBUG_FEATURES) {
		*ebx = chosen->nr_general;
	}
}
