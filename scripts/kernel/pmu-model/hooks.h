/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model of an x86 core's PMU, for a test kernel under QEMU, which has none. The kernel's own
 * Intel and AMD drivers run on it unchanged: kernel.patch sends their register accesses here, and
 * tells the model when a CPU enters user mode or halts.
 *
 *	registers	decodes the MSRs, RDPMC and the APIC's entry for the PMU
 *	core		counts, and delivers each overflow to the driver in a real NMI
 *	rates		how often each event happens, which a workload can set
 *	nmi_timer	raises an NMI at a given time
 *	processor	which processor is modelled, and its CPUID
 */
#ifndef PMU_MODEL_HOOKS_H
#define PMU_MODEL_HOOKS_H

#include <linux/types.h>

struct pt_regs;

enum pmu_model_mode {
	PMU_MODEL_KERNEL,
	PMU_MODEL_USER,
	PMU_MODEL_HALTED,
};

void pmu_model_enter(enum pmu_model_mode mode);

/* These two return -EIO for a register that the model lacks. Such a read gives 0. */
int pmu_model_read_msr(u32 msr, u64 *value);
int pmu_model_write_msr(u32 msr, u64 value);

u64 pmu_model_rdpmc(u32 index);
void pmu_model_unmask(void);
void pmu_model_cpuid(u32 leaf, u32 *eax, u32 *ebx, u32 *ecx, u32 *edx);
int pmu_model_set_driver(int (*handler)(unsigned int type, struct pt_regs *regs));

#endif
