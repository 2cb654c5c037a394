/* SPDX-License-Identifier: GPL-2.0 */
/* Included by the PMU drivers, and by nothing else: their hardware becomes the model. */
#ifndef PMU_MODEL_REDIRECT_H
#define PMU_MODEL_REDIRECT_H

#include <asm/apic.h>
#include <asm/msr.h>
#include <asm/nmi.h>
#include <asm/processor.h>

#include "hooks.h"

#undef rdmsrl
#undef rdpmcl
#undef register_nmi_handler

#define rdmsrl(msr, value)                                                                         \
	({                                                                                         \
		u64 read_;                                                                         \
		pmu_model_read_msr(msr, &read_);                                                   \
		(value) = read_;                                                                   \
	})
#define rdmsrl_safe(msr, value) pmu_model_read_msr(msr, value)
#define wrmsrl(msr, value) pmu_model_write_msr(msr, value)
#define wrmsrl_safe(msr, value) pmu_model_write_msr(msr, value)
#define rdpmcl(index, value) ((value) = pmu_model_rdpmc(index))
#define cpuid(leaf, eax, ebx, ecx, edx) pmu_model_cpuid(leaf, eax, ebx, ecx, edx)
#define cpuid_ebx(leaf)                                                                            \
	({                                                                                         \
		u32 a_, b_, c_, d_;                                                                \
		pmu_model_cpuid(leaf, &a_, &b_, &c_, &d_);                                         \
		b_;                                                                                \
	})

/* The drivers write only the PMU's entry, to unmask it. */
#define apic_write(entry, value) pmu_model_unmask()
#define register_nmi_handler(type, handler, flags, name) pmu_model_set_driver(handler)

#endif
